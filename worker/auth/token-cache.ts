// This isolate's copy of the registry's tokens, sessions and people. Requests wait by polling and never share a promise, since a
// promise made by one request can hang the others if that request is cancelled.
import { waitUntil } from "cloudflare:workers";
import type { Token } from "../../schema/api/token.ts";
import { LIMITS } from "../../schema/limits.ts";
import { Problem } from "../../schema/problem.ts";
import { HOUR, isoTime, SECOND } from "../../schema/time.ts";
import { logFailure } from "../log.ts";
import { callObject, withDeadline } from "../timing.ts";
import { RateCounter } from "./rate-counter.ts";
import { type AuthEnv, registryOf, type TokenTable, type TokenTableUpdate } from "./registry.ts";
import { USE_GAP_MS } from "./tokens.ts";

/** A revoked token stops working within this time. */
const FRESH_MS = 10 * SECOND;
/** While the registry fails, events are still taken under tokens that it knew this recently. */
const OUTAGE_MS = HOUR;
/** However many unknown tokens arrive, the registry is asked no more often. */
const REFRESH_GAP_MS = SECOND;
export const REGISTRY_WAIT_MS = 5 * SECOND;
const POLL_MS = 20;

const rates = new RateCounter();
/** Requests that the registry has not been told of, and when the first of them came. */
let unreported = { counts: {} as Record<string, number>, since: 0 };
/** `serial` numbers the refreshes, whose answers may come out of order. */
let copy: TokenTable & { askedAt: number; serial: number } = {
  tokens: new Map(),
  sessions: new Map(),
  people: new Map(),
  limitedUntil: {},
  versions: {},
  askedAt: 0,
  serial: 0,
};
let latestAsk = { at: 0, serial: 0 };
let isRegistryDown = false;

/**
 * Looks in this isolate's copy, and refreshes that if it is stale or lacks what is sought. Null is returned only from a
 * copy that was fetched after this request came, so a new token works at once. While the registry is down, events are
 * let in by an older copy, and anything else gets a 503.
 */
export async function findInTable<Found>(
  env: AuthEnv,
  find: (table: TokenTable) => Found | undefined,
  isForEvents: boolean,
): Promise<Found | null> {
  const serialOnArrival = latestAsk.serial;
  const knownWithin = (ms: number): Found | undefined => (Date.now() - copy.askedAt < ms ? find(copy) : undefined);
  const despiteOutage = (): Found | undefined => (isForEvents ? knownWithin(OUTAGE_MS) : undefined);
  for (const deadline = Date.now() + REGISTRY_WAIT_MS; Date.now() < deadline; ) {
    if (copy.serial > serialOnArrival) return find(copy) ?? null;
    const mayAsk = Date.now() - latestAsk.at >= REFRESH_GAP_MS;
    const found = knownWithin(FRESH_MS) ?? (isRegistryDown && !mayAsk ? despiteOutage() : undefined);
    if (found) return found;
    if (!mayAsk) await scheduler.wait(POLL_MS);
    else if (!(await tryRefresh(env))) break;
  }
  const found = despiteOutage();
  if (found) return found;
  throw new Problem("unavailable", "Tokens cannot be checked just now. Try again shortly.", 5);
}

/**
 * The copy as it stands: at most `FRESH_MS` old after the guard, but for the admin token. `refreshTokens` renews it.
 */
export function currentTable(): TokenTable {
  return copy;
}

/** Updates a token's `last_used_at` in the background. */
export function noteUse(env: AuthEnv, hash: string, token: Token): void {
  if ((token.last_used_at ?? "") > isoTime(Date.now() - USE_GAP_MS)) return;
  token.last_used_at = isoTime(Date.now());
  const noting = async (): Promise<void> => {
    token.last_used_at = (await callObject<string | null>(() => registryOf(env).noteUse(hash))) ?? token.last_used_at;
  };
  waitUntil(noting().catch((error) => logFailure("noting a token's use", error)));
}

/** Makes a change that is safe to repeat, and lets this isolate learn of it at once. */
export async function changeRegistry<Result>(env: AuthEnv, change: () => Promise<Result>): Promise<Result> {
  const result = await callObject(change);
  await refreshTokens(env);
  return result;
}

export async function tryRefresh(env: AuthEnv): Promise<boolean> {
  try {
    await refreshTokens(env);
    isRegistryDown = false;
  } catch (error) {
    logFailure("checking tokens", error);
    isRegistryDown = true;
  }
  return !isRegistryDown;
}

export async function refreshTokens(env: AuthEnv): Promise<void> {
  latestAsk = { at: Date.now(), serial: latestAsk.serial + 1 };
  const { at, serial } = latestAsk;
  const used = recentCounts(at);
  unreported = { counts: {}, since: at };
  // The answer leaves out what is unchanged from this very copy, which another refresh may replace meanwhile.
  const known = copy;
  const update = await withDeadline(
    callObject<TokenTableUpdate>(() => registryOf(env).tokenTable(used, known.versions)),
    REGISTRY_WAIT_MS,
  );
  const {
    tokens = known.tokens,
    sessions = known.sessions,
    people = known.people,
    limitedUntil,
    versions = {},
  } = update;
  if (serial > copy.serial) copy = { tokens, sessions, people, limitedUntil, versions, askedAt: at, serial };
}

/** Counts a request, and refuses it past the limit. Other isolates' requests count from the next refresh. */
export function countRequest(key: string, count = 1): void {
  const now = Date.now();
  const window = rates.add(key, count, now);
  const limitedUntil = Math.max(
    copy.limitedUntil[key] ?? 0,
    window.count > LIMITS.requestsPerMinute ? window.endsAt : 0,
  );
  if (limitedUntil > now) {
    const detail = `This token has passed ${LIMITS.requestsPerMinute} requests a minute. Wait, then send again.`;
    throw new Problem("rate_limited", detail, Math.ceil((limitedUntil - now) / SECOND));
  }
  const counts = recentCounts(now);
  counts[key] = (counts[key] ?? 0) + count;
}

/**
 * The counts that the next refresh sends. The admin token seldom causes a refresh, so old counts are dropped: the
 * registry would add them all to the current minute.
 */
function recentCounts(now: number): Record<string, number> {
  if (now - unreported.since > FRESH_MS + REGISTRY_WAIT_MS) unreported = { counts: {}, since: now };
  return unreported.counts;
}
