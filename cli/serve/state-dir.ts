import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isRunning } from "../lock.mjs";
import { isCheckout, packagePath } from "../package-root.ts";
import { listenError } from "./port.ts";

export function stateDirPath(isDemo: boolean): string {
  const usual = isCheckout()
    ? packagePath(".turnlog-state")
    : join(process.env.XDG_STATE_HOME || join(homedir(), ".local/state"), "turnlog");
  return resolve(process.env.TURNLOG_STATE_DIR || usual, isDemo ? "demo" : "");
}

/** Makes the folder and marks it as this server's. Two runtimes on one set of objects would each pair on their own. */
export async function claimStateDir(stateDir: string, port: number): Promise<void> {
  const claim = join(stateDir, "server");
  const [otherPid, otherPort] = existsSync(claim) ? readFileSync(claim, "utf8").split(" ").map(Number) : [];
  // A process id alone proves nothing after a crash: it may be a zombie's, or have been given out again.
  if (otherPid && otherPort && isRunning(otherPid) && (await listenError(otherPort)) === "EADDRINUSE") {
    throw new Error(`The server on port ${otherPort} is using ${stateDir}. Set TURNLOG_STATE_DIR to another folder.`);
  }
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    writeFileSync(claim, `${process.pid} ${port}`);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new Error(`Cannot write to ${stateDir} (${code}). Set TURNLOG_STATE_DIR to a folder of your own.`);
  }
}

export function keptAdminToken(stateDir: string): string {
  const path = join(stateDir, "admin-token");
  if (!existsSync(path)) writeFileSync(path, `turnlog_${randomBytes(24).toString("hex")}\n`, { mode: 0o600 });
  return readFileSync(path, "utf8").trim();
}
