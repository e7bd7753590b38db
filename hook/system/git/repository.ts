import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { normalizeRepo } from "../../../schema/repo.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import { followLinks } from "../disk/files.ts";
import { withParents } from "../disk/parents.ts";
import { runGit } from "./run-git.ts";

export type Repository = {
  /** The top of the checkout that holds the folder, with links followed. Null in a bare repository. */
  root: string | null;
  /** The name of the main checkout's folder. A submodule is a project of its own. */
  project: string;
  repo: string | null;
  /** Null on a detached head. */
  branch: string | null;
  /** Null before the first commit. */
  head: string | null;
};

type Git = (...args: string[]) => Promise<string | null>;

const TIMEOUT_MS = 5000;

/** What git knows about a folder now. Null outside a repository, without git, or when git takes too long. */
export async function readRepository(folder: string, timeoutMs: number = TIMEOUT_MS): Promise<Repository | null> {
  const real = followLinks(folder);
  if (!isAbsolute(folder) || !existsSync(real) || !mayBeInRepository(real)) return null;
  const signal = AbortSignal.timeout(timeoutMs);
  const git: Git = (...args) => runGit(real, args, { signal });
  const [common, own, root, ref, head, remotes] = await Promise.all([
    git("rev-parse", "--git-common-dir"),
    git("rev-parse", "--git-dir"),
    git("rev-parse", "--show-toplevel"),
    git("symbolic-ref", "--quiet", "HEAD"),
    git("rev-parse", "--quiet", "--verify", "HEAD"),
    git("remote"),
  ]);
  if (common === null || own === null) return null;
  const commonDir = resolve(real, common);
  const isMainCheckout = root && commonDir === resolve(real, own);
  const project = isMainCheckout ? basename(root) : await mainCheckoutName(git, commonDir);
  const repo = await readRepo(git, remotes?.split("\n") ?? []);
  if (signal.aborted) return null;
  return {
    root: root ? normalizePath(root) : null,
    project,
    repo,
    branch: ref?.replace(/^refs\/heads\//, "") ?? null,
    head,
  };
}

/** Checked first to avoid starting git for nothing. On a Mac without git, that would open a dialog to install it. */
function mayBeInRepository(folder: string): boolean {
  return withParents(normalizePath(folder)).some((path) =>
    [".git", "HEAD"].some((name) => existsSync(join(path, name))),
  );
}

/** From `shop/.git`, `shop/.bare` or `shop.git`. A submodule's repository lies elsewhere, and names its checkout. */
async function mainCheckoutName(git: Git, commonDir: string): Promise<string> {
  const checkout = await git("config", "--file", join(commonDir, "config"), "--get", "core.worktree");
  if (checkout) return basename(resolve(commonDir, checkout));
  const name = basename(commonDir);
  return name.startsWith(".") ? basename(dirname(commonDir)) : name.replace(/\.git$/, "");
}

async function readRepo(git: Git, remotes: string[]): Promise<string | null> {
  const name = ["origin", "upstream"].find((usual) => remotes.includes(usual)) ?? remotes[0];
  if (!name) return null;
  const urls = await git("config", "--get-all", `remote.${name}.url`);
  const written = normalizeRepo(urls?.split("\n")[0] ?? "");
  // `insteadOf` can expand a shorthand such as "gh:acme/shop". It can also send a real host to a local mirror.
  if (written?.split("/")[0]?.includes(".")) return written;
  return normalizeRepo((await git("remote", "get-url", "--", name)) ?? "");
}
