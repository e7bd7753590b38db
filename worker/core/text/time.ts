import * as z from "zod";

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** A space before the zone is a `+` that a query string turned into one. */
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)?(?:Z|([-+ ])(\d\d):?(\d\d)?)?)?$/i;
const calendarDate = z.iso.date();

/** An ISO 8601 date or time, in UTC unless it says otherwise. `Date.parse` alone would guess at `03/04/2026`. */
export function parseIsoTime(text: string): number | null {
  const [, date, clock = "00:00", seconds = ":00", sign, hours = "00", minutes = "00"] =
    ISO_TIME.exec(text.trim()) ?? [];
  if (!calendarDate.safeParse(date).success) return null;
  const time = Date.parse(`${date}T${clock}${seconds.replace(",", ".")}${sign === "-" ? "-" : "+"}${hours}:${minutes}`);
  return Number.isNaN(time) ? null : time;
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}
