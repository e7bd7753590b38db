// What a turn's object holds, and how events and the store's copy are merged into it.

import { DAY, SECOND } from "../../../schema/time.ts";
import { turnSubjects } from "../erasures.ts";
import { mergeTurns } from "../merge/merge.ts";
import { withoutGuess } from "../merge/reading.ts";
import { emptyTurn, hasText, isForeign, isFromHook, isPaired, isSquatter, type Turn } from "../merge/turn.ts";
import { digestOfComplete, type Outbox } from "./outbox.ts";

const QUIET_MS = 30 * SECOND;
const LONE_STOP_MS = 7 * DAY;
const REMEMBERED_SUBJECTS = 16;

/** This is stored: add to it, but never change or remove a field. */
export type Held = {
  turn: Turn;
  last_event_at: number;
  /** Whether the store has ever answered about this turn. */
  is_opened: boolean;
  /**
   * Events that are taken before the store has answered may come from a user who does not own the turn. This is the turn
   * without that user's events, to go back to if the store names another owner.
   */
  unclaimed: Turn | null;
  /** Every user and conversation that the turn has had, so that a change of either cannot undo an erasure. */
  subjects: string[];
  /** Alarms in a row that found the store failing, since the last event. */
  store_failures: number;
  outbox: Outbox;
};

export function newHeld({ agent, generation_id }: Turn, now: number): Held {
  const turn = emptyTurn(agent, generation_id);
  return {
    turn,
    last_event_at: now,
    is_opened: false,
    unclaimed: null,
    subjects: turnSubjects(turn),
    store_failures: 0,
    outbox: { found_complete: null, targets: {} },
  };
}

export function withEvent(held: Held, event: Turn, now: number): Held {
  const isOwnerUnchecked = !held.is_opened && (held.turn.owner ?? event.owner) !== null;
  const unclaimed = isOwnerUnchecked ? (held.unclaimed ?? held.turn) : null;
  return {
    ...withTurn(held, mergeTurns(held.turn, event)),
    unclaimed: unclaimed && event.owner === null ? mergeTurns(unclaimed, event) : unclaimed,
    last_event_at: now,
    store_failures: 0,
  };
}

/** Whether the store shows that events which were taken while it was down came from someone other than the owner. */
export function hasForeignEvents(held: Held, stored: Turn | null): boolean {
  return stored !== null && held.unclaimed !== null && isForeign(stored, held.turn);
}

export function withStored(held: Held, stored: Turn | null): Held {
  const opened = { ...held, is_opened: true, unclaimed: null };
  if (!stored || (held.is_opened && isSquatter(stored, held.turn))) return opened;
  const own = hasForeignEvents(held, stored) && held.unclaimed;
  const kept = own ? { ...opened, turn: own, subjects: turnSubjects(own) } : opened;
  const outbox = held.is_opened ? held.outbox : { ...held.outbox, found_complete: digestOfComplete(stored) };
  return { ...withTurn(kept, mergeTurns(stored, withoutGuess(kept.turn))), outbox };
}

/** The TTL after the last event, or a short quiet time once nothing more is expected. */
export function settlesAt({ turn, last_event_at }: Held, ttlMs: number): number {
  const isAnswered = isPaired(turn) && (turn.reading?.is_finished !== false || turn.responses.some(isFromHook));
  const isOver = isAnswered || (hasText(turn) && Boolean(turn.stop ?? turn.reading?.stop_status));
  return last_event_at + (isOver ? Math.min(ttlMs, QUIET_MS) : ttlMs);
}

/** How long a settled turn without text is kept: a stop waits for a half that may still come. */
export function textlessUntil({ turn, last_event_at }: Held): number {
  return last_event_at + (turn.stop ? LONE_STOP_MS : 0);
}

function withTurn(held: Held, turn: Turn): Held {
  const earlier = held.subjects.slice(-REMEMBERED_SUBJECTS);
  return { ...held, turn, subjects: [...new Set([...turnSubjects(turn), ...earlier])] };
}
