// Cursor names a time only in some prompts, to the minute, and never an end. This gives each turn of such a file a
// time that keeps their order, and the span in which it can have gone on.

import type { Transcript } from "../../../hook/transcripts/index.ts";
import { HOUR, MINUTE } from "../../../schema/time.ts";

/** In milliseconds. */
export type TurnTime = { at: number; earliest: number; latest: number };

/** A turn whose start is known is taken to be over after this long. */
const LONGEST_TURN_MS = HOUR;

/** `named` has the start that each of the file's turns names, if any. */
export function estimateTimes(
  named: readonly (number | null)[],
  { createdAt, modifiedAt }: Pick<Transcript, "createdAt" | "modifiedAt">,
): TurnTime[] {
  let bound = Math.ceil(modifiedAt);
  const bounds = named
    .toReversed()
    .map((time) => {
      const own = bound;
      if (time !== null) bound = time + MINUTE;
      return own;
    })
    .reverse();
  // A file that was copied or restored is younger than its turns.
  const first = named.findIndex((time) => time !== null);
  let earliest = Math.floor(Math.min(createdAt, modifiedAt, (named[first] ?? Infinity) - first));
  let at = -Infinity;
  return named.map((time, index) => {
    earliest = time ?? earliest;
    at = Math.max(at + 1, earliest);
    const latest = Math.min(bounds[index] ?? at, (time ?? Infinity) + LONGEST_TURN_MS);
    return { at, earliest, latest: Math.max(at, latest) };
  });
}
