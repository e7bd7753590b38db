// What a turn's object holds, and every rule about it, as plain functions.

import { mergeTurns } from "../core/merge/merge.ts";
import { emptyTurn, hasText, isPaired, type Turn } from "../core/merge/turn.ts";
import { DAY, SECOND } from "../core/text/time.ts";
import type { Outbox } from "../forward/outbox.ts";
import { turnSubjects } from "../store/erasures.ts";

export const QUIET_MS = 30 * SECOND;
export const LONE_STOP_MS = 7 * DAY;
const REMEMBERED_SUBJECTS = 16;

/** This is stored: add to it, but never change or remove a field. */
export type Held = {
  turn: Turn;
  last_event_at: number;
  /** Whether the store has ever been asked for this turn. */
  is_opened: boolean;
  /** Until then the owner is only a claim. This is what would be left if the store names another. */
  unclaimed: Turn | null;
  /** Every user and conversation that the turn has had, so that a change of either cannot undo an erasure. */
  subjects: string[];
  /** Alarms in a row that found the store failing, since the last event. */
  store_failures: number;
  outbox: Outbox;
};

export function newHeld({ agent, generation_id }: Turn, now: number): Held {
  const turn = emptyTurn(agent, generation_id);
  const outbox = { found_complete: null, targets: {} };
  return {
    turn,
    last_event_at: now,
    is_opened: false,
    unclaimed: null,
    subjects: turnSubjects(turn),
    store_failures: 0,
    outbox,
  };
}

export function isForeign(turn: Turn, other: Turn): boolean {
  return turn.owner !== null && other.owner !== null && turn.owner !== other.owner;
}

export function addEvent(held: Held, event: Turn, now: number): void {
  if (!held.is_opened && (held.turn.owner ?? event.owner) !== null) {
    held.unclaimed ??= held.turn;
    if (event.owner === null) held.unclaimed = mergeTurns(held.unclaimed, event);
  }
  setTurn(held, mergeTurns(held.turn, event));
  held.last_event_at = now;
  held.store_failures = 0;
}

/** Merges what the store has. Returns the user whose events had to be dropped, if the turn was another's. */
export function addStored(held: Held, stored: Turn | null): string | null {
  const intruder = stored && held.unclaimed && isForeign(stored, held.turn) ? held.turn.owner : null;
  if (intruder !== null && held.unclaimed)
    Object.assign(held, { turn: held.unclaimed, subjects: turnSubjects(held.unclaimed) });
  if (stored) setTurn(held, mergeTurns(stored, held.turn));
  Object.assign(held, { is_opened: true, unclaimed: null });
  return intruder;
}

/** The TTL after the last event, or a short quiet spell once nothing more is expected. */
export function settlesAt({ turn, last_event_at }: Held, ttlMs: number): number {
  const isOver = isPaired(turn) || (hasText(turn) && turn.stop !== null);
  return last_event_at + (isOver ? Math.min(ttlMs, QUIET_MS) : ttlMs);
}

function setTurn(held: Held, turn: Turn): void {
  held.turn = turn;
  const earlier = held.subjects.slice(-REMEMBERED_SUBJECTS);
  held.subjects = [...new Set([...turnSubjects(turn), ...earlier])];
}
