// A lock is a folder that holds one file, named by its holder's process id. It is taken by renaming such a folder
// into place, and broken by deleting that one name, so two processes that find it stale cannot both take it.
// This is plain JavaScript with no imports of ours, because `npm start` loads it before anything is installed or built.
import fs from "node:fs";
import { dirname, join } from "node:path";

const HEARTBEAT_MS = 1000;
/** A holder that is silent for this long is frozen, or its id has passed to another process. */
const STALE_AFTER_MS = 10_000;
/** The same, for work that blocks its process and so the heartbeat, such as installing packages. */
const BLOCKING_STALE_AFTER_MS = 15 * 60_000;
/** How `rename` says that the name is taken. EPERM is Windows's way. */
const TAKEN_CODES = ["ENOTEMPTY", "EEXIST", "EPERM"];

export class Lock {
  #path;
  #ownFile;
  #heartbeat;

  /**
   * @param {string} path
   * @param {number} staleAfterMs
   * @returns {Lock | null} Null when a live process holds it.
   */
  static take(path, staleAfterMs = STALE_AFTER_MS) {
    if (Lock.isHeld(path, staleAfterMs)) return null;
    const claim = `${path}.${process.pid}`;
    if (!fs.existsSync(claim)) fs.mkdirSync(claim, { mode: 0o700 });
    try {
      fs.writeFileSync(join(claim, String(process.pid)), "", { mode: 0o600 });
      // A network drive would give it the time of another clock.
      fs.utimesSync(join(claim, String(process.pid)), new Date(), new Date());
      // Whatever else has the name is no lock: an empty folder, or a plain file.
      attempt(() => fs.rmdirSync(path));
      attempt(() => fs.unlinkSync(path));
      fs.renameSync(claim, path);
      return new Lock(path);
    } catch (error) {
      fs.rmSync(claim, { recursive: true, force: true });
      if (TAKEN_CODES.includes(/** @type {NodeJS.ErrnoException} */ (error).code ?? "")) return null;
      throw error;
    }
  }

  /**
   * Waits for the lock. `onWait` is told how long that has taken so far, and may throw to give up.
   * @param {string} path
   * @param {{ staleAfterMs?: number, onWait?: (waitedMs: number) => void }} options
   * @returns {Promise<Lock>}
   */
  static async wait(path, { staleAfterMs, onWait } = {}) {
    for (const startedAt = Date.now(); ; ) {
      const lock = Lock.take(path, staleAfterMs);
      if (lock) return lock;
      const waitedMs = Date.now() - startedAt;
      onWait?.(waitedMs);
      await new Promise((resolve) => setTimeout(resolve, Math.min(5 + waitedMs / 100, 200)));
    }
  }

  /**
   * Also clears away a holder that is gone.
   * @param {string} path
   * @param {number} staleAfterMs
   * @returns {boolean}
   */
  static isHeld(path, staleAfterMs = STALE_AFTER_MS) {
    return (attempt(() => fs.readdirSync(path)) ?? []).some((name) => {
      const [file, pid] = [join(path, name), Number(name)];
      const beatAt = attempt(() => fs.statSync(file).mtimeMs);
      if (beatAt === null) return false;
      if (Math.abs(Date.now() - beatAt) < staleAfterMs && isRunning(pid)) return true;
      attempt(() => fs.unlinkSync(file));
      return false;
    });
  }

  /**
   * @private
   * @param {string} path
   */
  constructor(path) {
    this.#path = path;
    this.#ownFile = join(path, String(process.pid));
    this.#heartbeat = setInterval(
      () => fs.utimes(this.#ownFile, new Date(), new Date(), () => {}),
      HEARTBEAT_MS,
    ).unref();
  }

  /** @returns {boolean} False once another process has broken it, as after the laptop slept. */
  get isOwned() {
    return fs.existsSync(this.#ownFile);
  }

  /** @returns {void} */
  release() {
    clearInterval(this.#heartbeat);
    attempt(() => fs.unlinkSync(this.#ownFile));
    attempt(() => fs.rmdirSync(this.#path));
  }
}

/**
 * Runs `work`, which may block for minutes, while no other process holds the lock at `path`.
 * @template Result
 * @param {string} path
 * @param {() => Result | Promise<Result>} work
 * @returns {Promise<Result>}
 */
export async function withLock(path, work) {
  fs.mkdirSync(dirname(path), { recursive: true });
  const lock = await Lock.wait(path, { staleAfterMs: BLOCKING_STALE_AFTER_MS });
  try {
    return await work();
  } finally {
    lock.release();
  }
}

/**
 * @param {number} pid
 * @returns {boolean}
 */
export function isRunning(pid) {
  if (!(pid > 0)) return false;
  try {
    process.kill(pid, 0);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== "EPERM") return false;
  }
  // A killed process still answers until its parent reaps it, which in a container may be never.
  return !/\) Z /.test(attempt(() => fs.readFileSync(`/proc/${pid}/stat`, "utf8")) ?? "");
}

/**
 * Null when the call fails, as it does whenever another process has just changed the lock.
 * @template Result
 * @param {() => Result} call
 * @returns {Result | null}
 */
function attempt(call) {
  try {
    return call();
  } catch {
    return null;
  }
}
