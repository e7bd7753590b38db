// When the turns of one source ran. Some histories name a start only in some turns, to the minute, and never an end.
// Such a turn lies between the times that are named around it, and within the life of its source.
import { MINUTE } from "../../schema/time.ts";
import type { HistoryTurn, Source } from "../agents/history.ts";
import { LONGEST_TURN_MS, type Span } from "./log.ts";

/** `at` is the start to store, which keeps the turns in order. */
export type TurnTime = Span & { at: number; isExact: boolean };

type Times = Pick<HistoryTurn, "started_at" | "ended_at">;

export function timesOf(turns: readonly Times[], source: Pick<Source, "createdAt" | "modifiedAt">): TurnTime[] {
  const named = turns.map(({ started_at, ended_at }) => Date.parse(started_at ?? ended_at ?? "") || null);
  const [createdAt, modifiedAt] = [Math.floor(source.createdAt), Math.ceil(source.modifiedAt)];
  // The latest that each turn can have ended: within a minute of the next known start, or at the last write.
  const overBy = named.map(() => modifiedAt);
  for (let index = named.length - 2; index >= 0; index--) {
    const next = named[index + 1];
    overBy[index] = next ? next + MINUTE : (overBy[index + 1] ?? modifiedAt);
  }
  // The file's creation is the earliest start, unless the file was copied or restored after its turns ran. Subtracting
  // `first` leaves a millisecond for each turn before the first with a time.
  const first = named.findIndex((time) => time !== null);
  let from = Math.min(createdAt, (named[first] ?? Infinity) - first);
  let at = -Infinity;
  return turns.map(({ ended_at }, index) => {
    const start = named[index] ?? null;
    if (start !== null && ended_at !== null) {
      return { from: start, startedBy: start, to: Date.parse(ended_at), at: start, isExact: true };
    }
    at = Math.max(at + 1, start ?? from);
    // A file that was made in the minute of its first turn tells that turn's start more closely.
    if (start !== null) from = createdAt > start && createdAt < start + MINUTE ? createdAt : start;
    const to = Math.max(from, at, Math.min(overBy[index] ?? at, (start ?? Infinity) + LONGEST_TURN_MS));
    return { from, startedBy: start === null ? to : Math.min(to, start + MINUTE), to, at, isExact: false };
  });
}
