import { accessSync, constants, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isRunning, withLock } from "../../../hook/system/disk/lock.mjs";
import { newSecret } from "../../../schema/secret.ts";
import { ADMIN_TOKEN_FILE } from "../../../schema/store-files.ts";
import { isCheckout, packagePath } from "../../package-root.ts";
import { holdAnyPort, listenError } from "./port.ts";

export function stateDirPath(isDemo: boolean): string {
  const usual = isCheckout() ? packagePath(".turnlog-state") : userStateDir();
  return resolve(process.env.TURNLOG_STATE_DIR || usual, isDemo ? "demo" : "");
}

export function userStateDir(): string {
  return join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "turnlog");
}

/**
 * Makes the folder and marks it as this server's, since two runtimes on the same objects would corrupt each other's
 * turns. Returns the beacon port: a spare one that this process holds until it ends, by which others can tell that it
 * is alive.
 */
export async function claimStateDir(stateDir: string, port: number): Promise<number> {
  makeStateDir(stateDir);
  return withLock(join(stateDir, "server.lock"), async () => {
    await assertStateDirFree(stateDir);
    const beaconPort = await holdAnyPort();
    writeFileSync(join(stateDir, "server"), `${process.pid} ${port} ${beaconPort}`);
    return beaconPort;
  });
}

/** Makes the folder if need be, and throws if a running server has claimed it. */
export async function assertStateDirFree(stateDir: string): Promise<void> {
  makeStateDir(stateDir);
  const other = readClaim(stateDir);
  // A process id alone proves nothing after a crash: it may be a zombie's, or have been given out again.
  if (other && isRunning(other.pid) && (await listenError(other.beaconPort)) === "EADDRINUSE") {
    throw new Error(`The server on port ${other.port} is using ${stateDir}. Set TURNLOG_STATE_DIR to another folder.`);
  }
}

function makeStateDir(stateDir: string): void {
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    accessSync(stateDir, constants.W_OK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`Cannot write to ${stateDir} (${code}). Set TURNLOG_STATE_DIR to a folder of your own.`);
  }
}

/** The server that last used this folder. It holds `beaconPort` from before it listens on `port` until it ends. */
export function readClaim(stateDir: string): { pid: number; port: number; beaconPort: number } | null {
  const [pid, port, beaconPort] = readIfThere(join(stateDir, "server")).split(" ").map(Number);
  return pid && port && beaconPort ? { pid, port, beaconPort } : null;
}

export function readAdminToken(stateDir: string): string {
  return readIfThere(join(stateDir, ADMIN_TOKEN_FILE)).trim();
}

/** The folder's admin token, which is made on first use. */
export function keptAdminToken(stateDir: string): string {
  if (!readAdminToken(stateDir)) writeFileSync(join(stateDir, ADMIN_TOKEN_FILE), `${newSecret()}\n`, { mode: 0o600 });
  return readAdminToken(stateDir);
}

function readIfThere(path: string): string {
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}
