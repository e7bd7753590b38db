// sender.pid lets a hook skip starting Node when a sender runs. It is only a hint: the lock decides who sends.

import fs from "node:fs";
import { readText, tryToWrite, unlessMissing } from "../system/disk/files.ts";
import { isRunning, Lock } from "../system/disk/lock.mjs";
import type { Home } from "../system/home.ts";

/** How long a sender may take from its start to the lock. */
const START_MS = 2000;

export async function wakeSender(home: Home): Promise<void> {
  if (Lock.isHeld(home.senderLock) || isStarting(home) || !fs.existsSync(home.bundle)) return;
  const { spawn } = await import("node:child_process");
  const options = { detached: true, stdio: "ignore", windowsHide: true, cwd: home.user } as const;
  const child = spawn(process.execPath, [home.bundle, "send"], options).on("error", () => {});
  child.unref();
  if (child.pid) announceSender(home, child.pid);
}

function isStarting(home: Home): boolean {
  const announcedAt = unlessMissing(() => fs.statSync(home.senderPid).mtimeMs) ?? 0;
  return Math.abs(Date.now() - announcedAt) < START_MS && isSenderAnnounced(home);
}

export function isSenderAnnounced(home: Home): boolean {
  return isRunning(Number(readText(home.senderPid)));
}

export function announceSender(home: Home, pid: number | null): void {
  const line = pid === null ? "" : `${pid}\n`;
  tryToWrite(() => {
    if (readText(home.senderPid) !== line) fs.writeFileSync(home.senderPid, line, { mode: 0o600 });
  });
}
