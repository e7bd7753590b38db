// Plain JavaScript: `npm start` loads this before anything is installed or built.
import { spawn, spawnSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { withLock } from "../hook/system/disk/lock.mjs";

const CONDA_PROGRAMS = ["micromamba", "mamba", "conda"];

/** @returns {boolean} Whether this Node can run wrangler and miniflare, which need 22.19. */
export function isModernNode() {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

/**
 * Finds a Node that wrangler accepts: this one, or Node 24 from conda-forge, kept in `folder`.
 * @param {string} folder
 * @returns {Promise<string>} The program's path.
 */
export async function findModernNode(folder) {
  if (isModernNode()) return process.execPath;
  const prefix = join(folder, "node24");
  const finished = join(prefix, "turnlog-installed");
  if (!existsSync(finished)) {
    await withLock(join(folder, "node24.lock"), () => {
      if (existsSync(finished)) return;
      installNode(prefix);
      writeFileSync(finished, "");
    });
  }
  return process.platform === "win32" ? join(prefix, "node.exe") : join(prefix, "bin", "node");
}

/**
 * @param {string} prefix
 * @returns {void}
 */
function installNode(prefix) {
  const needed = `This needs Node 22.19 or later, and found ${process.version}`;
  const conda = CONDA_PROGRAMS.find((program) => spawnSync(program, ["--version"]).status === 0);
  if (!conda) throw new Error(`${needed}: install Node 24 from nodejs.org, or micromamba, and run it again.`);
  console.error(`Taking Node 24 from conda-forge into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  const args = ["create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", "nodejs=24"];
  const { status, stderr } = spawnSync(conda, args, { encoding: "utf8" });
  if (status === 0) return;
  const cause = stderr.trim().split("\n").at(-1);
  throw new Error(`${needed}, and ${conda} could not fetch it (${cause}): install Node 24 from nodejs.org.`);
}

/**
 * @param {string} node
 * @returns {NodeJS.ProcessEnv} The environment in which `node` on PATH means this one.
 */
export function environmentFor(node) {
  return { ...process.env, PATH: `${dirname(node)}${delimiter}${process.env.PATH ?? ""}` };
}

/**
 * Runs a script in the foreground, in this process group, and passes signals on to it.
 * @param {string} node
 * @param {string[]} args
 * @returns {Promise<number>} Its exit code.
 */
export function runWithNode(node, args) {
  const child = spawn(node, args, { stdio: "inherit", env: environmentFor(node) });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => child.kill(signal));
  }
  return new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("exit", (code, signal) => resolve(code ?? 128 + constants.signals[signal ?? "SIGTERM"]));
  });
}
