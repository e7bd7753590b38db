// What git knows of where a turn ran. It asks once for each folder, so make a new one for each pass.
import fs from "node:fs";
import { MINUTE } from "../../schema/time.ts";
import type { Checkout } from "../../schema/turn-details.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { followLinks } from "../system/disk/files.ts";
import { withParents } from "../system/disk/parents.ts";
import { readRepository } from "../system/git/repository.ts";

/** Later than this after a turn's end, the head may be another turn's. */
const FRESH_HEAD_MS = MINUTE;

export class Checkouts {
  readonly #userHome: string;
  readonly #byFolder = new Map<string, Promise<Checkout | null>>();

  constructor(userHome: string) {
    this.#userHome = userHome;
  }

  /** Of the root that holds most of the edited files, or else the first. `endedAgoMs` is since the turn's end. */
  async of(roots: readonly string[], filesEdited: readonly string[], endedAgoMs: number): Promise<Checkout | null> {
    const nearest = filesEdited.map((file) => withParents(file).find((folder) => roots.includes(folder)));
    const edits = (root: string): number => nearest.filter((folder) => folder === root).length;
    const [root] = roots.toSorted((a, b) => edits(b) - edits(a));
    if (root === undefined) return null;
    if (!this.#byFolder.has(root)) this.#byFolder.set(root, this.#read(root));
    const checkout = (await this.#byFolder.get(root)) ?? null;
    return checkout && endedAgoMs > FRESH_HEAD_MS ? { ...checkout, branch: null, head: null } : checkout;
  }

  /** A deleted folder belongs to the repository that it lay in, unless that is the home folder with its dotfiles. */
  async #read(folder: string): Promise<Checkout | null> {
    const parents = withParents(folder);
    const nearest = parents.find((parent) => fs.existsSync(parent));
    const repository = nearest ? await readRepository(nearest) : null;
    const isTop = (path: string): boolean => normalizePath(followLinks(path)) === repository?.root;
    if (!repository || (nearest !== folder && isTop(this.#userHome))) return null;
    // Git follows links, and an agent does not. So the top of the checkout is looked for among the folder's own parents.
    const checkout = { ...repository, root: parents.find(isTop) ?? repository.root };
    return nearest === folder ? checkout : { ...checkout, branch: null, head: null };
  }
}
