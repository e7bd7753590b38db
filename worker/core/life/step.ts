// The transitions between the phases that phases.ts describes.

import { SECOND } from "../../../schema/time.ts";
import { backoffMs } from "../backoff.ts";
import { isErased, turnSubjects } from "../erasures.ts";
import { isNews, isSameTurn, mergeTurns } from "../merge/merge.ts";
import { hasEdits, withPlaceholder } from "../merge/placeholder.ts";
import { hasText, idOfTurn, isPaired, type Turn, userOf } from "../merge/turn.ts";
import { twinConversationOf } from "../twins/sketch.ts";
import { type Held, newHeld, settlesAt, textlessUntil, turnsOf, withEvent, withStored } from "./held.ts";
import { endDelivery, nextDeliveryAt, startDeliveries } from "./outbox.ts";
import { persist } from "./persist.ts";
import type {
  Answer,
  Arrival,
  Context,
  Effect,
  Holding,
  Input,
  Lookup,
  Refusal,
  Saved,
  State,
  Step,
  TurnOutcome,
} from "./phases.ts";

type Calling = Extract<State, { phase: "opening" | "storing" }>;

/** The state of an object that has just started, from what it had saved. */
export function restore(saved: Saved | undefined, alarmAt: number | null): State {
  if (!saved) return { phase: "empty" };
  const { in_store: inStore, ...held } = saved;
  const disk = { alarmAt, inStore };
  return inStore?.part === "none"
    ? { phase: "waiting", held, disk, lookup: { stored: null, erasures: inStore.erasures } }
    : { phase: "asleep", held, disk };
}

function isCalling(state: State): state is Calling {
  return state.phase === "opening" || state.phase === "storing";
}

export function step(state: State, input: Input, context: Context): Step {
  const unchanged = { state, effects: [] };
  switch (input.type) {
    case "events":
      return onEvents(state, input.arrivals, context);
    case "timed_out":
      return isCalling(state) && ticketsOf(state).includes(input.ticket) ? sleep(state, null, context) : unchanged;
    case "alarm":
      return onAlarm(state, context);
    case "looked_up":
      return state.phase === "opening" && state.call === input.call
        ? onLookedUp(state, input.lookup, context)
        : unchanged;
    case "twins_checked":
      if (state.phase !== "opening" || state.call !== input.call) return unchanged;
      return input.mayHaveTwin || state.arrivals.length > 0 ? open(state, state.arrivals, context) : end(state);
    case "put": {
      if (state.phase !== "storing" || state.call !== input.call) return unchanged;
      if (input.result.refusal) return onRefused(state, input.result.refusal, context);
      const { held, disk } = state;
      const holding = {
        held: input.result.stored === held.turn ? held : withStored(held, input.result.stored).held,
        disk,
      };
      const lookup = { stored: holding.held.turn, erasures: state.erasures, placed: input.result.placed };
      const next = proceed(holding, lookup, state.arrivals, context);
      return { state: next.state, effects: [...state.answers.map(answer), ...next.effects] };
    }
    case "store_failed":
      return isCalling(state) && state.call === input.call ? sleep(state, input.retryAfterMs, context) : unchanged;
    case "delivered":
      return onDelivered(state, input, context);
    case "erased":
      return state.phase === "empty" ? unchanged : refuse(state, isCalling(state) ? ticketsOf(state) : [], "erased");
  }
}

function onEvents(state: State, arrivals: Arrival[], context: Context): Step {
  const [first] = arrivals;
  if (!first) return { state, effects: [] };
  if (isCalling(state)) return { state: { ...state, arrivals: [...state.arrivals, ...arrivals] }, effects: [] };
  // Without an alarm, nothing has told a turn in memory that it has settled.
  if (state.phase === "empty" || (!state.disk && context.now >= settlesAt(state.held, context.ttlMs)))
    return open({ held: newHeld(first.event, context.now), disk: null }, arrivals, context);
  if (state.phase !== "waiting") return open(state, arrivals, context);
  // A repeat causes no write, so only a fresh look can tell that the turn has been erased.
  const isRepeat = arrivals.every(({ event }) => !isNews(state.held.turn, mergeTurns(state.held.turn, event)));
  // A stop alone causes none either, but an import may have stored the turn meanwhile.
  const isLoneStop =
    state.lookup.stored === null &&
    arrivals.some(({ event }) => event.stop !== null) &&
    !arrivals.some(({ event }) => hasText(event));
  return isRepeat || isLoneStop ? open(state, arrivals, context) : proceed(state, state.lookup, arrivals, context);
}

