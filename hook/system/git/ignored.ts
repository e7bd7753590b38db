import { runGit } from "./run-git.ts";

const TIMEOUT_MS = 5000;

/** Those of the paths, from the checkout's top, that git ignores. They need not exist. Null if git cannot tell. */
export async function ignoredAmong(root: string, paths: readonly string[]): Promise<Set<string> | null> {
  // Without "./", a name that begins with a colon would be read as a pattern.
  const input = paths.map((path) => `./${path}\0`).join("");
  const options = { input, signal: AbortSignal.timeout(TIMEOUT_MS), noneCode: 1 };
  const output = await runGit(root, ["check-ignore", "-z", "--stdin"], options);
  return output === null ? null : new Set(output.split("\0").map((path) => path.slice("./".length)));
}
