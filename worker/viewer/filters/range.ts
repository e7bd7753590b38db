// A period in the URL, such as 7d or last-month, as days of the browser's own calendar. The server reads them in `tz`.
import { addDays } from "../../../schema/time.ts";
import type { Params } from "../route.ts";

export type Range = { since?: string | undefined; until?: string | undefined };

/** As YYYY-MM-DD, which is how Swedish writes it. */
export function localToday(): string {
  return new Date().toLocaleDateString("sv");
}

/** `7d` is today and the six days before it. A week begins on Monday. */
export function rangeOf({ since, until }: Params, today = localToday()): Range {
  const monday = addDays(today, -((new Date(today).getUTCDay() + 6) % 7));
  const monthBefore = addDays(today, -Number(today.slice(8)));
  switch (since) {
    case "all":
      return { until };
    case "today":
      return { since: today, until: today };
    case "yesterday":
      return { since: addDays(today, -1), until: addDays(today, -1) };
    case "last-week":
      return { since: addDays(monday, -7), until: addDays(monday, -1) };
    case "this-month":
      return { since: addDays(monthBefore, 1), until: today };
    case "last-month":
      return { since: `${monthBefore.slice(0, 8)}01`, until: monthBefore };
    default: {
      const days = /^([1-9]\d{0,3})d$/.exec(since ?? "")?.[1];
      return { since: days ? addDays(today, 1 - Number(days)) : since, until };
    }
  }
}

export function isReversed({ since = "", until = "" }: Range): boolean {
  return /^\d{4}-/.test(since) && /^\d{4}-/.test(until) && since.slice(0, 10) > until.slice(0, 10);
}