function onAlarm(state: State, context: Context): Step {
  if (state.phase === "empty") return { state, effects: [{ type: "clear" }] };
  const { held } = state;
  const inStore = state.disk?.inStore;
  if (isCalling(state)) {
    // A request is under way already. The object could die during it, so it needs another alarm.
    const at = context.now + SECOND;
    return { state: { ...state, disk: { alarmAt: at, inStore } }, effects: [{ type: "arm", at }] };
  }
  const holding = { held, disk: { alarmAt: null, inStore } };
  const conversationId = twinConversationOf(held.turn);
  if (inStore?.part !== "all" || mayForward(held, context) || conversationId === null)
    return open(holding, [], context);
  const call = context.serial;
  return {
    state: { phase: "opening", ...holding, call, arrivals: [] },
    effects: [{ type: "check_twins", call, id: idOfTurn(held.turn), twinConversation: conversationId }],
  };
}

function mayForward({ outbox }: Held, { targets }: Context): boolean {
  return targets.length > 0 || nextDeliveryAt(outbox) !== null;
}

function open({ held, disk }: Holding, arrivals: Arrival[], { serial: call }: Context): Step {
  const subjects = [
    ...new Set([...held.subjects, ...[...turnsOf(held), ...arrivals.map(({ event }) => event)].flatMap(turnSubjects)]),
  ];
  const conversationId =
    [held.turn, ...arrivals.map(({ event }) => event)].map(twinConversationOf).find(Boolean) ?? null;
  return {
    state: { phase: "opening", held, disk, call, arrivals },
    effects: [{ type: "look_up", call, id: idOfTurn(held.turn), subjects, twinConversation: conversationId }],
  };
}

function onLookedUp({ held, disk, arrivals }: Calling, lookup: Lookup, context: Context): Step {
  const { held: opened, dropped } = withStored(held, lookup.stored);
  const effects = dropped.map(reportForeign);
  // Save whether the store already had the complete turn. After a restart, the object would otherwise find its own write there,
  // and take the turn for one that was forwarded before.
  if (!held.is_opened && disk) effects.push({ type: "save", held: opened });
  const next = proceed({ held: opened, disk }, lookup, arrivals, context);
  return { state: next.state, effects: [...effects, ...next.effects] };
}

/** The store will not keep the turn as it was sent. Events that have come since may be another person's, and start afresh. */
function onRefused(state: Extract<State, { phase: "storing" }>, refusal: TurnOutcome, context: Context): Step {
  const answers = state.answers.map(({ ticket, outcome }) =>
    answer({ ticket, outcome: outcome === "foreign" ? outcome : refusal }),
  );
  const reports = refusal === "foreign" && answers.length === 0 ? [reportForeign(state.held.turn)] : [];
  const ended = end(state);
  const blank: Holding = { held: newHeld(state.held.turn, context.now), disk: null };
  const next = state.arrivals.length > 0 ? open(blank, state.arrivals, context) : { ...ended, effects: [] };
  return { state: next.state, effects: [...ended.effects, ...answers, ...reports, ...next.effects] };
}

function reportForeign(turn: Turn): Effect {
  return { type: "report_foreign", agent: turn.agent, user: userOf(turn) };
}

/** Once the store has answered: merges the events that have come, and then stores the turn, settles it or waits. */
function proceed(before: Holding, lookup: Lookup, arrivals: Arrival[], context: Context): Step {
  const { held: taken, answers } = takeEvents(before.held, arrivals, context.now);
  const due = settlesAt(taken, context.ttlMs);
  const isSettled = context.now >= due;
  const held =
    isSettled && hasEdits(taken.turn) ? { ...taken, turn: withPlaceholder(taken.turn, taken.last_event_at) } : taken;
  const { turn, subjects } = held;
  const { disk } = before;
  const holding = { held, disk };
  const { stored, erasures, placed } = lookup;
  const isRefused = isErased(erasures, subjects, turn.started_at);
  if (!isRefused && (turn.started_at ?? context.now) < context.cutoff) {
    return refuse(
      holding,
      arrivals.map(({ ticket }) => ticket),
      "expired",
    );
  }

  // A stored turn's alarm forwards it, and looks for a twin that was written at the same moment, when neither saw the other.
  const needsAlarm = mayForward(held, context) || twinConversationOf(turn) !== null;
  // An erased turn goes to the store too, which then refuses its id for good.
  const isDue = stored
    ? lookup.mayHaveTwin || !isSameTurn(stored, turn)
    : isPaired(turn) || (hasText(turn) && isSettled);
  if (isRefused || isDue) {
    // The object can die during the write. So it saves first if an alarm must follow the write, or if its saved copy still says
    // that the store has nothing. Otherwise it need not: the store makes the events durable, or `sleep` does if that fails.
    const savesFirst = disk ? mayForward(held, context) || (stored && disk.inStore?.part === "none") : needsAlarm;
    const kept =
      savesFirst && !isRefused && !isSettled ? persist(holding, due, undefined, context) : { disk, effects: [] };
    const call = context.serial;
    return {
      state: { phase: "storing", held, disk: kept.disk, call, arrivals: [], answers, erasures },
      effects: [...kept.effects, { type: "put", call, turn, subjects, placed }],
    };
  }

  const answered = (next: Step): Step => ({ ...next, effects: [...next.effects, ...answers.map(answer)] });
  const isReplayOfSettled = stored !== null && !disk && !placed;
  if (isReplayOfSettled) return answered(end(holding));
  if (isSettled) return answered(settle(holding, lookup, context));
  if (!stored || needsAlarm) return answered(wait(holding, lookup, context));
  return answered({ state: { phase: "waiting", held, disk: null, lookup }, effects: end(holding).effects });
}

