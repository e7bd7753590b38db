export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const UNITS: Record<string, [name: string, ms: number]> = {
  m: ["minute", MINUTE],
  h: ["hour", HOUR],
  d: ["day", DAY],
  w: ["week", 7 * DAY],
  mo: ["month", 30 * DAY],
  y: ["year", 365 * DAY],
};
const DURATION = /^(\d{1,6})(mo|[mhdwy])$/;

/** A space before the zone is a `+` that a query string turned into one. */
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:[.,]\d+)?)?(?:Z|([-+ ])(\d\d):?(\d\d)?)?)?$/i;

/** An ISO 8601 date or time, in UTC unless it says otherwise. `Date.parse` alone would guess at `03/04/2026`. */
export function parseIsoTime(text: string): number | null {
  const [, date = "", clock = "00:00", seconds = ":00", sign, hours = "00", minutes = "00"] =
    ISO_TIME.exec(text.trim()) ?? [];
  // `Date` takes February 30 for a day in March.
  if (new Date(date).toJSON()?.slice(0, 10) !== date) return null;
  const time = Date.parse(`${date}T${clock}${seconds.replace(",", ".")}${sign === "-" ? "-" : "+"}${hours}:${minutes}`);
  return Number.isNaN(time) ? null : time;
}

/** The milliseconds in "90m", "24h", "30d", "8w", "3mo" or "1y". Null for any other text. */
export function parseDuration(text: string): number | null {
  const [, amount, unit = ""] = DURATION.exec(text.trim()) ?? [];
  return amount ? Number(amount) * (UNITS[unit]?.[1] ?? 0) : null;
}

/** What a command took an age for, since `3m` looks like months: "--since 3m is 3 minutes ago." Null for no age. */
export function explainAge(flag: string, typed: unknown): string | null {
  const [age, amount, unit = ""] = DURATION.exec(String(typed).trim()) ?? [];
  return age ? `--${flag} ${age} is ${amount} ${UNITS[unit]?.[0]}${amount === "1" ? "" : "s"} ago.` : null;
}

export function isoTime(time: number): string {
  return new Date(time).toISOString();
}

/** Days are counted as if in UTC, where none has 23 or 25 hours. */
export function addDays(day: string, count: number): string {
  return isoTime(Date.parse(day) + count * DAY).slice(0, 10);
}

export function localZone(): string {
  const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
  return timeZone && timeZone !== "Etc/Unknown" ? timeZone : "UTC";
}
