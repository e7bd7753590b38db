import { askedDelayMs } from "../../schema/retry-after.ts";

const MOST_FAILURES = 8;
const FIRST_DELAY_MS = 500;
/** Asked to wait longer than this, a command ends instead of seeming to hang. */
const LONGEST_DELAY_MS = 5 * 60_000;

/** How long to wait after so many failures in a row, or null to give up. `Retry-After` is seconds or a date. */
export function retryDelayMs(failures: number, retryAfter: string | null, nowMs: number): number | null {
  if (failures >= MOST_FAILURES) return null;
  const askedMs = askedDelayMs(retryAfter, nowMs);
  const delayMs = askedMs >= 0 ? askedMs : FIRST_DELAY_MS * 2 ** (failures - 1);
  return delayMs > LONGEST_DELAY_MS ? null : delayMs;
}
