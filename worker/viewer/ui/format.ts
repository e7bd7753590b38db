// Numbers and times as people read them, in the browser's own locale and time zone.

import { type Cost, describeSource } from "../../../schema/cost.ts";

const WHOLE = new Intl.NumberFormat(undefined, { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "long" });
/** For days that are already those of a calendar, such as 2026-03-01. */
const CALENDAR_DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeZone: "UTC" });
const CALENDAR_MONTH = new Intl.DateTimeFormat(undefined, { year: "numeric", month: "long", timeZone: "UTC" });
const RELATIVE = new Intl.RelativeTimeFormat("en");

export function whole(count: number): string {
  return WHOLE.format(count);
}

export function compact(count: number): string {
  return COMPACT.format(count);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${whole(count)} ${count === 1 ? noun : plural}`;
}

export function tokens(input: number | null, output: number | null): string {
  const known = (count: number | null): string => (count === null ? "unknown" : compact(count));
  return `${known(input)} in · ${known(output)} out`;
}

export function costTitle({ cost_source }: Cost): string {
  return describeSource(cost_source).replace(/^./, (letter) => letter.toUpperCase());
}

/** What follows a cost that is not all at list prices. */
export function costMark({ cost_source }: Cost): string {
  return { list: "", agent: " (agent's figure)", mixed: " (partly agent's figure)" }[cost_source ?? "list"];
}

/** A cost too small for its digits never shows as nothing. */
export function dollars(cost: number, digits = 2): string {
  const least = 10 ** -digits;
  if (cost > 0 && cost < least / 2) return `<${dollars(least, digits)}`;
  return `$${cost.toLocaleString(undefined, { minimumFractionDigits: digits, maximumFractionDigits: digits })}`;
}

/** In powers of ten, as Cloudflare states its limits. */
export function bytes(count: number): string {
  const power = Math.min(3, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${Number((count / 1000 ** power).toFixed(1))} ${["B", "kB", "MB", "GB"][power]}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds} s`;
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return hours > 0 ? `${hours} h ${minutes} min` : `${minutes} min ${seconds % 60} s`;
}

/** A code such as `promise_made` as words. */
export function words(code: string): string {
  return code.replaceAll("_", " ");
}

export function dayName(time: string): string {
  const yesterday = new Date();
  yesterday.setDate(yesterday.getDate() - 1);
  const day = DATE.format(new Date(time));
  if (day === DATE.format(new Date())) return "Today";
  return day === DATE.format(yesterday) ? "Yesterday" : day;
}

export function dateRange(first: string, last: string): string {
  return CALENDAR_DATE.formatRange(new Date(first), new Date(last));
}

export function monthName(month: string): string {
  return CALENDAR_MONTH.format(new Date(month));
}

function ago(time: Date): string {
  const minutes = Math.floor((Date.now() - time.getTime()) / 60_000);
  if (minutes < 1) return "just now";
  if (minutes < 60) return RELATIVE.format(-minutes, "minute");
  const hours = Math.floor(minutes / 60);
  return hours < 48 ? RELATIVE.format(-hours, "hour") : RELATIVE.format(-Math.floor(hours / 24), "day");
}

export const TIME_FORMATS = { clock: CLOCK.format, date: DATE.format, moment: MOMENT.format, exact: EXACT.format, ago };
