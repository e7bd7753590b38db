import { execFile } from "node:child_process";
import { dirname } from "node:path";

/** `noneCode` is the exit code by which the command says that it found nothing. */
export type GitOptions = { signal?: AbortSignal; input?: string; noneCode?: number };

/** The variables that give git its settings, such as the `safe.directory` that CI passes with GIT_CONFIG_COUNT. */
const SETTINGS = /^GIT_CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+|PARAMETERS)$/i;

/**
 * What git prints in `folder`, without the last line break, or null if it fails, is missing or outlasts `signal`.
 * A repository's config can name programs. None is run by commands that only read refs and config, and the
 * settings here also close the two that git starts unasked: a file system monitor, and a fetch of missing objects.
 */
export function runGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<string | null> {
  return execGit(folder, args, { GIT_ALLOW_PROTOCOL: "" }, options).then(
    (output) => output.toString().replace(/\n$/, ""),
    () => null,
  );
}

/** For a command that the user typed: it throws with git's own reason, and a partial clone may fetch what it lacks. */
export async function askGit(folder: string, args: readonly string[]): Promise<string> {
  return (await askGitForBytes(folder, args)).toString();
}

export function askGitForBytes(folder: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  return execGit(folder, args, {}, options);
}

function execGit(folder: string, args: readonly string[], variables: object, options: GitOptions): Promise<Buffer> {
  const { signal, input, noneCode } = options;
  // The agent may itself run inside a git hook, where GIT_DIR and its kin name another repository.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_/i.test(name) || SETTINGS.test(name));
  const env = { ...Object.fromEntries(inherited), GIT_OPTIONAL_LOCKS: "0", ...variables };
  // Windows looks for a program in the working directory first, so that must not be the repository.
  const place = { cwd: dirname(process.execPath), env, windowsHide: true };
  const limits = { signal, killSignal: "SIGKILL", maxBuffer: 256 * 1024 * 1024, encoding: "buffer" } as const;
  return new Promise((resolve, reject) => {
    const all = ["-C", folder, "-c", "core.fsmonitor=", ...args];
    const { stdin } = execFile("git", all, { ...place, ...limits }, (error, output, said) => {
      if (!error || (noneCode !== undefined && error.code === noneCode)) resolve(output);
      else if (error.code === "ENOENT") reject(new Error("git is not on the PATH."));
      else reject(new Error(`git: ${said.toString() || error.message}`));
    });
    // A git that has failed stops reading, and its own reason is the one to give.
    stdin?.on("error", () => {}).end(input);
  });
}
