import { HOUR } from "./core/text/time.ts";

export const LONGEST_BACKOFF = 6 * HOUR;

/** Rejects after `ms`. The work itself goes on. */
export async function withDeadline<Result>(work: Promise<Result>, ms: number): Promise<Result> {
  const { promise: expiry, reject } = Promise.withResolvers<never>();
  // A pending timer keeps an object awake, and billed.
  const timer = setTimeout(() => reject(new DOMException(`No answer in ${ms} ms`, "TimeoutError")), ms);
  try {
    return await Promise.race([work, expiry]);
  } finally {
    clearTimeout(timer);
  }
}

/** Doubles with each failure, up to six hours. The jitter keeps objects that failed together from returning together. */
export function backoffMs(failures: number, firstMs: number): number {
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), LONGEST_BACKOFF) * (1 - Math.random() / 4));
}

/** Calls a Durable Object, again on a new stub if the platform says that may help. `call` must be safe to repeat. */
export async function callObject<Result>(call: () => Promise<Result>): Promise<Result> {
  for (let failures = 1; ; failures++) {
    try {
      return await call();
    } catch (error) {
      const { retryable, overloaded } = Object(error);
      if (!retryable || overloaded || failures === 3) throw error;
      await scheduler.wait(backoffMs(failures, 50));
    }
  }
}
