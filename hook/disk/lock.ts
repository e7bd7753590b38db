// A lock is a folder that holds one file, named by its holder's process id. It is taken by renaming such a folder
// into place, and broken by deleting that one name, so two processes that find it stale cannot both take it.
import fs from "node:fs";
import { join } from "node:path";
import { errorCode, namesIn, readText, removeFile, removeIfEmpty, unlessMissing } from "./files.ts";

const HEARTBEAT_MS = 1000;
/** A holder that is silent for this long is frozen, or its id has passed to another process. */
const STALE_AFTER_MS = 10_000;
/** How `rename` says that the folder is there. The last one is Windows's. */
const TAKEN_CODES = ["ENOTEMPTY", "EEXIST", "EPERM"];

export class Lock {
  readonly #path: string;
  readonly #ownFile: string;
  readonly #heartbeat: NodeJS.Timeout;

  /** Null when a live process holds it. */
  static take(path: string): Lock | null {
    if (Lock.isHeld(path)) return null;
    const claim = `${path}.${process.pid}`;
    if (!fs.existsSync(claim)) fs.mkdirSync(claim, { mode: 0o700 });
    try {
      fs.writeFileSync(join(claim, String(process.pid)), "", { mode: 0o600 });
      // A network drive would give it the time of another clock.
      fs.utimesSync(join(claim, String(process.pid)), new Date(), new Date());
      removeIfEmpty(path);
      fs.renameSync(claim, path);
      return new Lock(path);
    } catch (error) {
      fs.rmSync(claim, { recursive: true, force: true });
      if (TAKEN_CODES.includes(errorCode(error) ?? "")) return null;
      throw error;
    }
  }

  /** Clears away a holder that is gone. */
  static isHeld(path: string): boolean {
    return [...namesIn(path)].some((name) => {
      const beat = unlessMissing(() => fs.statSync(join(path, name)).mtimeMs) ?? 0;
      if (Math.abs(Date.now() - beat) < STALE_AFTER_MS && isRunning(Number(name))) return true;
      removeFile(join(path, name));
      return false;
    });
  }

  private constructor(path: string) {
    this.#path = path;
    this.#ownFile = join(path, String(process.pid));
    const beat = (): void => fs.utimes(this.#ownFile, new Date(), new Date(), () => {});
    this.#heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  }

  /** False once another process has broken it, as after the laptop slept. */
  get isOwned(): boolean {
    return fs.existsSync(this.#ownFile);
  }

  release(): void {
    clearInterval(this.#heartbeat);
    removeFile(this.#ownFile);
    removeIfEmpty(this.#path);
  }
}

export function isRunning(pid: number): boolean {
  try {
    // A killed process still answers until its parent reaps it, which in a container may be never.
    return pid > 0 && process.kill(pid, 0) && !/\) Z /.test(readText(`/proc/${pid}/stat`) ?? "");
  } catch {
    return false;
  }
}
