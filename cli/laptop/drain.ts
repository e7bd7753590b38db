import { setTimeout as sleep } from "node:timers/promises";
import { Connection } from "../../hook/send/connection.ts";
import { runPass } from "../../hook/send/pass.ts";
import type { Failure } from "../../hook/send/verdict.ts";
import type { Queue } from "../../hook/spool/queue.ts";
import { readAskedWaitMs } from "../../hook/spool/record.ts";
import { LiveSync } from "../../hook/sync/live.ts";
import type { Config } from "../../hook/system/config.ts";
import type { Home } from "../../hook/system/home.ts";
import { Progress } from "../common/progress.ts";

/** Without progress, it gives up after this many passes or this much time. */
const FRUITLESS_PASSES = 4;
const PATIENCE_MS = 8000;
/** A backlog that meets the rate limit is getting through, so the limit's minute is waited out. */
const PATIENCE_AFTER_PROGRESS_MS = 65_000;

type Totals = { sent: number; refused: number; waiting: number; failure: Failure | null };

/** Syncs and sends in the foreground, until nothing waits or nothing gets through. The caller has the spool locked. */
export async function drain(home: Home, queue: Queue, config: Config): Promise<Totals> {
  const sync = new LiveSync(home, config);
  const runSync = (): Promise<void> => {
    queue.hasUnsynced = false;
    return sync.settle(({ queuedBytes }) => queue.noteQueued(queuedBytes));
  };
  queue.admit();
  // Git is read at once, however long the network takes.
  let reading: Promise<void> | null = runSync();
  // A short Retry-After is waited out. After a long one, the person who asks may know that the fault is fixed.
  const askedMs = readAskedWaitMs(queue.spool);
  if (askedMs > 0 && askedMs <= PATIENCE_MS) await sleep(askedMs);
  const connection = new Connection(config, queue.spool);
  const progress = new Progress();
  const admitting = setInterval(() => queue.admit(), 250);
  let sent = 0;
  const onSent = (): void => progress.update(`Sent ${++sent} of ${sent + queue.backlog}`);
  let refused = 0;
  let fruitlessPasses = 0;
  let progressAt = performance.now();
  try {
    for (;;) {
      queue.admit();
      const entries = queue.nextPass();
      if (entries.length === 0 && queue.admit() > 0) continue;
      if (entries.length === 0 && (reading || queue.hasUnsynced)) {
        await (reading ?? runSync());
        reading = null;
        continue;
      }
      const pass = await runPass({ queue, connection, shouldStop: () => false }, entries, onSent);
      refused += pass.refused;
      const totals = { sent, refused, waiting: queue.backlog, failure: pass.failure };
      if (entries.length === 0) return totals;
      if (pass.sent + pass.refused > 0) [fruitlessPasses, progressAt] = [0, performance.now()];
      else fruitlessPasses++;
      if (!pass.failure) continue;
      const { retryAfterMs } = pass.failure;
      const delay = retryAfterMs ?? 200 * fruitlessPasses;
      const patience = retryAfterMs !== null && sent > 0 ? PATIENCE_AFTER_PROGRESS_MS : PATIENCE_MS;
      if (fruitlessPasses >= FRUITLESS_PASSES || performance.now() + delay - progressAt > patience) return totals;
      if (retryAfterMs !== null) progress.show(`Waiting ${Math.ceil(delay / 1000)} s, as the server asks`);
      await sleep(delay);
    }
  } finally {
    await reading;
    clearInterval(admitting);
    progress.clear();
    connection.close();
  }
}
