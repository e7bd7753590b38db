// What the answer to a request means for its events. A proxy or a captive portal can answer too, so an event counts as
// stored or refused only if the body is in turnlog's own format.

import { askedDelayMs } from "../../schema/retry-after.ts";
import type { Refusal } from "../spool/refusals.ts";
import { type Answer, CLOUDFLARE_LIMITS, cloudflareLimitOf, jsonOf } from "../system/http/answer.ts";
import { upgradeAdviceOf } from "../system/http/server-version.ts";
import { oneLine } from "../system/wording.ts";

/** A longer `Retry-After` is more likely a mistake than a plan. */
const LONGEST_RETRY_AFTER_MS = 60 * 60_000;
/** The statuses with which turnlog refuses the event itself. */
const REFUSING_STATUSES = [400, 409, 413, 422];

export type Failure = {
  kind: "failed";
  /** A sentence with the cause and what to do. */
  cause: string;
  /** Set when any other event would fail too, as with a revoked token. */
  isGeneral: boolean;
  retryAfterMs: number | null;
};

export type Verdict = { kind: "acknowledged"; isExpired: boolean } | ({ kind: "refused" } & Refusal) | Failure;

/** A verdict for each event, or else one on the request as a whole. */
export type BatchVerdict = Verdict[] | Exclude<Verdict, { kind: "acknowledged" }>;

export function judge(answer: Answer, now: number): Verdict {
  const { outcome, cause } = jsonOf(answer);
  const isOutcome = typeof outcome === "string" && /^[a-z_]+$/.test(outcome);
  if (answer.status === 202 && isOutcome) return { kind: "acknowledged", isExpired: cause === "expired" };
  const problem = problemOf(answer);
  // An older server knows fewer agents. Such an event waits for the upgrade, behind the others.
  const advice = problem?.code === "invalid_parameter" ? upgradeAdviceOf(answer) : null;
  if (advice) return { kind: "failed", cause: advice, isGeneral: false, retryAfterMs: null };
  if (problem && REFUSING_STATUSES.includes(answer.status)) return { kind: "refused", ...problem };
  return failureOf(answer, now);
}

/** Each result is what its event would have been answered with alone, and is judged as that. */
export function judgeBatch(answer: Answer, events: number, now: number): BatchVerdict {
  const { results } = jsonOf(answer);
  if (answer.status === 200 && Array.isArray(results) && results.length === events) {
    const headers = { ...answer.headers, "content-type": "application/problem+json" };
    return results.map((one) => judge({ status: Number(one?.status), headers, text: JSON.stringify(one) }, now));
  }
  const problem = problemOf(answer);
  // The sender retries a refused batch in halves, down to single events.
  if (problem && [...REFUSING_STATUSES, 404].includes(answer.status)) return { kind: "refused", ...problem };
  const failure = failureOf(answer, now);
  // A proxy may redirect only the batch route to a sign-in page, so single events are still worth trying.
  return { ...failure, isGeneral: failure.isGeneral && answer.status >= 400 };
}

export function failureOf(answer: Answer, now: number): Failure {
  const { status } = answer;
  const problem = problemOf(answer);
  const isOverQuota = status === 429 || (problem === null && cloudflareLimitOf(answer) === 1027);
  const isGeneral = isOverQuota || status === 407 || status < 400 || (problem !== null && status < 500);
  return { kind: "failed", cause: describe(answer, problem), isGeneral, retryAfterMs: readRetryAfter(answer, now) };
}

export function describeRefusedToken(status: number | null, code: string): string {
  const advice = 'Run "turnlog login", or ask for a token with scope "ingest" and run "turnlog install --token TOKEN".';
  return `The server refused the token (${status} ${code}). ${advice}`;
}

function problemOf(answer: Answer): Refusal | null {
  const { code, detail } = jsonOf(answer);
  if (!/^application\/problem\+json/i.test(answer.headers["content-type"] ?? "") || typeof code !== "string")
    return null;
  return { code: oneLine(code, 60), detail: oneLine(typeof detail === "string" ? detail : "") };
}

function describe(answer: Answer, problem: Refusal | null): string {
  const { status } = answer;
  const { location } = answer.headers;
  if (problem && (status === 401 || status === 403)) {
    return describeRefusedToken(status, problem.code);
  }
  if (problem && status === 404) return "The server has no such route (404). Check the URL's path.";
  if (problem) return `The server answered ${status} ${problem.code}: ${problem.detail}`;
  const limit = cloudflareLimitOf(answer);
  if (limit) return CLOUDFLARE_LIMITS[limit];
  if (location && status >= 300 && status < 400) {
    const advice = "Sign in to the network, or install with the server's final URL.";
    return `The answer was a redirect to ${oneLine(location, 100)}, which the token never follows. ${advice}`;
  }
  return `The answer (HTTP ${status}) was not turnlog's. Check the URL, and any proxy or sign-in page on the way.`;
}

function readRetryAfter({ headers }: Answer, now: number): number | null {
  const delay = askedDelayMs(headers["retry-after"], now);
  return delay > 0 ? Math.min(delay, LONGEST_RETRY_AFTER_MS) : null;
}
