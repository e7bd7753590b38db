// Totals are kept by whole UTC days, which is also the cheapest way to ask for them.
import type { Totals } from "../../../schema/api/totals.ts";
import { utcDay } from "../filters/period.tsx";
import type { Params } from "../route.ts";
import { DAY_MS } from "../ui/format.ts";

export const MEASURES = { exchanges: "Exchanges", input_tokens: "Input tokens", output_tokens: "Output tokens" };
export type Measure = keyof typeof MEASURES;

export type Range = { since?: string | undefined; until?: string | undefined };

/** One bar: a day, or over a long range some weeks. */
export type Bucket = { since: string; until: string; value: number };

const MAX_BARS = 92;

/** `7d` is today and the six days before it. Without a period, 30 days are shown. */
export function rangeOf({ since, until }: Params, now: number): Range {
  if (since === "all") return { until };
  const days = since === undefined && until === undefined ? "30" : /^([1-9]\d{0,3})d$/.exec(since ?? "")?.[1];
  return { since: days ? utcDay(now - (Number(days) - 1) * DAY_MS) : since, until };
}

/** The API leaves out empty days. A chart of time must show them. */
export function bucketsOf(groups: Totals["groups"], measure: Measure, range: Range, now: number): Bucket[] {
  const dayOf = (text: string | null | undefined): number | undefined => {
    const ms = Date.parse(text ?? "");
    return Number.isNaN(ms) ? undefined : Math.floor(ms / DAY_MS);
  };
  const today = Math.max(Math.floor(now / DAY_MS), dayOf(groups.at(-1)?.key) ?? 0);
  const last = Math.min(dayOf(range.until) ?? today, today);
  const first = Math.min(dayOf(range.since) ?? dayOf(groups[0]?.key) ?? last, last);
  const days = last - first + 1;
  const width = days <= MAX_BARS ? 1 : 7 * Math.ceil(days / 7 / MAX_BARS);
  // Counted back from the end, so that only the oldest bar can be a partial one.
  const buckets = Array.from({ length: Math.ceil(days / width) }, (_, back) => ({
    since: utcDay(Math.max(first, last - (back + 1) * width + 1) * DAY_MS),
    until: utcDay((last - back * width) * DAY_MS),
    value: 0,
  }));
  for (const group of groups) {
    const bucket = buckets[Math.floor((last - (dayOf(group.key) ?? last)) / width)];
    if (bucket) bucket.value += group[measure];
  }
  return buckets.reverse();
}

/** The top of the axis: a round number whose half is whole. */
export function axisTop(highest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  const steps = unit === 1 ? [2, 4, 6, 8, 10] : [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10];
  return Math.round((steps.find((step) => step * unit >= highest) ?? 10) * unit);
}