function takeEvents(before: Held, arrivals: Arrival[], now: number): { held: Held; answers: Answer[] } {
  let held = before;
  const answers = arrivals.map(({ ticket, event }): Answer => {
    const { turn } = held;
    const next = withEvent(held, event, now);
    if (!next) return { ticket, outcome: "foreign" };
    const isApart = next.others !== held.others;
    held = next;
    if (isApart) return { ticket, outcome: "pending" };
    return { ticket, outcome: !isNews(turn, held.turn) ? "duplicate" : isPaired(held.turn) ? "paired" : "pending" };
  });
  return { held, answers };
}

function wait(
  holding: Holding,
  lookup: Lookup,
  context: Context,
  until = settlesAt(holding.held, context.ttlMs),
): Step {
  const { stored, erasures } = lookup;
  const { disk, effects } = persist(holding, until, stored ? { part: "all" } : { part: "none", erasures }, context);
  return { state: { phase: "waiting", held: holding.held, disk, lookup }, effects };
}

function settle({ held, disk }: Holding, lookup: Lookup, context: Context): Step {
  if (!hasText(held.turn)) {
    const stopAlone = { held, disk };
    return context.now < textlessUntil(held) ? wait(stopAlone, lookup, context, textlessUntil(held)) : end(stopAlone);
  }
  const { outbox, deliveries, reports } = startDeliveries(held.outbox, held.turn, context);
  const nextAt = nextDeliveryAt(outbox);
  const next =
    nextAt === null ? end({ held, disk }) : wakeAt("forwarding", { ...held, outbox, store_failures: 0 }, nextAt);
  const started = [
    ...deliveries.map((delivery): Effect => ({ type: "forward", delivery })),
    ...reports.map((report): Effect => ({ type: "report_delivery", report })),
  ];
  return { state: next.state, effects: [...next.effects, ...started] };
}

function onDelivered(
  state: State,
  { delivery, result }: Extract<Input, { type: "delivered" }>,
  context: Context,
): Step {
  if (state.phase === "empty" || !(delivery.target in state.held.outbox.targets)) return { state, effects: [] };
  const { outbox, report } = endDelivery(state.held.outbox, delivery, result, context);
  const held = { ...state.held, outbox };
  // The alarm looks at the store again, and then retries, sends a newer version or ends. Other phases set their own.
  const next: Step =
    state.phase === "forwarding"
      ? wakeAt("forwarding", held, context.now)
      : { state: { ...state, held }, effects: [{ type: "save", held }] };
  return { state: next.state, effects: [...next.effects, { type: "report_delivery", report }] };
}

/** The store has failed or is slow. The object takes the events itself, and its alarm tries again. */
function sleep(state: Calling, retryAfterMs: number | null, { now, random }: Context): Step {
  const taken = takeEvents(state.held, state.arrivals, now);
  const answers = [...(state.phase === "storing" ? state.answers : []), ...taken.answers];
  const store_failures = answers.length > 0 ? 0 : taken.held.store_failures + 1;
  const waitMs = retryAfterMs ?? (store_failures === 0 ? SECOND : backoffMs(store_failures, SECOND, random));
  const next = wakeAt("asleep", { ...taken.held, store_failures }, now + waitMs);
  return { state: next.state, effects: [...next.effects, ...answers.map(answer)] };
}

function refuse(holding: Holding, tickets: number[], outcome: Refusal): Step {
  const { state, effects } = end(holding);
  return { state, effects: [...effects, ...tickets.map((ticket) => answer({ ticket, outcome }))] };
}

function end({ disk }: Holding): Step {
  return { state: { phase: "empty" }, effects: disk ? [{ type: "clear" }] : [] };
}

function wakeAt(phase: "asleep" | "forwarding", held: Held, at: number): Step {
  return {
    state: { phase, held, disk: { alarmAt: at, inStore: undefined } },
    effects: [
      { type: "save", held },
      { type: "arm", at },
    ],
  };
}

function ticketsOf(state: Calling): number[] {
  return [...(state.phase === "storing" ? state.answers : []), ...state.arrivals].map(({ ticket }) => ticket);
}

function answer({ ticket, outcome }: Answer): Effect {
  return { type: "answer", ticket, outcome };
}
