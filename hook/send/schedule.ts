import type { PassResult } from "./pass.ts";

const FIRST_DELAY_MS = 500;
const GROWTH = 1.6;
/** 200 laptops with a revoked token must not spend the server's daily quota. */
const LONGEST_DELAY_MS = 10 * 60_000;
/** During an outage, new events bring the next try forward, but to no sooner than this after the last. */
const SHORTEST_GAP_MS = 2000;

/** When the sender tries which events. Give it times from `performance.now`, which is never set back. */
export class Schedule {
  #failedPasses = 0;
  #isOutage = false;
  #retryAt = 0;
  #earliestAt = 0;
  #notBefore: number;

  /** `notBefore` is a `Retry-After` that an earlier sender was given. */
  constructor(notBefore: number) {
    this.#notBefore = notBefore;
  }

  /** `untried` leaves out the events that have failed, which wait for their own retry. */
  due(now: number): "all" | "untried" | null {
    if (now < this.#notBefore) return null;
    if (now >= this.#retryAt) return "all";
    return this.#isOutage ? null : "untried";
  }

  noteArrival(): void {
    if (this.#isOutage) this.#retryAt = Math.min(this.#retryAt, this.#earliestAt);
  }

  /** `jitter` lies between 0 and 1. */
  noteResult({ failure, isOutage, sent }: PassResult, now: number, jitter: number): void {
    if (this.#isOutage && sent > 0) this.#failedPasses = 0;
    this.#isOutage = isOutage;
    if (!failure) return;
    const delay = Math.min(FIRST_DELAY_MS * GROWTH ** this.#failedPasses++, LONGEST_DELAY_MS);
    this.#retryAt = now + delay * (0.5 + jitter / 2);
    this.#earliestAt = now + SHORTEST_GAP_MS;
    this.#notBefore = now + (failure.retryAfterMs ?? 0) * (1 + jitter / 10);
  }

  noteEmptyQueue(): void {
    this.#failedPasses = 0;
    this.#retryAt = 0;
  }

  /** When `due` next changes by itself. */
  get nextAt(): number {
    return Math.max(this.#notBefore, this.#retryAt);
  }
}
