// What git knows of where a turn ran. It asks once for each folder, so make a new one for each pass.
import fs from "node:fs";
import { posix } from "node:path";
import { MINUTE } from "../../schema/time.ts";
import type { Checkout } from "../../schema/turn-details.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { followLinks, realPath } from "../system/disk/files.ts";
import { withParents } from "../system/disk/parents.ts";
import { ignoredAmong } from "../system/git/ignored.ts";
import { readRepository } from "../system/git/repository.ts";
import { deletedWorktreeOf } from "./worktrees.ts";

/** Later than this after a turn's end, the head may be another turn's. */
const FRESH_HEAD_MS = MINUTE;

export class Checkouts {
  readonly #userHome: string;
  readonly #byFolder = new Map<string, Promise<Checkout | null>>();
  readonly #isIgnored = new Map<string, Map<string, boolean>>();

  constructor(userHome: string) {
    this.#userHome = normalizePath(userHome);
  }

  /** Of the root that holds most of the edited files, or else the first. `endedAgoMs` is since the turn's end. */
  async of(roots: readonly string[], filesEdited: readonly string[], endedAgoMs: number): Promise<Checkout | null> {
    const nearest = filesEdited.map((file) => withParents(file).find((folder) => roots.includes(folder)));
    const edits = (root: string): number => nearest.filter((folder) => folder === root).length;
    const [root] = roots.toSorted((a, b) => edits(b) - edits(a));
    if (root === undefined) return null;
    const checkout = await this.#at(root);
    return checkout && endedAgoMs > FRESH_HEAD_MS ? { ...checkout, branch: null, head: null } : checkout;
  }

  /**
   * A file's path from the top of its own checkout, which may be another worktree than the turn's, and the folder in
   * which git can be asked about it. Null for a file outside the turn's repository, also by way of a link.
   */
  async placeOf(file: string, { project, repo }: Checkout): Promise<{ path: string; folder: string } | null> {
    const real = normalizePath(realPath(file));
    const deleted = deletedWorktreeOf(posix.dirname(real), this.#userHome);
    const top = deleted?.root ?? withParents(posix.dirname(real)).find((parent) => fs.existsSync(`${parent}/.git`));
    const folder = deleted ? deleted.main : top;
    const own = folder ? await this.#at(folder) : null;
    if (!top || !folder || own?.project !== project || own.repo !== repo) return null;
    const path = posix.relative(`/${top}`, `/${real}`);
    return /(^|\/)\.git(\/|$)/.test(path) ? null : { path, folder };
  }

  /** Those of the paths that git does not ignore. None, if git cannot tell. */
  async unignored(folder: string, paths: readonly string[]): Promise<string[]> {
    const known = this.#isIgnored.get(folder) ?? new Map<string, boolean>();
    this.#isIgnored.set(folder, known);
    const fresh = paths.filter((path) => !known.has(path));
    const ignored = fresh.length > 0 ? await ignoredAmong(folder, fresh) : null;
    if (ignored) for (const path of fresh) known.set(path, ignored.has(path));
    return paths.filter((path) => known.get(path) === false);
  }

  #at(folder: string): Promise<Checkout | null> {
    const checkout = this.#byFolder.get(folder) ?? this.#read(folder);
    this.#byFolder.set(folder, checkout);
    return checkout;
  }

  async #read(folder: string): Promise<Checkout | null> {
    const deleted = deletedWorktreeOf(folder, this.#userHome);
    if (!deleted) return this.#readNearest(folder);
    const { root, project, main } = deleted;
    const known = main === null ? null : await this.#at(main);
    return { project, repo: null, ...known, root, branch: null, head: null };
  }

  /** A deleted folder belongs to the repository that it lay in, unless that is the home folder with its dotfiles. */
  async #readNearest(folder: string): Promise<Checkout | null> {
    const parents = withParents(folder);
    const nearest = parents.find((parent) => fs.existsSync(parent));
    const repository = nearest ? await readRepository(nearest) : null;
    const isTop = (path: string): boolean => normalizePath(followLinks(path)) === repository?.root;
    if (!repository || (nearest !== folder && isTop(this.#userHome))) return null;
    // Git follows links, and an agent does not. So the top of the checkout is looked for among the folder's own
    // parents.
    const checkout = { ...repository, root: parents.find(isTop) ?? repository.root };
    return nearest === folder ? checkout : { ...checkout, branch: null, head: null };
  }
}
