import { LIMITS } from "../../schema/limits.ts";
import type { Entry } from "../spool/entry.ts";
import { isDetails } from "../spool/pending.ts";
import type { Queue } from "../spool/queue.ts";
import { recordDrop, recordFailure } from "../spool/record.ts";
import { errorMessage } from "../system/disk/files.ts";
import type { Connection } from "./connection.ts";
import type { Failure, Verdict } from "./verdict.ts";

/** After this many in a row, the fault is hardly the events'. */
const FAILURES_OF_AN_OUTAGE = 10;
/** A long backlog is bound by round trips, so it goes several events at a time. */
const LONG_BACKLOG = 200;
const LANES = 4;

export type PassResult = {
  sent: number;
  refused: number;
  failure: Failure | null;
  /** The pass ended early, since nothing gets through. */
  isOutage: boolean;
};

export type Sending = { queue: Queue; connection: Connection; shouldStop: () => boolean };

/** Tries each event of a batch once. */
export async function runPass(sending: Sending, batch: readonly Entry[], onSent = (): void => {}): Promise<PassResult> {
  const { queue, connection, shouldStop } = sending;
  const result: PassResult = { sent: 0, refused: 0, failure: null, isOutage: false };
  const remaining = batch.values();
  let failuresInARow = 0;

  async function fail(entry: Entry, failure: Failure): Promise<void> {
    if (!result.isOutage) result.failure = failure;
    if (!failure.isGeneral) queue.sendToBack(entry);
    const isPlain = failure.isGeneral || failure.retryAfterMs !== null || ++failuresInARow >= FAILURES_OF_AN_OUTAGE;
    // One event can fail alone, as when a firewall dislikes its text. A harmless request tells which it is.
    if (isPlain || (queue.waiting > 1 && !shouldStop() && "kind" in (await connection.identify()))) {
      result.isOutage = true;
    }
  }

  async function lane(isWanted: () => boolean): Promise<void> {
    while (isWanted() && !result.isOutage && !shouldStop()) {
      const entry = remaining.next().value;
      // Events that keep failing can each take a timeout, so they make way for new ones. So do details.
      if (!entry || (entry.failures > 0 && result.failure && queue.hasNewcomers)) return;
      if (isDetails(entry) && queue.hasNewcomers) return;
      const verdict = await deliver(sending, entry);
      if (verdict?.kind === "failed") await fail(entry, verdict);
      else failuresInARow = 0;
      if (verdict?.kind === "refused") {
        queue.setAside(entry, verdict);
        result.refused++;
      } else if (verdict?.kind === "acknowledged") {
        if (verdict.isExpired) recordDrop(queue.spool, "expired");
        queue.remove(entry);
        result.sent++;
        onSent();
      }
    }
  }

  await lane(() => result.sent === 0);
  const extraLanes = Array.from({ length: LANES - 1 }, () => lane(() => queue.waiting > LONG_BACKLOG));
  await Promise.all([lane(() => true), ...extraLanes]);
  if (!shouldStop()) leaveRecord(queue, result);
  return result;
}

/** Null when the event is not to be sent. */
async function deliver({ queue, connection }: Sending, entry: Entry): Promise<Verdict | null> {
  let bytes: Buffer | null;
  try {
    bytes = queue.read(entry);
  } catch (error) {
    return { kind: "refused", code: "unreadable", detail: errorMessage(error) };
  }
  if (!bytes) return null;
  const verdict = await connection.post({ ...entry, bytes, backlog: Math.max(0, queue.backlog - 1) });
  if (verdict.kind === "refused" && bytes.length === 0) {
    return { ...verdict, detail: "The event is empty: the disk was full, or the agent gave its hook no input." };
  }
  // A server that refuses a body for its size may hang up before its answer can be read.
  const isHopeless = bytes.length > LIMITS.bodyBytes && verdict.kind === "failed" && !verdict.isGeneral;
  if (!isHopeless) return verdict;
  return { kind: "refused", code: "too_large", detail: `The event is larger than ${LIMITS.bodyBytes / 2 ** 20} MiB.` };
}

function leaveRecord(queue: Queue, { sent, failure }: PassResult): void {
  if (failure) {
    const notBefore = failure.retryAfterMs === null ? null : new Date(Date.now() + failure.retryAfterMs).toISOString();
    recordFailure(queue.spool, { cause: failure.cause, at: new Date().toISOString(), not_before: notBefore });
  } else if (queue.waiting === 0 || sent > LONG_BACKLOG) recordFailure(queue.spool, null);
}
