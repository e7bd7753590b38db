// Buffers reports in this isolate's memory and sends them to the registry together, so that a flood of bad events is
// not a flood of calls. The `report…` functions never reject. Pass their promise to `waitUntil`, or await it.

import type { Rejection, UnreadableTranscript } from "../../schema/api/status.ts";
import { HOUR, isoTime, MINUTE, SECOND } from "../../schema/time.ts";
import type { DeliveryReport, RetryChange } from "../core/life/outbox.ts";
import { digest } from "../core/text/digest.ts";
import { logFailure } from "../log.ts";
import type { StoreEnv } from "../store/open.ts";
import { callObject } from "../timing.ts";
import { withoutErasedUsers } from "./erased-users.ts";
import type { LaptopRecord, Lockout } from "./laptops.ts";
import { type ReportKeeper, registryIn, type StoredReports } from "./report-keeper.ts";
import { REPORT_KINDS, type Report, type ReportItem, type ReportKind, type WithCaptureTime } from "./report-kinds.ts";

export type HealthEnv = StoreEnv & { REGISTRY: Pick<DurableObjectNamespace<ReportKeeper>, "getByName"> };

const FLUSH_GAP_MS = 2 * SECOND;
const REMEMBERED_REPORTS = 5000;

let waiting: Report = {};
let nextFlushAt = 0;
const lastReported = new Map<string, { at: number; state: string }>();

export function reportRejection(
  env: HealthEnv,
  given: Pick<Rejection, "code" | "detail"> & Partial<ReportItem<"rejection">>,
): Promise<void> {
  const unknown = { agent: null, event: null, fields: [], token_name: null, user: null, sender_id: null };
  const rejection = { ...unknown, ...given, at: isoTime(Date.now()), count: 1 };
  const { code, agent, event, fields, token_name, user, sender_id, claim } = rejection;
  const key = rejection.is_stray
    ? "stray"
    : digest(JSON.stringify([code, agent, event, fields, token_name, user, claim?.id ?? sender_id]));
  return add(env, "rejection", key, rejection);
}

/** `lockedOutBy` is why its token was refused, if it was. */
export async function reportSender(
  env: HealthEnv,
  sender: Omit<LaptopRecord, "last_event_at"> & WithCaptureTime,
  lockedOutBy: string | null,
): Promise<void> {
  if (isRepeat(`sender ${sender.id}`, JSON.stringify({ ...sender, captured_at: null, lockedOutBy }), MINUTE)) return;
  const at = isoTime(Date.now());
  const locked_out = lockedOutBy === null ? null : { at, cause: lockedOutBy };
  await add(env, "sender", sender.id, { ...sender, first_event_at: at, last_event_at: at, locked_out });
}

/** An unchanged laptop is otherwise reported only once a minute. */
export function reportNextEventAtOnce(laptopId: string): void {
  lastReported.delete(`sender ${laptopId}`);
}

export function reportLockout(env: HealthEnv, lockout: Omit<Lockout, "at">): Promise<void> {
  reportNextEventAtOnce(lockout.id);
  return add(env, "lockout", `${lockout.id} ${lockout.proof}`, { ...lockout, at: isoTime(Date.now()) });
}

export async function reportName(
  env: HealthEnv,
  kind: "ignored_event" | "extra_field",
  agent: string,
  name: string,
): Promise<void> {
  const key = `${agent} ${name}`;
  if (kind === "extra_field" && isRepeat(`field ${key}`, "", HOUR)) return;
  const now = isoTime(Date.now());
  await add(env, kind, key, { agent, name, count: 1, first_at: now, last_at: now });
}

export function reportTranscript(
  env: HealthEnv,
  problem: Pick<UnreadableTranscript, "agent" | "agent_version" | "cause">,
): Promise<void> {
  const now = isoTime(Date.now());
  return add(env, "unreadable_transcript", JSON.stringify(problem), {
    ...problem,
    count: 1,
    first_at: now,
    last_at: now,
  });
}

export async function reportForwarding(env: HealthEnv, { target, error, isAbandoned }: DeliveryReport): Promise<void> {
  if (isRepeat(`forwarding ${target}`, error ?? "", error === null ? MINUTE : 0)) return;
  const now = isoTime(Date.now());
  await add(env, "forwarding", target, {
    target,
    failed_attempts: Number(error !== null),
    abandoned: Number(isAbandoned),
    last_abandoned_at: isAbandoned ? now : null,
    last_error: error,
    last_error_at: error === null ? null : now,
    last_success_at: error === null ? now : null,
  });
}

export function reportWaiting(env: HealthEnv, exchangeId: string, { target, nextAt }: RetryChange): Promise<void> {
  return add(env, "waiting_forward", `${target} ${exchangeId}`, { target, until: nextAt && nextAt + HOUR });
}

export async function flushReports(env: HealthEnv): Promise<void> {
  const report = waiting;
  waiting = {};
  if (Object.keys(report).length === 0) return;
  const allowed = await withoutErasedUsers(env, report);
  await registryIn(env)
    .report(allowed)
    .catch((error) => logFailure("reporting", error));
}

/** What the registry keeps, with this isolate's latest reports in it. */
export async function readReports(env: HealthEnv): Promise<StoredReports> {
  await flushReports(env);
  return callObject<StoredReports>(() => registryIn(env).trouble());
}

/** Whether the same state was reported under this key that recently. If not, it is remembered as reported now. */
function isRepeat(key: string, state: string, withinMs: number): boolean {
  const last = lastReported.get(key);
  if (last?.state === state && Date.now() - last.at < withinMs) return true;
  if (lastReported.size >= REMEMBERED_REPORTS) lastReported.clear();
  lastReported.set(key, { at: Date.now(), state });
  return false;
}

async function add<Kind extends ReportKind>(
  env: HealthEnv,
  kind: Kind,
  key: string,
  item: ReportItem<Kind>,
): Promise<void> {
  const items: Record<string, ReportItem<Kind>> = waiting[kind] ?? {};
  const { capacity, combine } = REPORT_KINDS[kind];
  const kept = Object.hasOwn(items, key) ? items[key] : undefined;
  if (!kept && Object.keys(items).length >= capacity) return;
  waiting = { ...waiting, [kind]: { ...items, [key]: kept ? combine(kept, item) : item } };

  const now = Date.now();
  // If a flush is planned, it takes this item too. Else this call flushes, once the gap since the last has passed.
  if (nextFlushAt > now) return;
  nextFlushAt = Math.max(now, nextFlushAt + FLUSH_GAP_MS);
  if (nextFlushAt > now) await scheduler.wait(nextFlushAt - now);
  await flushReports(env);
}
