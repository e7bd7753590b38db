import { countWaiting } from "../../hook/spool/backlog.ts";
import { hasEntries } from "../../hook/spool/entry.ts";
import { spoolFor } from "../../hook/spool/layout.ts";
import { announceSender, wakeSender } from "../../hook/spool/wake.ts";
import { readConfigIfSound } from "../../hook/system/config.ts";
import { Lock } from "../../hook/system/disk/lock.mjs";
import type { Home } from "../../hook/system/home.ts";

/** Runs a command with the spool to itself. The detached sender gives way, and is started again if events wait. */
export async function withSpoolLocked<Result>(home: Home, work: () => Promise<Result> | Result): Promise<Result> {
  const commandLock = await waitFor(home.commandLock, "another turnlog command to finish");
  const senderLock = await waitFor(home.senderLock, "the sender to stop");
  try {
    announceSender(home, process.pid);
    return await work();
  } finally {
    announceSender(home, null);
    senderLock.release();
    commandLock.release();
    const config = readConfigIfSound(home);
    const spool = config && spoolFor(home, config.url);
    if (spool && (countWaiting(spool) > 0 || [spool.pending, spool.held].some(hasEntries))) await wakeSender(home);
  }
}

function waitFor(path: string, what: string): Promise<Lock> {
  let isAnnounced = false;
  const onWait = (waitedMs: number): void => {
    if (isAnnounced || waitedMs < 3000) return;
    isAnnounced = true;
    console.error(`Waiting for ${what}`);
  };
  return Lock.wait(path, { onWait });
}
