import { execFile } from "node:child_process";
import { dirname } from "node:path";

/**
 * What git prints in `folder`, without the last line break, or null if it fails, is missing or outlasts `signal`.
 * A repository's config can name programs. None is run by commands that only read refs and config, and the
 * settings here also close the two that git starts unasked: a file system monitor, and a fetch of missing objects.
 */
export function runGit(folder: string, args: readonly string[], signal: AbortSignal): Promise<string | null> {
  // The agent may itself run inside a git hook, where GIT_DIR and its kin name another repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)/i.test(name),
  );
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "" };
  // Windows looks for a program in the working directory first, so that must not be the repository.
  const options = { cwd: dirname(process.execPath), env, signal, killSignal: "SIGKILL", windowsHide: true } as const;
  return new Promise((resolve) => {
    execFile("git", ["-C", folder, "-c", "core.fsmonitor=", ...args], options, (error, output) =>
      resolve(error ? null : output.replace(/\n$/, "")),
    );
  });
}
