// Whether exclusions cover a folder, perhaps long after it was deleted.

import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import picomatch from "picomatch";
import { normalizeRepo } from "../../schema/repo.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { listFolder, readIfPossible } from "../system/disk/files.ts";
import { withParents } from "../system/disk/parents.ts";
import { compileGlobs } from "./globs.ts";

/** `repo` is the remote that the agent recorded for a turn there, if any. */
export type Exclusions = { covers(folder: string, repo: string | null): boolean };

/** What the excluded repositories on this disk can be recognized by. */
type ExcludedRepos = { names: Set<string>; remotes: Set<string>; worktrees: Set<string> };

/** Folders that the search for repositories may list under one glob. */
const MOST_LISTINGS = 2000;

/** It remembers what it learns of the disk, so make a new one for each pass. Null without any glob. */
export function exclusionsOf(globs: readonly string[]): Exclusions | null {
  if (globs.length === 0) return null;
  const matches = compileGlobs(globs);
  const verdicts = new Map<string, boolean>();
  const isExcluded = (folder: string): boolean => {
    const verdict = verdicts.get(folder) ?? matches(folder);
    verdicts.set(folder, verdict);
    return verdict;
  };
  let repos: ExcludedRepos | undefined;
  return {
    covers(folder, repo) {
      if (isExcluded(folder)) return true;
      if (fs.existsSync(folder)) return false;
      repos ??= findExcludedRepos(globs, isExcluded);
      return wasWorktreeOf(repos, folder, repo);
    },
  };
}

/**
 * Whether a deleted folder was a worktree of an excluded repository. It was if the turn recorded that remote, if git
 * still lists it (until `git worktree prune`), or if its path is like `worktrees/REPOSITORY`, as agents name theirs.
 */
function wasWorktreeOf({ names, remotes, worktrees }: ExcludedRepos, folder: string, repo: string | null): boolean {
  const path = folder.toLowerCase();
  const [, below = ""] = /worktrees\/(.*)/.exec(path) ?? [];
  return (
    remotes.has(repo?.toLowerCase() ?? "") ||
    withParents(path).some((parent) => worktrees.has(parent)) ||
    below.split("/", 2).some((name) => names.has(name))
  );
}

function findExcludedRepos(globs: readonly string[], isExcluded: (folder: string) => boolean): ExcludedRepos {
  const repos: ExcludedRepos = { names: new Set(), remotes: new Set(), worktrees: new Set() };
  const read = (...path: string[]): string => String(readIfPossible(join(...path)) ?? "");
  for (const checkout of globs.flatMap(checkoutsNear).filter((folder) => isExcluded(normalizePath(folder)))) {
    repos.names.add(basename(checkout).toLowerCase());
    for (const [, url = ""] of read(checkout, ".git", "config").matchAll(/^\s*url\s*=\s*(\S+)/gm)) {
      const remote = normalizeRepo(url);
      if (remote) repos.remotes.add(remote.toLowerCase());
    }
    const listed = join(checkout, ".git", "worktrees");
    for (const { name } of listFolder(listed)) {
      const link = read(listed, name, "gitdir").trim();
      if (link) repos.worktrees.add(normalizePath(dirname(resolve(listed, name, link))).toLowerCase());
    }
  }
  return repos;
}

/** The checkouts at or below the part of a glob that has no wildcard, the nearest first. */
function checkoutsNear(glob: string): string[] {
  const queue = [glob, picomatch.scan(glob).base].filter((folder) => /^(\/|\w:)/.test(folder));
  const checkouts: string[] = [];
  for (const [listed, folder] of queue.entries()) {
    if (listed === MOST_LISTINGS) break;
    const entries = listFolder(folder);
    if (entries.some(({ name }) => name === ".git")) checkouts.push(folder);
    else for (const entry of entries) if (entry.isDirectory()) queue.push(join(folder, entry.name));
  }
  return checkouts;
}
