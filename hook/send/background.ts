// The detached sender. It runs while anything waits, and a few seconds longer.
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { countWaiting } from "../spool/backlog.ts";
import { hasIncoming } from "../spool/incoming.ts";
import { type Spool, spoolFor } from "../spool/layout.ts";
import { Queue } from "../spool/queue.ts";
import { readAskedWaitMs } from "../spool/record.ts";
import { announceSender } from "../spool/wake.ts";
import { type Config, readConfig } from "../system/config.ts";
import { errorCode } from "../system/disk/files.ts";
import { Lock } from "../system/disk/lock.mjs";
import type { Home } from "../system/home.ts";
import { Connection } from "./connection.ts";
import { runPass } from "./pass.ts";
import { Schedule } from "./schedule.ts";
import { SyncThread } from "./sync-thread.ts";
import { Watch } from "./watch.ts";

/** A turn's events come in bursts, which one sender should serve. */
const LINGER_MS = 3000;

export async function runSender(home: Home): Promise<void> {
  process.on("SIGHUP", () => {});
  process.chdir(home.user);
  // A command such as `flush` has the spool locked. It starts a new sender when it is done, if events still wait.
  while (!Lock.isHeld(home.commandLock)) {
    const config = readConfig(home);
    if (!config) return;
    const spool = spoolFor(home, config.url);
    const lock = await takeLock(home, config, spool);
    if (!lock) {
      // The lock's holder may be about to exit, or may be dead. Keep trying until someone has taken the new events.
      if (!hasIncoming(spool)) return;
      await sleep(100);
      continue;
    }
    try {
      // A command may have changed the config between the reading above and the taking of the lock.
      if (JSON.stringify(readConfig(home)) !== JSON.stringify(config)) continue;
      await sendUntilIdle(home, config, spool, lock);
    } finally {
      announceSender(home, null);
      lock.release();
    }
    // A hook that saw this process alive started no other sender. It had written its event by then, so check once more.
    if (countWaiting(spool) === 0) return;
  }
}

/** A lock needs a free block. On a full disk, sending without one makes room, and at worst repeats an event. */
async function takeLock(home: Home, config: Config, spool: Spool): Promise<Lock | null> {
  try {
    return Lock.take(home.senderLock);
  } catch (error) {
    if (errorCode(error) !== "ENOSPC" && errorCode(error) !== "EDQUOT") throw error;
    const queue = new Queue(home, spool, config.exclude);
    queue.admit();
    await runPass({ queue, connection: new Connection(config), shouldStop: () => false }, queue.nextPass());
    return Lock.take(home.senderLock);
  }
}

async function sendUntilIdle(home: Home, config: Config, spool: Spool, lock: Lock): Promise<void> {
  const queue = new Queue(home, spool, config.exclude);
  const connection = new Connection(config, spool);
  const schedule = new Schedule(performance.now() + readAskedWaitMs(spool));
  const shouldStop = (): boolean => !lock.isOwned || Lock.isHeld(home.commandLock) || !fs.existsSync(spool.queue);
  let hasUntried = true;
  let busyAt = performance.now();
  let cutOff: NodeJS.Timeout | undefined;

  // New events are queued even during a slow request, since a hook whose event stays in `incoming` starts another
  // sender.
  const watch = new Watch([spool.incoming, home.root], () => {
    if (shouldStop()) cutOff ??= setTimeout(() => connection.close(), 1500);
    else if (queue.admit() > 0) {
      announceSender(home, process.pid);
      schedule.noteArrival();
      hasUntried = true;
      busyAt = performance.now();
      sync.wake();
    }
  });
  const sync = new SyncThread(home, config, queue, () => {
    hasUntried = true;
    watch.lookSoon();
  });

  try {
    announceSender(home, process.pid);
    queue.admit();
    queue.nextPass();
    sync.wake();
    while (!cutOff && !shouldStop()) {
      const due = queue.waiting > 0 ? schedule.due(performance.now()) : null;
      if (due === "all" || (due === "untried" && hasUntried)) {
        const entries = queue.nextPass().filter(({ failures }) => due === "all" || failures === 0);
        hasUntried = entries.length > 0;
        if (!hasUntried) continue;
        schedule.noteResult(
          await runPass({ queue, connection, shouldStop }, entries),
          performance.now(),
          Math.random(),
        );
        busyAt = performance.now();
        continue;
      }
      queue.keepWithinBound();
      if (queue.waiting <= 0) {
        schedule.noteEmptyQueue();
        if (performance.now() - busyAt > LINGER_MS && !hasIncoming(spool) && !sync.isBusy) return;
      }
      await watch.next(queue.waiting > 0 ? schedule.nextAt - performance.now() : LINGER_MS);
    }
  } finally {
    clearTimeout(cutOff);
    watch.close();
    connection.close();
    await sync.close();
  }
}
