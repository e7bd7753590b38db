// When a token, a share, a sign-in or an enrolment's code ends.
import { Problem } from "../../schema/problem.ts";
import { isoTime, parseIsoTime } from "../../schema/time.ts";

/** Times are compared as text, which needs a year of four digits. */
const LATEST_EXPIRY = Date.UTC(9999, 11, 31);

export function hasExpired({ expires_at }: { expires_at: string | null }): boolean {
  return expires_at !== null && expires_at <= isoTime(Date.now());
}

/** A request's `expires_at`, as it is stored. */
export function readExpiry(given: string | null | undefined): string | null {
  if (given == null) return null;
  const time = parseIsoTime(given) ?? 0;
  if (time > Date.now()) return isoTime(Math.min(time, LATEST_EXPIRY));
  throw new Problem("invalid_parameter", "expires_at: must be an ISO date or time in the future.");
}
