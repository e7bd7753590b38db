// Which targets a settled exchange must still go to, and when each is tried next.

import { DAY, SECOND } from "../../../schema/time.ts";
import { backoffMs, LONGEST_BACKOFF_MS } from "../backoff.ts";
import { toExchange } from "../merge/exchange.ts";
import { isPaired, type Turn } from "../merge/turn.ts";
import { digest } from "../text/digest.ts";

export const DELIVERY_DEADLINE_MS = 15 * SECOND;
const FIRST_RETRY_MS = 3 * SECOND;
const RETRYING_MS = 3 * DAY;

type Retry = { failures: number; first_at: number; next_at: number };

/** `sent` is the digest of the exchange that this target last took, or was given up on. */
type TargetState = { sent: string | null; retry: Retry | null };

/** This is stored: add to it, but never change or remove a field. */
export type Outbox = {
  /** The digest of the exchange if it was already complete when the object opened, and so has settled before. */
  found_complete: string | null;
  targets: Record<string, TargetState>;
};

/** A target that the settings name. */
export type ActiveTarget = { name: string; takesUpdates: boolean };

export type Delivery = {
  target: string;
  turn: Turn;
  /** Of the exchange, so the same on every retry of the same content. */
  digest: string;
  isUpdate: boolean;
};

/** `error` names neither the URL nor the reply, which can hold credentials or echo the text. */
export type DeliveryResult = { error: null } | { error: string; isPermanent: boolean; retryAfterMs: number };

export type DeliveryReport = { target: string; error: string | null; isAbandoned: boolean };

export function digestOfComplete(turn: Turn): string | null {
  if (!isPaired(turn)) return null;
  // Digests are stored, so a turn of release 0.2.0 must keep its own, or it would be delivered again.
  const { usage_by_model: _parts, cost_source: _source, ...exchange } = toExchange(turn);
  return digest(JSON.stringify({ ...exchange, usage_by_model: turn.reading?.usage_by_model }));
}

/** Starts the deliveries that are due, and gives up on those whose target is no longer set. */
export function startDeliveries(
  outbox: Outbox,
  turn: Turn,
  { targets: active, now }: { targets: readonly ActiveTarget[]; now: number },
): { outbox: Outbox; deliveries: Delivery[]; reports: DeliveryReport[] } {
  const targets = { ...outbox.targets };
  const deliveries: Delivery[] = [];
  const reports: DeliveryReport[] = [];
  for (const [target, { sent, retry }] of Object.entries(targets)) {
    targets[target] = { sent, retry: null };
    if (retry && !active.some(({ name }) => name === target)) {
      reports.push({ target, error: "the target was unset", isAbandoned: true });
    }
  }
  const current = active.length > 0 ? digestOfComplete(turn) : null;
  for (const { name, takesUpdates } of active) {
    const { sent, retry: earlier } = outbox.targets[name] ?? { sent: outbox.found_complete, retry: null };
    if (current === null || current === sent || (sent !== null && !takesUpdates)) continue;
    const retry = earlier ?? { failures: 0, first_at: now, next_at: now };
    const isDue = retry.next_at <= now;
    if (isDue) deliveries.push({ target: name, turn, digest: current, isUpdate: sent !== null });
    // If the object dies during the attempt, its alarm makes the next one.
    targets[name] = { sent, retry: isDue ? { ...retry, next_at: now + DELIVERY_DEADLINE_MS + FIRST_RETRY_MS } : retry };
  }
  return { outbox: { ...outbox, targets }, deliveries, reports };
}

export function endDelivery(
  outbox: Outbox,
  { target, digest: delivered }: Pick<Delivery, "target" | "digest">,
  result: DeliveryResult,
  { now, random }: { now: number; random: number },
): { outbox: Outbox; report: DeliveryReport } {
  const { sent = null, retry = null } = outbox.targets[target] ?? {};
  const ended = (state: TargetState, isAbandoned: boolean): ReturnType<typeof endDelivery> => ({
    outbox: { ...outbox, targets: { ...outbox.targets, [target]: state } },
    report: { target, error: result.error, isAbandoned },
  });
  if (result.error === null) return ended({ sent: delivered, retry: null }, false);
  if (!retry) return { outbox, report: { target, error: result.error, isAbandoned: false } };
  if (result.isPermanent || now >= retry.first_at + RETRYING_MS) return ended({ sent: delivered, retry: null }, true);
  const failures = retry.failures + 1;
  const waitMs = Math.max(
    backoffMs(failures, FIRST_RETRY_MS, random),
    Math.min(result.retryAfterMs, LONGEST_BACKOFF_MS),
  );
  return ended({ sent, retry: { ...retry, failures, next_at: now + waitMs } }, false);
}

/** When a delivery is next due, or null once every target is done. */
export function nextDeliveryAt({ targets }: Outbox): number | null {
  const times = Object.values(targets).flatMap(({ retry }) => retry?.next_at ?? []);
  return times.length > 0 ? Math.min(...times) : null;
}

/** `nextAt` is null once there will be no other attempt. */
export type RetryChange = { target: string; nextAt: number | null };

/** The targets whose delivery has failed once more, or has stopped waiting for whatever reason. */
export function retryChanges(before: Outbox, after: Outbox | null): RetryChange[] {
  return Object.entries(before.targets).flatMap(([target, { retry: earlier }]) => {
    const retry = after?.targets[target]?.retry;
    if ((retry?.failures ?? 0) === (earlier?.failures ?? 0)) return [];
    return { target, nextAt: retry?.failures ? retry.next_at : null };
  });
}
