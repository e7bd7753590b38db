import { HOUR } from "../../schema/time.ts";

export const LONGEST_BACKOFF_MS = 6 * HOUR;

/**
 * Doubles with each failure, up to six hours. `random` is from 0 to 1, and takes off up to a quarter, so that objects
 * that failed together do not return together.
 */
export function backoffMs(failures: number, firstMs: number, random: number): number {
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), LONGEST_BACKOFF_MS) * (1 - random / 4));
}
