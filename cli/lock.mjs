// Plain JavaScript: `npm start` loads this before anything is installed or built.
import { linkSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

/** Past this, the holder's id is taken to belong to some other process by now. */
const LONGEST_HOLD_MS = 15 * 60_000;

/**
 * Runs `work` while no other process holds the lock at `path`, so that several first starts can share one folder.
 * @param {string} path
 * @param {() => void | Promise<void>} work
 * @returns {Promise<void>}
 */
export async function withLock(path, work) {
  mkdirSync(dirname(path), { recursive: true });
  const claim = `${path}.${process.pid}`;
  writeFileSync(claim, String(process.pid));
  while (!tryLink(claim, path)) {
    if (isAbandoned(path)) rmSync(path, { force: true });
    else await sleep(200);
  }
  rmSync(claim);
  try {
    await work();
  } finally {
    rmSync(path, { force: true });
  }
}

/**
 * A link appears with its content, so a lock is never seen without its holder's id.
 * @param {string} claim
 * @param {string} path
 * @returns {boolean}
 */
function tryLink(claim, path) {
  try {
    linkSync(claim, path);
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code === "EEXIST") return false;
    throw error;
  }
}

/**
 * @param {string} path
 * @returns {boolean}
 */
function isAbandoned(path) {
  try {
    return !isRunning(Number(readFileSync(path, "utf8"))) || Date.now() - statSync(path).ctimeMs > LONGEST_HOLD_MS;
  } catch {
    return false; // Its holder has just let go.
  }
}

/**
 * @param {number} pid
 * @returns {boolean}
 */
export function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return /** @type {NodeJS.ErrnoException} */ (error).code === "EPERM";
  }
}
