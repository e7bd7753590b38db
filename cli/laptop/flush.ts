import { setTimeout as sleep } from "node:timers/promises";
import { DetailsReader } from "../../hook/details/reader.ts";
import { Connection } from "../../hook/send/connection.ts";
import { runPass } from "../../hook/send/pass.ts";
import type { Failure } from "../../hook/send/verdict.ts";
import { spoolFor } from "../../hook/spool/layout.ts";
import { Queue } from "../../hook/spool/queue.ts";
import { readNotBefore } from "../../hook/spool/record.ts";
import { requeueRefused, tallyRefusals } from "../../hook/spool/refusals.ts";
import { type Config, requireConfig } from "../../hook/system/config.ts";
import type { Home } from "../../hook/system/home.ts";
import { counted } from "../../hook/system/wording.ts";
import { Progress } from "../common/progress.ts";
import { withSpoolHeld } from "./take-over.ts";

/** Without progress, it gives up after this many passes or this much time. */
const FRUITLESS_PASSES = 4;
const PATIENCE_MS = 8000;
/** A backlog that meets the rate limit is getting through, so the limit's minute is waited out. */
const PATIENCE_AFTER_PROGRESS_MS = 65_000;

type Totals = { sent: number; refused: number; waiting: number; failure: Failure | null };

export async function flush(home: Home, options: { refused?: boolean }): Promise<void> {
  requireConfig(home);
  const { sent, refused, waiting, failure, spool } = await withSpoolHeld(home, async () => {
    const config = requireConfig(home);
    const queue = await Queue.open(spoolFor(home, config.url), config.exclude);
    if (options.refused) requeueRefused(queue.spool);
    return { ...(await drain(home, queue, config)), spool: queue.spool };
  });
  if (sent > 0 || !failure) console.log(`Sent ${counted(sent, "event")}.${failure ? "" : " Nothing is waiting."}`);
  for (const { count, code, detail } of tallyRefusals(spool)) {
    console.log(`${counted(count, "refused event")} set aside (${code}): ${detail}`);
  }
  if (failure) throw new Error(`${counted(waiting, "event")} could not be sent, and will be kept. ${failure.cause}`);
  if (options.refused && refused > 0)
    throw new Error(`${counted(refused, "event")} refused again: see ${spool.refused}.`);
}

async function drain(home: Home, queue: Queue, config: Config): Promise<Totals> {
  const reader = new DetailsReader(home, config);
  const readDetails = (): Promise<void> => {
    queue.hasNewPending = false;
    return reader.settle(({ queuedBytes }) => queue.noteQueued(queuedBytes));
  };
  queue.admit();
  // Git is read at once, however long the network takes.
  let reading: Promise<void> | null = readDetails();
  // A short Retry-After is waited out. After a long one, the person who asks may know that the fault is fixed.
  const askedMs = readNotBefore(queue.spool) - Date.now();
  if (askedMs > 0 && askedMs <= PATIENCE_MS) await sleep(askedMs);
  const connection = new Connection(config);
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
      const batch = queue.nextBatch();
      if (batch.length === 0 && queue.admit() > 0) continue;
      if (batch.length === 0 && (reading || queue.hasNewPending)) {
        await (reading ?? readDetails());
        reading = null;
        continue;
      }
      const pass = await runPass({ queue, connection, shouldStop: () => false }, batch, onSent);
      refused += pass.refused;
      const totals = { sent, refused, waiting: queue.backlog, failure: pass.failure };
      if (batch.length === 0) return totals;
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
