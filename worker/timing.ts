import { backoffMs } from "./core/backoff.ts";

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

/** Calls a Durable Object, again on a new stub if the platform says that may help. `call` must be safe to repeat. */
export async function callObject<Result>(call: () => Promise<Result>): Promise<Result> {
  for (let failures = 1; ; failures++) {
    try {
      return await call();
    } catch (error) {
      const { retryable, overloaded } = Object(error);
      if (!retryable || overloaded || failures === 3) throw error;
      await scheduler.wait(backoffMs(failures, 50, Math.random()));
    }
  }
}
