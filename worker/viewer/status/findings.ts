// What in the status deserves an operator's attention. The server gives the facts, and these are the thresholds.
import type { Forwarding, Rejection, Sender, Status, UnreadableTranscript } from "../../../schema/api/status.ts";
import { counted, DAY_MS, whole } from "../ui/format.ts";

/** Longer than a weekend. */
const QUIET_DAYS = 3;
/** By then a laptop has been replaced or its owner has left, and it would ask for attention for ever. */
const RETIRED_DAYS = 30;
/** A response and its stop are always spooled together, so a few waiting events are no backlog. */
const BACKLOG_EVENTS = 10;
const FULL_WITHIN_DAYS = 30;
const FULL_SHARE = 0.8;

export type Finding = { tone: "warning" | "danger"; section: string; text: string };

export function isRecent(time: string | null, now: number): boolean {
  return time !== null && now - Date.parse(time) < DAY_MS;
}

export function isQuiet(sender: Sender, now: number): boolean {
  return now - Date.parse(sender.last_event_at) > QUIET_DAYS * DAY_MS;
}

export function isRetired(sender: Sender, now: number): boolean {
  return now - Date.parse(sender.last_event_at) > RETIRED_DAYS * DAY_MS;
}

export function hasBacklog(sender: Sender): boolean {
  return (sender.backlog ?? 0) >= BACKLOG_EVENTS;
}

export function isFilling({ size_bytes, limit_bytes, days_until_full }: NonNullable<Status["store"]>): boolean {
  return size_bytes >= limit_bytes * FULL_SHARE || (days_until_full ?? Infinity) <= FULL_WITHIN_DAYS;
}

function describeFilling({ size_bytes, limit_bytes, days_until_full: days }: NonNullable<Status["store"]>): string {
  const share = `The store is at ${whole((size_bytes / limit_bytes) * 100)}% of the limit that was set`;
  if (size_bytes >= limit_bytes) return `${share}, and still takes events`;
  if (days === null) return share;
  return `${share}, and reaches it in ${days < 1 ? "under a day" : counted(Math.floor(days), "day")}`;
}

export function isFailing({ configured, last_error_at, last_success_at }: Forwarding): boolean {
  return configured && (last_error_at ?? "") > (last_success_at ?? "");
}

export function agentWithVersion({ agent, agent_version }: UnreadableTranscript): string {
  return agent_version ? `${agent} ${agent_version}` : agent;
}

export function findingsOf(status: Status, rejections: Rejection[], now: number): Finding[] {
  const findings: Finding[] = [];
  const { store } = status;
  const senders = status.senders.filter((sender) => !isRetired(sender, now));
  if (!store) {
    findings.push({ tone: "danger", section: "store", text: "The store does not answer" });
  } else if (isFilling(store)) {
    findings.push({ tone: "warning", section: "store", text: describeFilling(store) });
  }
  for (const { target } of status.forwarding.filter(isFailing)) {
    findings.push({ tone: "danger", section: "forwarding", text: `Forwarding to ${target} is failing` });
  }
  const add = (section: string, found: unknown[], noun: string, plural: string, rest: string): void => {
    if (found.length === 0) return;
    const tone = section === "rejections" ? "danger" : "warning";
    findings.push({ tone, section, text: `${counted(found.length, noun, plural)} ${rest}` });
  };
  const refusals = new Set(rejections.filter(({ at }) => isRecent(at, now)).map(({ code }) => code));
  const hasExpired = refusals.delete("expired");
  const unreadable = status.unreadable_transcripts.filter(({ last_at }) => isRecent(last_at, now));
  const quiet = senders.filter((sender) => isQuiet(sender, now));
  const names = status.ignored_events.filter(({ first_at }) => isRecent(first_at, now));
  const fields = status.extra_fields.filter(({ first_at }) => isRecent(first_at, now));
  add("rejections", [...refusals], "kind of refusal", "kinds of refusal", "in the last 24 hours");
  if (hasExpired) {
    const text = "Events arrived that were older than the retention, in the last 24 hours";
    findings.push({ tone: "warning", section: "rejections", text });
  }
  for (const agent of new Set(unreadable.map(agentWithVersion))) {
    const text = `Transcripts of ${agent} could not be read in the last 24 hours`;
    findings.push({ tone: "warning", section: "transcripts", text });
  }
  add("laptops", senders.filter(hasBacklog), "laptop has", "laptops have", "a backlog");
  add("laptops", quiet, "laptop has", "laptops have", `been quiet for over ${QUIET_DAYS} days`);
  add("events", names, "unknown event name", "unknown event names", "first seen in the last 24 hours");
  add("fields", fields, "unmapped field", "unmapped fields", "first seen in the last 24 hours");
  return findings;
}
