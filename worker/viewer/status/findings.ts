// What in the status deserves an operator's attention. The server gives the facts, and these are the thresholds.

import type { Forwarding, Rejection, Sender, Status, UnreadableTranscript } from "../../../schema/api/status.ts";
import { DAY } from "../../../schema/time.ts";
import { counted, whole } from "../ui/format.ts";

/** Longer than a weekend. */
const QUIET_DAYS = 3;
/** By then a laptop has been replaced or its owner has left, and it would ask for attention for ever. */
const FORGOTTEN_DAYS = 30;
/** A response and its stop are always spooled together, so a few waiting events are no backlog. */
const BACKLOG_EVENTS = 10;
const FULL_WITHIN_DAYS = 30;
const FULL_SHARE = 0.8;

/** `at` is when a past event last happened. Such a finding can be acknowledged, and a present state cannot. */
export type Finding = { tone: "warning" | "danger"; section: string; text: string; at?: string };

export type Moment = { now: number; acknowledgedUntil: string | null };

function isUnseen(time: string | null, { acknowledgedUntil }: Moment): boolean {
  return (time ?? "") > (acknowledgedUntil ?? "");
}

export function isNew(time: string, moment: Moment): boolean {
  return moment.now - Date.parse(time) < DAY && isUnseen(time, moment);
}

export function isQuiet(sender: Sender, now: number): boolean {
  return now - Date.parse(sender.last_event_at) > QUIET_DAYS * DAY;
}

export function isForgotten({ locked_out, last_event_at }: Sender, now: number): boolean {
  return now - Date.parse(locked_out?.at ?? last_event_at) > FORGOTTEN_DAYS * DAY;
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

export function hasLatestFailed({ last_error_at, last_success_at }: Forwarding): boolean {
  return (last_error_at ?? "") > (last_success_at ?? "");
}

export function isFailing(target: Forwarding, moment: Moment): boolean {
  return target.configured && hasLatestFailed(target) && (target.waiting > 0 || isUnseen(target.last_error_at, moment));
}

/** Exchanges that were given up never arrive, so this stays a finding until it is acknowledged. */
export function hasGivenUp(target: Forwarding, moment: Moment): boolean {
  return isUnseen(target.last_abandoned_at, moment);
}

export function agentWithVersion({ agent, agent_version }: UnreadableTranscript): string {
  return agent_version ? `${agent} ${agent_version}` : agent;
}

export function latest(times: (string | undefined)[]): string {
  return times.reduce<string>((last, time = "") => (time > last ? time : last), "");
}

/** The gravest first. */
export function findingsOf(status: Status, rejections: Rejection[], now: number): Finding[] {
  const moment = { now, acknowledgedUntil: status.acknowledged_until };
  const findings = [
    ...storeFindings(status.store),
    ...status.forwarding.flatMap((target) => [...forwardingFindings(target, moment)]),
    ...rejectionFindings(rejections, status.senders, moment),
    ...laptopFindings(status.senders, now),
    ...formatFindings(status, moment),
  ];
  return findings.toSorted((a, b) => Number(b.tone === "danger") - Number(a.tone === "danger"));
}

function* storeFindings(store: Status["store"]): Iterable<Finding> {
  if (!store) yield { tone: "danger", section: "store", text: "The store does not answer" };
  else if (isFilling(store)) yield { tone: "warning", section: "store", text: describeFilling(store) };
}

function* forwardingFindings(forwarding: Forwarding, moment: Moment): Iterable<Finding> {
  const { target, waiting, abandoned, last_error_at, last_abandoned_at } = forwarding;
  const section = "forwarding";
  if (forwarding.settings_flaw) yield { tone: "warning", section, text: forwarding.settings_flaw };
  if (forwarding.stopped_at)
    yield { tone: "danger", section, text: `Forwarding to ${target} is stopped, as it answered 410` };
  else if (isFailing(forwarding, moment)) {
    const at = waiting === 0 ? last_error_at : null;
    yield { tone: "danger", section, text: `Forwarding to ${target} is failing`, ...(at && { at }) };
  }
  if (waiting > 0) {
    yield { tone: "warning", section, text: `${counted(waiting, "exchange waits", "exchanges wait")} for ${target}` };
  }
  if (last_abandoned_at && hasGivenUp(forwarding, moment)) {
    const text = `${counted(abandoned, "delivery", "deliveries")} to ${target} given up so far`;
    yield { tone: "danger", section, text, at: last_abandoned_at };
  }
}

function* rejectionFindings(rejections: Rejection[], senders: Sender[], moment: Moment): Iterable<Finding> {
  const section = "rejections";
  // A locked-out laptop has a finding of its own, so its refusals are not counted here too.
  const isLockout = ({ sender_id, detail }: Rejection): boolean =>
    senders.some(({ id, locked_out }) => id === sender_id && locked_out?.cause === detail);
  const open = rejections.filter((each) => each.state === "open" && isNew(each.at, moment) && !isLockout(each));
  const { refused, expired } = Object.groupBy(open, ({ code }) => (code === "expired" ? "expired" : "refused"));
  if (refused) {
    const kinds = counted(new Set(refused.map(({ code }) => code)).size, "kind");
    const text = `${kinds} of refusal in the last 24 hours`;
    yield { tone: "danger", section, text, at: latest(refused.map(({ at }) => at)) };
  }
  if (expired) {
    const text = "Events arrived that were older than the retention, in the last 24 hours";
    yield { tone: "warning", section, text, at: latest(expired.map(({ at }) => at)) };
  }
}

function* laptopFindings(senders: Sender[], now: number): Iterable<Finding> {
  const section = "laptops";
  const current = senders.filter((sender) => !isForgotten(sender, now));
  const { lockedOut, admitted = [] } = Object.groupBy(current, (each) => (each.locked_out ? "lockedOut" : "admitted"));
  if (lockedOut) {
    yield { tone: "danger", section, text: `${counted(lockedOut.length, "laptop is", "laptops are")} locked out` };
  }
  for (const [found, what] of [
    [admitted.filter(hasBacklog), "a backlog"],
    [admitted.filter((sender) => isQuiet(sender, now)), `been quiet for over ${QUIET_DAYS} days`],
  ] as const) {
    const text = `${counted(found.length, "laptop has", "laptops have")} ${what}`;
    if (found.length > 0) yield { tone: "warning", section, text };
  }
}

/** The signs that an agent has changed what it sends or writes. */
function* formatFindings(status: Status, moment: Moment): Iterable<Finding> {
  const unreadable = status.unreadable_transcripts.filter(({ last_at }) => isNew(last_at, moment));
  for (const [agent, reports] of Map.groupBy(unreadable, agentWithVersion)) {
    const text = `Transcripts of ${agent} could not be read in the last 24 hours`;
    yield { tone: "warning", section: "transcripts", text, at: latest(reports.map(({ last_at }) => last_at)) };
  }
  for (const [section, names, noun] of [
    ["events", status.ignored_events, "unknown event name"],
    ["fields", status.extra_fields, "unmapped field"],
  ] as const) {
    const times = names.map(({ first_at }) => first_at).filter((time) => isNew(time, moment));
    const text = `${counted(times.length, noun)} first seen in the last 24 hours`;
    if (times.length > 0) yield { tone: "warning", section, text, at: latest(times) };
  }
}
