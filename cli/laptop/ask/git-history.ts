// What git knows of a file's, a line's or a commit's past. Paths are from the top of the checkout, and times in ms.
import { askGit, runGit } from "../../../hook/system/git/run-git.ts";

export type Commit = {
  id: string;
  parents: string[];
  author: string;
  subject: string;
  /** A rebase and an amend keep this time, and change the next. */
  authoredAt: number;
  committedAt: number;
};

/** `from` is the path before a rename or a copy. */
export type Change = { path: string; from?: string };

/** A name that a file has had, and the commit that gave it the next. A rename that is only staged has none. */
export type FormerName = { path: string; renamedIn: Commit | null };

/** With `-z`, the fields of a commit and the names of its files all end in NUL. "/" marks a commit, as no path can. */
const LOG = ["log", "-z", "--no-show-signature", "--format=/%x00%H%x00%P%x00%an%x00%s%x00%at%x00%ct"];
/** A path is never a pattern, and the user's settings for `git log` change nothing. */
const SETTINGS = [
  "log.follow=false",
  "log.showRoot=true",
  "core.quotePath=true",
  "i18n.logOutputEncoding=UTF-8",
  "diff.orderFile=/dev/null",
];

export function askGitWithDefaults(root: string, args: readonly string[]): Promise<string> {
  return askGit(root, ["--literal-pathspecs", ...SETTINGS.flatMap((setting) => ["-c", setting]), ...args]);
}

/** Git's times are whole seconds. */
export function endOfSecond(time: number): number {
  return time + 999;
}

export class GitHistory {
  readonly #root: string;

  constructor(root: string) {
    this.#root = root;
  }

