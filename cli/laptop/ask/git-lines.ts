// What git knows of lines: which commit wrote each, and which ones a range of commits added.
import fs from "node:fs";
import { resolve } from "node:path";
import { askGitForBytes, runGit } from "../../../hook/system/git/run-git.ts";
import { askGitWithDefaults } from "./git-history.ts";

const C_ESCAPES: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };
/** A larger file was generated. */
const LARGEST_FILE_BYTES = 2 * 1024 * 1024;
const FILES_AT_ONCE = 50;

/**
 * Lines `from` to `to`, counted from 1, came with one commit. `path` was their file then, and `at` is when it was made.
 */
export type Blamed = { from: number; to: number; commit: string | null; path: string; at: number };

/**
 * Runs `git blame`. `commit` is null for lines that are not committed. With `movedIn`, it blames only those ranges, and
 * follows moves and copies.
 */
export async function blameLines(root: string, path: string, movedIn?: readonly Blamed[]): Promise<Blamed[]> {
  const [tracked, listed] = await Promise.all([
    askGitWithDefaults(root, ["ls-files", "--", path]),
    runGit(root, ["config", "--path", "--get-all", "blame.ignoreRevsFile"]),
  ]);
  if (tracked === "" || movedIn?.length === 0) return [];
  // People set this for all their repositories, and git fails in each that lacks the file.
  const skipped = (listed?.split("\n") ?? []).filter((file) => file !== "" && fs.existsSync(resolve(root, file)));
  const output = await askGitWithDefaults(root, [
    ...["blame", "--incremental", "--no-textconv", "-w", "--no-ignore-revs-file"],
    ...skipped.map((file) => `--ignore-revs-file=${file}`),
    ...(movedIn ? ["-M", "-C", ...movedIn.map(({ from, to }) => `-L${from},${to}`)] : []),
    ...["--", path],
  ]);
  const times = new Map<string, number>();
  const entries = output.matchAll(/^([\da-f]{40,}) \d+ (\d+) (\d+)\n((?:[^\n]*\n)*?)filename ([^\n]*)\n/gm);
  return [...entries].map(([, commit = "", first, count, details = "", name = ""]) => {
    // Only a commit's first entry describes it.
    for (const [, seconds] of details.matchAll(/(?<=^|\n)(?:author|committer)-time (\d+)/g)) {
      times.set(commit, Math.max(times.get(commit) ?? 0, Number(seconds) * 1000));
    }
    const [from, at] = [Number(first), times.get(commit) ?? 0];
    return { from, to: from + Number(count) - 1, commit: /^0+$/.test(commit) ? null : commit, path: unquote(name), at };
  });
}

/** `formerPath` is its name in the base, if it was renamed. */
export type ChangedText = { path: string; formerPath: string | null; before: string; after: string };

/** The text files that `tip` adds or changes. Without a base, that is all of them. */
export async function* changedTexts(root: string, base: string | null, tip: string): AsyncGenerator<ChangedText[]> {
  const sides = base ? [base, tip] : ["--root", "--no-commit-id", tip];
  const raw = await askGitWithDefaults(root, ["diff-tree", "-r", "-z", "-M", "--raw", "--no-abbrev", ...sides]);
  const entries = raw.matchAll(/:\d+ (\d+) (\w+) (\w+) (?:R\d*\0([^\0]*)|\w+)\0([^\0]*)\0/g);
  const changes = [...entries].flatMap(([, mode = "", old = "", present = "", formerPath = null, path = ""]) =>
    mode.startsWith("100") && old !== present ? { path, formerPath, old, present } : [],
  );
  for (let start = 0; start < changes.length; start += FILES_AT_ONCE) {
    const some = changes.slice(start, start + FILES_AT_ONCE);
    const texts = await readTexts(
      root,
      some.flatMap(({ old, present }) => [old, present]),
    );
    yield some.flatMap(({ old, present, ...names }) => {
      const after = texts.get(present);
      return after === undefined ? [] : { ...names, before: texts.get(old) ?? "", after };
    });
  }
}

/** By their ids, the blobs that are text and not too large. */
async function readTexts(root: string, ids: readonly string[]): Promise<Map<string, string>> {
  const listed = await askGitForBytes(root, ["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` });
  const wanted = [...listed.toString().matchAll(/^(\w+) blob (\d+)\n/gm)].filter(
    ([, , size]) => Number(size) <= LARGEST_FILE_BYTES,
  );
  const input = wanted.map(([, id]) => `${id}\n`).join("");
  const output = await askGitForBytes(root, ["cat-file", "--batch"], { input });
  const texts = new Map<string, string>();
  let position = 0;
  // Each blob comes between the line that listed it and a line feed.
  for (const [header, id = "", size] of wanted) {
    const bytes = output.subarray(position + header.length, position + header.length + Number(size));
    position += header.length + bytes.length + 1;
    if (!bytes.includes(0)) texts.set(id, bytes.toString().replace(/\n$/, ""));
  }
  return texts;
}

/** `git blame` has no `-z`. It writes an odd name in quotes, with C's escapes for its bytes. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name;
  const bytes = name.slice(1, -1).replace(/\\(\d{3}|.)/g, (_, code: string) => {
    return code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (C_ESCAPES[code] ?? code);
  });
  return Buffer.from(bytes, "latin1").toString();
}
