// The chart's bars. Days here are those of the reader's calendar, as the server's totals name them.

import type { Totals } from "../../../schema/api/totals.ts";
import { addDays, DAY } from "../../../schema/time.ts";
import type { Range } from "../filters/range.ts";
import { type Figure, figureOf, type Measure } from "./measures.ts";

/** One bar: a day, or over a long range some weeks. */
export type Bucket = { since: string; until: string } & Figure;

const MAX_BARS = 92;

/** The API leaves out empty days. A chart of time must show them. */
export function bucketsOf(groups: Totals["groups"], measure: Measure, range: Range, today: string): Bucket[] {
  const numberOf = (day: string | null | undefined): number | undefined =>
    /^\d{4}-/.test(day ?? "") ? Date.parse(day?.slice(0, 10) ?? "") / DAY || undefined : undefined;
  const latest = Math.max(numberOf(today) ?? 0, numberOf(groups.at(-1)?.key) ?? 0);
  const last = Math.min(numberOf(range.until) ?? latest, latest);
  const first = Math.min(numberOf(range.since) ?? numberOf(groups[0]?.key) ?? last, last);
  const days = last - first + 1;
  const width = days <= MAX_BARS ? 1 : 7 * Math.ceil(days / 7 / MAX_BARS);
  // Counted back from the end, so that only the oldest bar can be a partial one.
  const inBar = Map.groupBy(groups, ({ key }) => Math.floor((last - (numberOf(key) ?? last)) / width));
  const buckets = Array.from({ length: Math.ceil(days / width) }, (_, back) => ({
    since: addDays("1970-01-01", Math.max(first, last - (back + 1) * width + 1)),
    until: addDays("1970-01-01", last - back * width),
    ...figureOf(inBar.get(back) ?? [], measure),
  }));
  return buckets.reverse();
}

/** The days of a day or a month, such as 2026-03, that lie within a range. */
export function daysOf(key: string, { since = "", until }: Range): Range {
  const isMonth = key.length === "YYYY-MM".length;
  const first = isMonth ? `${key}-01` : key;
  const last = isMonth ? addDays(`${addDays(first, 31).slice(0, 8)}01`, -1) : key;
  const isDate = (bound = ""): boolean => /^\d{4}-/.test(bound);
  return {
    since: isDate(since) && since > first ? since : first,
    until: until && isDate(until) && until.slice(0, 10) <= last ? until : last,
  };
}

/** The top of the axis: a round number whose half is whole. */
export function axisTop(highest: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest, 1)));
  const steps = unit === 1 ? [2, 4, 6, 8, 10] : [1, 1.2, 1.6, 2, 3, 4, 6, 8, 10];
  return Math.round((steps.find((step) => step * unit >= highest) ?? 10) * unit);
}