  async commit(revision: string): Promise<Commit | null> {
    const id = await runGit(this.#root, [
      "rev-parse",
      "--quiet",
      "--verify",
      "--end-of-options",
      `${revision}^{commit}`,
    ]);
    return id === null || id.startsWith("^") ? null : ((await this.#log("-1", id, "--"))[0]?.commit ?? null);
  }

  async isShallow(): Promise<boolean> {
    return (await this.#git("rev-parse", "--is-shallow-repository")) === "true\n";
  }

  /** In a shallow clone, the oldest commit seems to have no parent and to add every file. */
  async lacksParents({ id, parents }: Commit): Promise<boolean> {
    return parents.length === 0 && /^tree \w+\nparent /.test(await this.#git("cat-file", "commit", id));
  }

  /** The address of the remote that a fork was made from. */
  upstreamUrl(): Promise<string | null> {
    return runGit(this.#root, ["remote", "get-url", "upstream"]);
  }

  /** What a commit changed. For a merge, that is all that it brought to its first parent. */
  async changesIn({ id, parents: [parent] }: Commit): Promise<Change[]> {
    const sides = parent ? [parent, id] : ["--root", "--no-commit-id", id];
    return takeChanges(fieldsOf(await this.#git("diff-tree", "-r", "-z", "-M", "--name-status", ...sides)));
  }

  /** The file's earlier names, the latest first, and the last commit that changed it. HEAD must exist. */
  async follow(path: string): Promise<{ formerNames: FormerName[]; lastCommit: Commit | null }> {
    const staged = takeChanges(
      fieldsOf(await this.#git("diff-index", "--cached", "-z", "-M", "--name-status", "HEAD", "--")),
    );
    const committedPath = staged.find((change) => change.path === path)?.from ?? path;
    const log = await this.#log("--follow", "--name-status", "HEAD", "--", committedPath);
    const renames = log.flatMap(({ commit, changes }) =>
      changes.flatMap(({ from }) => (from ? { path: from, renamedIn: commit } : [])),
    );
    return {
      formerNames: committedPath === path ? renames : [{ path: committedPath, renamedIn: null }, ...renames],
      lastCommit: log[0]?.commit ?? null,
    };
  }

  /** Where two commits parted. Null if they share no history, as in a shallow clone. */
  async mergeBase(one: string, other: string): Promise<Commit | null> {
    const id = await runGit(this.#root, ["merge-base", one, other]);
    return id === null ? null : this.commit(id);
  }

  /** By a file's name, those from which it was renamed on the way from `base` to `tip`. */
  async renamesBetween(base: Commit | null, tip: Commit): Promise<Map<string, string[]>> {
    const log = await this.#log(
      "-M",
      "--name-status",
      "--diff-filter=R",
      base ? `${base.id}..${tip.id}` : tip.id,
      "--",
    );
    const renames = new Map<string, string[]>();
    for (const { path, from = path } of log.flatMap(({ changes }) => changes)) {
      renames.set(path, [...(renames.get(path) ?? []), from]);
    }
    return renames;
  }

  /** The names of branches, here and on remotes, that a filter of `git for-each-ref` picks. */
  async branches(filter: string): Promise<Set<string>> {
    const refs = await this.#git("for-each-ref", "--format=%(refname)", filter, "refs/heads", "refs/remotes");
    return new Set(refs.split("\n").flatMap((ref) => ref.replace(/^refs\/(heads|remotes\/[^/]+)\//, "") || []));
  }

  /**
   * For each path, when it was last changed before this commit was written. A rebase puts a commit on top of others
   * that were written later, and those do not count. For a merge, it is the last change before the branches parted.
   */
  async previousChanges(commit: Commit, paths: readonly string[]): Promise<Map<string, number>> {
    const times = new Map<string, number>();
    const [first, second] = commit.parents;
    if (!first) return times;
    const base = (second && (await this.mergeBase(first, second))?.id) || first;
    for (const { commit: earlier, changes } of await this.#log("--name-status", "--no-renames", base, "--", ...paths)) {
      if (earlier.authoredAt > commit.authoredAt) continue;
      for (const { path } of changes) if (!times.has(path)) times.set(path, earlier.authoredAt);
    }
    return times;
  }

  /** When the work in a commit ended. An amend may add work, so its time counts. That of a rebase does not. */
  async finishedAt({ id, parents, authoredAt, committedAt }: Commit): Promise<number> {
    if (committedAt <= authoredAt) return authoredAt;
    const before = parents.length > 0 ? await this.#log("--no-walk", ...parents, "--") : [];
    const after = await this.#log("--ancestry-path", "--ignore-missing", `${id}..HEAD`, "--");
    const wasRebased =
      before.some(({ commit }) => commit.committedAt > authoredAt) ||
      after.some(({ commit }) => commit.authoredAt < committedAt);
    return wasRebased ? authoredAt : committedAt;
  }

  async #log(...args: string[]): Promise<{ commit: Commit; changes: Change[] }[]> {
    const fields = fieldsOf(await this.#git(...LOG, ...args));
    const entries = [];
    while (fields.pop() === "/") {
      const [id = "", parents = "", author = "", subject = "", authored, committed] = fields.splice(-6).reverse();
      const times = { authoredAt: Number(authored) * 1000, committedAt: Number(committed) * 1000 };
      const commit = { id, parents: parents.split(" ").filter(Boolean), author, subject, ...times };
      entries.push({ commit, changes: takeChanges(fields) });
    }
    return entries;
  }

  #git(...args: string[]): Promise<string> {
    return askGitWithDefaults(this.#root, args);
  }
}

/** The last field first, so that each is taken with `pop`. */
function fieldsOf(output: string): string[] {
  return output.split("\0").slice(0, -1).reverse();
}

/** Takes the records of `--name-status` up to the next commit: a status, and one path or two. */
function takeChanges(fields: string[]): Change[] {
  const changes: Change[] = [];
  while (fields.length > 0 && fields.at(-1) !== "/") {
    const hasTwoPaths = /^\s*[RC]/.test(fields.pop() ?? "");
    const first = fields.pop() ?? "";
    changes.push(hasTwoPaths ? { from: first, path: fields.pop() ?? "" } : { path: first });
  }
  return changes;
}
