// The optional headers of an event. An unreadable one is left out, and never costs the event.
import type { Sender } from "../../../schema/api/status.ts";
import { MINUTE, parseIsoTime, SECOND } from "../../../schema/time.ts";

/** A sender's clock that is no further off than this is taken to be right, since a request takes time too. */
const TRUSTED_CLOCK_MS = MINUTE;

/** Turns a time by the sender's clock into one by the server's, never in the future. Null means unknown, and so now. */
export type Clock = (time: number | null) => number;

/** `sentAt` is the sender's clock as it sent, and `now` the server's as the request began to arrive. */
export function readClock(sentAt: string | undefined, now: number): Clock {
  const offset = clockOffset(sentAt, now);
  return (time) => (time !== null && time + offset >= 0 ? Math.min(time + offset, now) : now);
}

/**
 * What to add to the sender's times, or 0 if its clock is about right. It is rounded to seconds, so that requests which
 * took different times to arrive get the same offset and keep their order.
 */
export function clockOffset(sentAt: string | undefined, now: number): number {
  const difference = now - (readTime(sentAt) ?? now);
  return Math.abs(difference) > TRUSTED_CLOCK_MS ? Math.round(difference / SECOND) * SECOND : 0;
}

export function readTime(header: string | undefined): number | null {
  return header?.includes(":") ? parseIsoTime(header) : null;
}

/**
 * A user's or a machine's name. One beyond ASCII may come percent-encoded, since many clients cannot send it otherwise.
 */
export function readName(header: string | undefined): string | null {
  try {
    return decodeURIComponent(header ?? "").trim() || null;
  } catch {
    return header ?? null;
  }
}

/** `id=…; machine=…; version=…; backlog=N`, and `; batch=N` with several events. */
export function readSender(
  header: string | undefined,
): (Pick<Sender, "id" | "machine" | "version" | "backlog"> & { batch: number }) | null {
  const read = (name: string): string | null =>
    new RegExp(`(?:^|;)\\s?${name}=([^;]{1,100})`, "i").exec(header ?? "")?.[1]?.trim() || null;
  const id = header && read("id");
  if (!id) return null;
  const count = (name: string): number | null => (/^\d{1,15}$/.test(read(name) ?? "") ? Number(read(name)) : null);
  return {
    id,
    machine: readName(read("machine") ?? undefined),
    version: read("version"),
    backlog: count("backlog"),
    batch: count("batch") ?? 1,
  };
}

export function prefersMinimal(header: string | undefined): boolean {
  return /\breturn\s?=\s?"?minimal\b/i.test(header ?? "");
}
