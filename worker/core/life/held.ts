// What a turn's object holds, and how events and the store's copy are merged into it.

import { DAY, SECOND } from "../../../schema/time.ts";
import { turnSubjects } from "../erasures.ts";
import { withMaskedDigests } from "../merge/masked-digests.ts";
import { mergeTurns } from "../merge/merge.ts";
import { withoutGuess } from "../merge/reading.ts";
import { emptyTurn, hasText, isFromHook, isPaired, type Turn } from "../merge/turn.ts";
import { applyVerdict, claimOf, judge } from "../owners.ts";
import { digestOfComplete, type Outbox } from "./outbox.ts";

const QUIET_MS = 30 * SECOND;
const LONE_STOP_MS = 7 * DAY;
const REMEMBERED_SUBJECTS = 16;
const MOST_SENDERS = 8;

/** This is stored: add to it, but never change or remove a field. */
export type Held = {
  turn: Turn;
  last_event_at: number;
  /** Whether the store has ever answered about this turn. */
  is_opened: boolean;
  /** Until the store has said whose the turn is, each further sender's events are kept apart, to be judged then. */
  others?: Turn[];
  /** Release 0.2.0 kept the events without a personal token here instead. */
  unclaimed?: Turn | null;
  /**
   * Every user and conversation that the turn has had, so that a change of either cannot undo an erasure. Empty until
   * it has an event.
   */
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
    subjects: [],
    store_failures: 0,
    outbox: { found_complete: null, targets: {} },
  };
}

/** Null if the event is refused as another person's. */
export function withEvent(held: Held, event: Turn, now: number): Held | null {
  const touched = { ...held, last_event_at: now, store_failures: 0 };
  if (held.is_opened) return withWrite(touched, event, false);
  const isSameSender = (turn: Turn): boolean => JSON.stringify(claimOf(turn)) === JSON.stringify(claimOf(event));
  if (held.subjects.length === 0 || isSameSender(held.turn)) return withTurn(touched, mergeTurns(held.turn, event));
  const others = held.others ?? [];
  const index = others.findIndex(isSameSender);
  if (index < 0) return others.length < MOST_SENDERS ? { ...touched, others: [...others, event] } : null;
  return { ...touched, others: others.map((turn, place) => (place === index ? mergeTurns(turn, event) : turn)) };
}

/** Merges what is held into the store's copy. `dropped` are the acknowledged events of senders who prove not to own the turn. */
export function withStored(held: Held, stored: Turn | null): { held: Held; dropped: Turn[] } {
  const { others = [], unclaimed, ...rest } = held;
  const outbox = held.is_opened || !stored ? held.outbox : { ...held.outbox, found_complete: digestOfComplete(stored) };
  let opened = stored
    ? withTurn({ ...rest, outbox, is_opened: true, subjects: [] }, stored)
    : { ...rest, is_opened: true };
  const dropped: Turn[] = [];
  const add = (turn: Turn, cameFirst: boolean): boolean => {
    const next = withWrite(opened, turn, cameFirst);
    if (next) opened = next;
    else dropped.push(turn);
    return next !== null;
  };
  if (stored && held.subjects.length > 0) {
    if (add(withoutGuess(withMaskedDigests(held.turn)), held.is_opened))
      opened = withTurn({ ...opened, subjects: [...held.subjects, ...opened.subjects] }, opened.turn);
    if (unclaimed) add(unclaimed, held.is_opened);
  }
  for (const turn of others) add(turn, false);
  return { held: opened, dropped };
}

/** All that is held, whoever sent it. */
export function turnsOf({ turn, others = [] }: Held): Turn[] {
  return [turn, ...others];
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

function withWrite(held: Held, write: Turn, cameFirst: boolean): Held | null {
  const verdict = judge(held.turn, write, "live", cameFirst);
  if (verdict === "refuse") return null;
  return withTurn(verdict === "replace" ? { ...held, subjects: [] } : held, applyVerdict(verdict, held.turn, write));
}

/** Only users and conversations are remembered: the other subjects follow from the turn as it is now. */
function withTurn(held: Held, turn: Turn): Held {
  const earlier = held.subjects.filter((subject) => /^\w+$/.test(subject)).slice(-REMEMBERED_SUBJECTS);
  return { ...held, turn, subjects: [...new Set([...turnSubjects(turn), ...earlier])] };
}
