import { toExchange } from "../core/merge/exchange.ts";
import { isPaired, type Turn } from "../core/merge/turn.ts";
import { digest } from "../core/text/digest.ts";
import { DAY, SECOND } from "../core/text/time.ts";
import { configurationOf, type Env } from "../env.ts";
import { reportForwarding } from "../health/reports.ts";
import { backoffMs, LONGEST_BACKOFF } from "../timing.ts";
import { POST_DEADLINE, post } from "./post.ts";
import type { OutgoingRequest, Target } from "./target.ts";
import { TARGETS } from "./targets.ts";

type Retry = { failures: number; first_at: number; next_at: number };

/** `sent` is the digest of the exchange that this target last took, or was given up on. */
type Lane = { sent: string | null; retry: Retry | null };

/** This is stored: add to it, but never change or remove a field. */
export type Outbox = {
  /** The digest of the exchange if it was already complete when the object opened, and so has settled before. */
  found_complete: string | null;
  targets: Record<string, Lane>;
};

const FIRST_RETRY = 3 * SECOND;
const PATIENCE = 3 * DAY;

export function digestOfComplete(turn: Turn): string | null {
  return isPaired(turn) ? digest(JSON.stringify(toExchange(turn))) : null;
}

/**
 * Starts what is due for a settled turn, and returns when to look again, or null once every target is done.
 * It waits for no target, so none can delay another or the store. `onResult` is called as each attempt ends.
 */
export function startDeliveries(
  env: Env,
  held: { turn: Turn; outbox: Outbox },
  onResult: () => Promise<void>,
): number | null {
  const { turn, outbox } = held;
  const wakeTimes = TARGETS.flatMap((target) => {
    const lane = outbox.targets[target.name] ?? { sent: outbox.found_complete, retry: null };
    const buildRequest = target.configure(configurationOf(env).settings);
    if (!buildRequest && lane.retry) {
      lane.retry = null;
      void reportForwarding(env, { target: target.name, error: "the target was unset", isAbandoned: true });
    }
    const current = buildRequest && digestOfComplete(turn);
    if (!buildRequest || !current || current === lane.sent || (lane.sent !== null && !target.takesUpdates)) return [];

    const now = Date.now();
    outbox.targets[target.name] = lane;
    lane.retry ??= { failures: 0, first_at: now, next_at: now };
    if (lane.retry.next_at <= now) {
      // If the object dies during the attempt, its alarm makes the next one.
      lane.retry.next_at = now + POST_DEADLINE + FIRST_RETRY;
      const request = buildRequest({ exchange: toExchange(turn), digest: current, isUpdate: lane.sent !== null });
      void attempt({ env, target, lane, retry: lane.retry, request, current, onResult });
    }
    return [lane.retry.next_at];
  });
  return wakeTimes.length > 0 ? Math.min(...wakeTimes) : null;
}

type Attempt = {
  env: Env;
  target: Target;
  lane: Lane;
  retry: Retry;
  request: OutgoingRequest;
  current: string;
  onResult: () => Promise<void>;
};

async function attempt({ env, target, lane, retry, request, current, onResult }: Attempt): Promise<void> {
  const result = await post(target, request);
  const isAbandoned = result.error !== null && (result.isPermanent || Date.now() >= retry.first_at + PATIENCE);
  if (result.error === null || isAbandoned) Object.assign(lane, { sent: current, retry: null });
  else {
    retry.failures++;
    retry.next_at =
      Date.now() + Math.max(backoffMs(retry.failures, FIRST_RETRY), Math.min(result.retryAfterMs, LONGEST_BACKOFF));
  }
  await onResult();
  await reportForwarding(env, { target: target.name, error: result.error, isAbandoned });
}
