import { LIMITS } from "../../schema/limits.ts";
import type { Entry } from "../spool/entry.ts";
import { isDetails } from "../spool/event-kinds.ts";
import type { Queue } from "../spool/queue.ts";
import { recordDrop, recordFailure } from "../spool/record.ts";
import { errorMessage } from "../system/disk/files.ts";
import { Batch, type Posting } from "./batch.ts";
import type { Connection } from "./connection.ts";
import type { Failure, Verdict } from "./verdict.ts";

/** After this many failed requests in a row, the server is taken to be down. */
const FAILURES_OF_AN_OUTAGE = 10;
/** A pass that sends more events than this clears the recorded failure, even if more still wait. */
const SENT_AFTER_AN_OUTAGE = 200;

export type PassResult = {
  sent: number;
  refused: number;
  failure: Failure | null;
  /** The pass ended early, since nothing gets through. */
  isOutage: boolean;
};

export type Sending = { queue: Queue; connection: Connection; shouldStop: () => boolean };

type ReadEvent = Entry & Posting;

/** Tries each of the entries once, in as few requests as will get through. */
export async function runPass(
  sending: Sending,
  entries: readonly Entry[],
  onSent = (): void => {},
): Promise<PassResult> {
  const { queue, connection, shouldStop } = sending;
  const { batchLimit } = connection;
  const result: PassResult = { sent: 0, refused: 0, failure: null, isOutage: false };
  const remaining = [...entries];
  let failuresInARow = 0;

  /**
   * Whether to end the pass so that new events go first. An event that keeps failing can cost a timeout, and details
   * are less urgent.
   */
  const mustYield = (entry: Entry): boolean =>
    queue.hasNewcomers && (isDetails(entry) || (entry.failures > 0 && (result.failure !== null || failuresInARow > 0)));

  /** Events that have failed are kept apart from untried ones, which they could take down with them. */
  function takeBatch(haveFailed: boolean): Batch<ReadEvent> {
    const batch = new Batch<ReadEvent>();
    for (let entry = remaining[0]; entry && batch.events.length < batchLimit.events; entry = remaining[0]) {
      if (entry.failures > 0 !== haveFailed) break;
      try {
        const bytes = queue.read(entry);
        if (bytes && !batch.add({ ...entry, bytes })) break;
      } catch (error) {
        settle(entry, { kind: "refused", code: "unreadable", detail: errorMessage(error) });
      }
      remaining.shift();
    }
    return batch;
  }

  function settle(entry: Entry, verdict: Verdict): void {
    if (verdict.kind === "failed") {
      result.failure = verdict;
      if (!verdict.isGeneral) queue.sendToBack(entry);
    } else if (verdict.kind === "refused") {
      queue.setAside(entry, verdict);
      result.refused++;
    } else {
      if (verdict.isExpired) recordDrop(queue.spool, "expired");
      queue.remove(entry);
      result.sent++;
      onSent();
    }
  }

  /**
   * Tells an outage from the failure of one request, as when a firewall blocks an event's text, by trying /v1/whoami.
   */
  async function isOutage({ isGeneral, retryAfterMs }: Failure): Promise<boolean> {
    if (isGeneral || retryAfterMs !== null || ++failuresInARow >= FAILURES_OF_AN_OUTAGE) return true;
    return queue.waiting > 1 && !shouldStop() && "kind" in (await connection.identify());
  }

  for (let next = remaining[0]; next && !mustYield(next) && !result.isOutage && !shouldStop(); next = remaining[0]) {
    const batch = takeBatch(next.failures > 0);
    const { events } = batch;
    const [first] = events;
    if (!first) continue;
    const backlog = Math.max(0, queue.backlog - events.length);
    const verdicts =
      events.length === 1
        ? [await connection.post(first, backlog)]
        : await connection.postBatch(batch.body, events.length, backlog);

    if (!Array.isArray(verdicts)) {
      // The batch failed as a whole, so no event's count of failures rises. Retry in smaller batches. In an outage the
      // size is not the cause, and stays, unless a Retry-After suggests that the server is overloaded.
      if (verdicts.kind === "failed" && (await isOutage(verdicts))) {
        Object.assign(result, { failure: verdicts, isOutage: true });
        if (verdicts.isGeneral || verdicts.retryAfterMs === null) break;
      }
      batchLimit.noteFailure(events.length);
      remaining.unshift(...events.map(({ bytes: _, ...entry }) => entry));
      continue;
    }
    const judged = events.map((event, index) => ({
      event,
      verdict: explained(verdicts[index] as Verdict, event.bytes),
    }));
    for (const { event, verdict } of judged) settle(event, verdict);
    const failure = judged.map(({ verdict }) => verdict).find((verdict) => verdict.kind === "failed");
    if (failure) result.isOutage = await isOutage(failure);
    else {
      failuresInARow = 0;
      batchLimit.noteSuccess();
    }
  }
  if (!shouldStop()) recordOutcome(queue, result);
  return result;
}

/** Adds what only the laptop knows of an event that was not taken. */
function explained(verdict: Verdict, bytes: Buffer): Verdict {
  if (verdict.kind === "refused" && bytes.length === 0) {
    return { ...verdict, detail: "The event is empty: the disk was full, or the agent gave its hook no input." };
  }
  // A server that refuses a body for its size may hang up before its answer can be read.
  const isHopeless = bytes.length > LIMITS.bodyBytes && verdict.kind === "failed" && !verdict.isGeneral;
  if (!isHopeless) return verdict;
  return { kind: "refused", code: "too_large", detail: `The event is larger than ${LIMITS.bodyBytes / 2 ** 20} MiB.` };
}

function recordOutcome(queue: Queue, { sent, failure }: PassResult): void {
  if (failure) {
    const notBefore = failure.retryAfterMs === null ? null : new Date(Date.now() + failure.retryAfterMs).toISOString();
    recordFailure(queue.spool, { cause: failure.cause, at: new Date().toISOString(), not_before: notBefore });
  } else if (queue.waiting === 0 || sent > SENT_AFTER_AN_OUTAGE) recordFailure(queue.spool, null);
}
