// The checkout that a question about code is asked in.
import fs from "node:fs";
import { dirname } from "node:path";
import { readRepository } from "../../../hook/system/git/repository.ts";
import { askGit } from "../../../hook/system/git/run-git.ts";
import { oneLine } from "../../../hook/system/wording.ts";
import { normalizeRepo } from "../../../schema/repo.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import { GitHistory } from "./git-history.ts";

const GIT_TIMEOUT_MS = 60_000;

/** `repos` are its remote and, for a fork, the upstream. A turn that recorded no remote goes by `project`. */
export type Checkout = { root: string; project: string; repos: string[]; hasCommits: boolean; history: GitHistory };

export async function checkoutAt(folder: string): Promise<Checkout> {
  if (!fs.existsSync(folder) && dirname(folder) !== folder) return checkoutAt(dirname(folder));
  const { root, project = "", repo = null, head } = (await readRepository(folder, GIT_TIMEOUT_MS)) ?? {};
  if (!root) {
    const reason = await askGit(folder, ["rev-parse", "--show-toplevel"]).catch((error: Error) => error.message);
    throw new Error(
      `${oneLine(folder)} is in no checkout that git can read (${oneLine(reason)}). "turnlog search --file NAME" needs none.`,
    );
  }
  const history = new GitHistory(root);
  const upstream = normalizeRepo((await history.upstreamUrl()) ?? "");
  const repos = [...new Set([repo, upstream])].filter((one) => one !== null);
  return { root, project, repos, hasCommits: head !== null, history };
}

/** From the checkout's top. `file` is a real path. */
export function pathIn({ root }: Checkout, file: string): string {
  return normalizePath(file).slice(root.length).replace(/^\//, "");
}

/** Without the line feed that ends the last line. */
export function readCode(file: string): string {
  return fs.readFileSync(file, "utf8").replace(/\n$/, "");
}
