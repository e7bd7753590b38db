import { Problem } from "../../schema/problem.ts";
import { SECOND } from "../../schema/time.ts";
import { logFailure } from "../log.ts";

/** How long an acknowledgement waits for the store. After that, an object holds the event. */
export const STORE_WAIT_MS = 2 * SECOND;

/** Returns how long the store has asked to be left alone, as it does during an upgrade. Any other failure is logged. */
export function askedWaitMs(during: string, error: unknown): number | null {
  if (error instanceof Problem && error.retryAfterSeconds !== undefined) return error.retryAfterSeconds * SECOND;
  logFailure(during, error);
  return null;
}
