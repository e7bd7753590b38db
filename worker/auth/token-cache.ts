// This isolate's copy of the registry's tokens. Requests wait by polling and never share a promise, since a
// promise made by one request can hang the others if that request is cancelled.
import type { Token } from "../../schema/api/token.ts";
import { LIMITS } from "../../schema/limits.ts";
import { Problem } from "../../schema/problem.ts";
import { HOUR, SECOND } from "../core/text/time.ts";
import { logFailure } from "../log.ts";
import { callObject, withDeadline } from "../timing.ts";
import { RateCounter } from "./rate-counter.ts";
import { type AuthEnv, registryOf, type TokenTable } from "./registry.ts";

/** A revoked token stops working within this time. */
const FRESH_MS = 10 * SECOND;
/** While the registry fails, events are still taken under tokens that it knew this recently. */
const OUTAGE_MS = HOUR;
/** However many unknown tokens arrive, the registry is asked no more often. */
const REFRESH_GAP = SECOND;
const REGISTRY_WAIT_MS = 5 * SECOND;
const POLL_MS = 20;

const rates = new RateCounter();
/** Requests that the registry has not been told of, and when the first of them came. */
let unreported = { counts: {} as Record<string, number>, since: 0 };
let copy: TokenTable & { askedAt: number; serial: number } = { tokens: {}, limitedUntil: {}, askedAt: 0, serial: 0 };
let latestAsk = { at: 0, serial: 0 };
let isRegistryDown = false;

/** A token is called unknown only on a table that was asked for after this request came, so a new one works at once. */
export async function findToken(env: AuthEnv, hash: string, isForEvents: boolean): Promise<Token | null> {
  const serialOnArrival = latestAsk.serial;
  const knownWithin = (ms: number): Token | undefined =>
    Date.now() - copy.askedAt < ms ? copy.tokens[hash] : undefined;
  const despiteOutage = (): Token | undefined => (isForEvents ? knownWithin(OUTAGE_MS) : undefined);
  for (const deadline = Date.now() + REGISTRY_WAIT_MS; Date.now() < deadline; ) {
    if (copy.serial > serialOnArrival) return copy.tokens[hash] ?? null;
    const mayAsk = Date.now() - latestAsk.at >= REFRESH_GAP;
    const token = knownWithin(FRESH_MS) ?? (isRegistryDown && !mayAsk ? despiteOutage() : undefined);
    if (token) return token;
    if (!mayAsk) await scheduler.wait(POLL_MS);
    else if (!(await tryRefresh(env))) break;
  }
  const token = despiteOutage();
  if (token) return token;
  throw new Problem("unavailable", "Tokens cannot be checked just now. Try again shortly.", 5);
}

async function tryRefresh(env: AuthEnv): Promise<boolean> {
  try {
    await refreshTokens(env);
    isRegistryDown = false;
  } catch (error) {
    logFailure("checking tokens", error);
    isRegistryDown = true;
  }
  return !isRegistryDown;
}

/** After a token is made or revoked here, so that this isolate need not wait to learn of it. */
export async function refreshTokens(env: AuthEnv): Promise<void> {
  latestAsk = { at: Date.now(), serial: latestAsk.serial + 1 };
  const { at, serial } = latestAsk;
  const used = recentCounts(at);
  unreported = { counts: {}, since: at };
  const { tokens, limitedUntil } = await withDeadline(
    callObject<TokenTable>(() => registryOf(env).tokenTable(used)),
    REGISTRY_WAIT_MS,
  );
  if (serial > copy.serial) copy = { tokens, limitedUntil, askedAt: at, serial };
}

/** Counts a request, and refuses it past the limit. Other isolates' requests count from the next refresh. */
export function countRequest(key: string): void {
  const now = Date.now();
  const window = rates.add(key, 1, now);
  const limitedUntil = Math.max(
    copy.limitedUntil[key] ?? 0,
    window.count > LIMITS.requestsPerMinute ? window.endsAt : 0,
  );
  if (limitedUntil > now) {
    const detail = `This token has passed ${LIMITS.requestsPerMinute} requests a minute. Wait, then send again.`;
    throw new Problem("rate_limited", detail, Math.ceil((limitedUntil - now) / SECOND));
  }
  const counts = recentCounts(now);
  counts[key] = (counts[key] ?? 0) + 1;
}

/** Only a refresh reports counts, and the admin token causes none. Old ones must not be taken for one minute's. */
function recentCounts(now: number): Record<string, number> {
  if (now - unreported.since > FRESH_MS + REGISTRY_WAIT_MS) unreported = { counts: {}, since: now };
  return unreported.counts;
}
