import { MINUTE } from "../../schema/time.ts";

export type RateWindow = { count: number; endsAt: number };

/** Counts requests in one-minute windows, each begun by its first request. */
export class RateCounter {
  readonly #windows = new Map<string, RateWindow>();

  add(key: string, count: number, now: number): RateWindow {
    const open = this.#windows.get(key);
    const window = open && now < open.endsAt ? open : { count: 0, endsAt: now + MINUTE };
    window.count += count;
    this.#windows.set(key, window);
    return window;
  }
}
