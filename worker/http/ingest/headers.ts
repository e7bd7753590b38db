// The optional headers of an event. An unreadable one is left out, and never costs the event.
import type { Sender } from "../../../schema/api/status.ts";
import { parseIsoTime } from "../../core/text/time.ts";

export function readCaptureTime(header: string | undefined, now: number): number {
  const time = header?.includes(":") ? parseIsoTime(header) : null;
  return time !== null && time >= 0 && time <= now ? time : now;
}

/** A name beyond ASCII may come percent-encoded, since many clients cannot put it in a header otherwise. */
export function readUser(header: string | undefined): string | null {
  try {
    return decodeURIComponent(header ?? "").trim() || null;
  } catch {
    return header ?? null;
  }
}

/** `id=…; version=…; backlog=N` */
export function readSender(header: string | undefined): Pick<Sender, "id" | "version" | "backlog"> | null {
  const read = (name: string): string | null =>
    new RegExp(`(?:^|;)\\s?${name}=([^;]{1,100})`, "i").exec(header ?? "")?.[1]?.trim() || null;
  const id = header && read("id");
  if (!id) return null;
  const backlog = read("backlog") ?? "";
  return { id, version: read("version"), backlog: /^\d{1,15}$/.test(backlog) ? Number(backlog) : null };
}

export function prefersMinimal(header: string | undefined): boolean {
  return /\breturn\s?=\s?"?minimal\b/i.test(header ?? "");
}
