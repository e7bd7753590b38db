import { execFile } from "node:child_process";
import { dirname } from "node:path";

/**
 * What git prints in `folder`, without the last line break, or null if it fails, is missing or outlasts `signal`.
 * A repository's config can name programs. None is run by commands that only read refs and config, and the
 * settings here also close the two that git starts unasked: a file system monitor, and a fetch of missing objects.
 */
export function runGit(folder: string, args: readonly string[], signal?: AbortSignal): Promise<string | null> {
  return execGit(folder, args, { GIT_ALLOW_PROTOCOL: "" }, signal).then(
    (output) => output.replace(/\n$/, ""),
    () => null,
  );
}

/** For a command that the user typed: it throws with git's own reason, and a partial clone may fetch what it lacks. */
export function askGit(folder: string, args: readonly string[]): Promise<string> {
  return execGit(folder, args, {});
}

function execGit(folder: string, args: readonly string[], variables: object, signal?: AbortSignal): Promise<string> {
  // The agent may itself run inside a git hook, where GIT_DIR and its kin name another repository.
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)$)/i.test(name),
  );
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", ...variables };
  // Windows looks for a program in the working directory first, so that must not be the repository.
  const place = { cwd: dirname(process.execPath), env, windowsHide: true };
  const limits = { signal, killSignal: "SIGKILL", maxBuffer: 256 * 1024 * 1024 } as const;
  return new Promise((resolve, reject) => {
    execFile(
      "git",
      ["-C", folder, "-c", "core.fsmonitor=", ...args],
      { ...place, ...limits },
      (error, output, said) => {
        if (error)
          reject(new Error(error.code === "ENOENT" ? "git is not on the PATH." : `git: ${said || error.message}`));
        else resolve(output);
      },
    );
  });
}
