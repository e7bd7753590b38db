// A turn can be known from its hooks (the log), from the agent's history, or from both. This pairs the two, by id or
// else by content, so that each turn exists once, under its hooks' id if it has one. It then works out whether each
// turn is over, and whether the history has caught up with the hooks.
import { onlyMarks, tableOf } from "../../schema/agents/index.ts";
import { matchTurns, sharedEndings, sketchAnswer, sketchPrompt } from "../../schema/match.ts";
import { type HistoryTurn, IDLE_MS, type Source } from "../agents/history.ts";
import type { HookEvent } from "./hook-event.ts";
import type { HookFacts, Log, LoggedTurn } from "./log.ts";
import type { TurnTime } from "./times.ts";

/** A turn of the history. `version` is its reader's. */
export type ReadTurn = { turn: HistoryTurn; source: Source; version: number; time: TurnTime };

/** A turn with all that is known of it. `read` is null if its history does not have it, or that part was not read. */
export type Turn = {
  logged: LoggedTurn;
  read: ReadTurn | null;
  /** Nothing more is expected of it, though a stop hook could yet send it back to work. */
  isOver: boolean;
  /** Either its hooks or its history show that it has ended, and the other is expected to follow. */
  isLagging: boolean;
};

/** An agent can write its history after it has run the hook. This long after the last hook, what is there is sent. */
export const SETTLED_MS = 2000;
/** This long after the last hook, a history that still lacks the turn is given up on. */
export const LAST_TRY_MS = 10_000;

type Match = { logged: LoggedTurn; isSure: boolean };
type Link = { read: ReadTurn; isSure: boolean };

/** Adds the turns that only the history knows to the log, and returns all of the log's, in order. */
export function linkTurns(
  agent: string,
  log: Log,
  history: readonly ReadTurn[],
  events: readonly HookEvent[],
  quietMs: number,
): Turn[] {
  const matches = tableOf(agent)?.transcriptMatch ? matchByContent(log, history) : new Map<ReadTurn, Match>();
  const byId = new Map(log.turns.map((logged) => [logged.id, logged]));
  const links = new Map<LoggedTurn, Link>();
  // A match by content can be unsure. It is accepted once the history has had time to catch up, unless its turn still
  // runs.
  const latest = log.turns.findLast(({ hooks, origin }) => hooks && origin !== "subagent");
  const isSessionOver = events.some(({ kind, at }) => kind === "session_end" && at >= (latest?.to ?? 0));
  const running = latest?.hooks?.endedAt === null && !isSessionOver ? latest : null;
  let previous: { source: Source; logged: LoggedTurn } | undefined;
  for (const read of history.toSorted((a, b) => Number(a.turn.copied) - Number(b.turn.copied))) {
    const { generation_id: id, copied } = read.turn;
    const match = matches.get(read);
    const known = match?.logged ?? byId.get(id);
    if (known && (copied || links.has(known))) continue;
    const logged = known ?? newTurn(read, previous?.source === read.source ? previous.logged : null);
    // An earlier sync may have logged it under the history's id, before its hook's event arrived. Drop that entry.
    byId.delete(id);
    byId.set(logged.id, logged);
    const isSure = !match || match.isSure || (quietMs >= SETTLED_MS && logged !== running);
    if (isSure) mergeHistory(logged, read);
    links.set(logged, { read, isSure });
    previous = { source: read.source, logged };
  }
  log.turns = [...byId.values()].sort((a, b) => a.from - b.from);
  const ends = events.filter(({ kind, turnId }) => kind.endsWith("_end") && turnId === null);
  return log.turns.map((logged) => stateOf(logged, links.get(logged), ends, quietMs));
}

function stateOf(logged: LoggedTurn, link: Link | undefined, ends: readonly HookEvent[], quietMs: number): Turn {
  const { hooks } = logged;
  const hasStopped = hooks !== null && hooks.endedAt !== null;
  const isSettled = quietMs >= SETTLED_MS;
  const hasEndEvent = ends.some((end) => end.at >= logged.from && isEndedBy(end, link?.read));
  if (!link) {
    const isLagging = hasStopped && logged.historyId === null;
    return { logged, read: null, isOver: hasStopped || hasEndEvent || quietMs > IDLE_MS, isLagging };
  }
  const turn = finishIfEnded(link.read.turn, hooks, hasEndEvent && isSettled);
  // A follow-up can end with the same words as the stop before it, so that a lagging history looks whole.
  const mayBeBehind = !link.isSure || (hooks?.isFollowUp === true && !isSettled);
  // An agent can write its answer just before it runs the stop's hook, which may tell more.
  const mayYetStop = turn.stop_status === "completed" && !isSettled;
  const isLagging = hasStopped ? mayBeBehind || !includesStop(turn, hooks) : hasEndEvent ? !turn.finished : mayYetStop;
  return { logged, read: { ...link.read, turn }, isOver: hasStopped || turn.finished, isLagging };
}

/** Whether an event without a turn id ends this turn, given that it came after the turn began. */
function isEndedBy({ kind, agent, origin, transcriptPaths }: HookEvent, read: ReadTurn | undefined): boolean {
  if (kind === "session_end") return true;
  if (kind === "turn_end") return onlyMarks(agent) && origin !== "subagent" && read?.turn.origin !== "subagent";
  return read?.source.isSubagent === true && transcriptPaths.includes(read.source.name);
}

/** A turn without a time of its own began no sooner than the one before it. */
function newTurn({ turn, time }: ReadTurn, previous: LoggedTurn | null): LoggedTurn {
  const from = time.isExact ? time.from : Math.max(time.from, previous?.from ?? 0);
  const after = previous?.hooks ? previous.to : previous?.placedAt;
  const span = { from, startedBy: Math.max(from, time.startedBy), to: Math.max(from, time.to) };
  return {
    id: turn.generation_id,
    historyId: turn.generation_id,
    origin: turn.origin,
    ...span,
    ...(!time.isExact && after !== undefined && { placedAt: Math.max(time.at, after + 1) }),
    hooks: null,
    sent: null,
  };
}

function matchByContent(log: Log, history: readonly ReadTurn[]): Map<ReadTurn, Match> {
  const hooked = log.turns.flatMap((logged) => {
    const { id, historyId, startedBy: startedAt, hooks, origin } = logged;
    return hooks && origin !== "subagent" ? { ...hooks, id, historyId, startedAt, logged } : [];
  });
  const sketches = (hooked.length > 0 ? history : [])
    .filter(({ turn }) => turn.origin !== "subagent")
    .map((read) => {
      const { generation_id: id, prompts, messages, started_at, stop_status } = read.turn;
      return {
        id,
        read,
        isAborted: stop_status === "aborted",
        seenAt: Infinity,
        startedAt: started_at === null ? null : read.time.at,
        endedAt: read.time.isExact ? read.time.to : null,
        prompt: prompts[0] === undefined ? null : sketchPrompt(prompts[0]),
        answer: sketchAnswer(messages.map(({ text }) => text)),
      };
    });
  const pairs = matchTurns(sketches, hooked);
  return new Map(pairs.map(({ read, hooked, isSure }) => [read.read, { logged: hooked.logged, isSure }]));
}

/** Adds the history's id, origin and times to the logged turn. */
function mergeHistory(logged: LoggedTurn, { turn, time }: ReadTurn): void {
  logged.historyId = turn.generation_id;
  logged.origin = turn.origin;
  if (time.isExact) {
    logged.from = Math.min(logged.startedBy, time.from);
    logged.startedBy = logged.from;
    logged.to = Math.max(logged.to, time.to);
  } else if (!logged.hooks) logged.to = logged.sent ? logged.to : Math.max(logged.to, time.to);
  // The history narrows down when a turn without a prompt's hook began.
  else if (logged.hooks.prompt === null) logged.from = Math.min(logged.startedBy, Math.max(logged.from, time.from));
}

/**
 * Whether the history has reached the stop that the hooks reported. Any stop may match, since a follow-up may have been
 * written after it.
 */
function includesStop({ messages, finished }: HistoryTurn, { answer }: HookFacts): boolean {
  if (answer.length === 0) return finished;
  const stops = messages.filter(({ ends_stop }) => ends_stop).map(({ text }) => [text]);
  return [messages.map(({ text }) => text), ...stops].some((said) => sharedEndings(sketchAnswer(said), answer) > 0);
}

/**
 * Marks a turn as finished when the hooks show that it is, and its history does not. A hook can run before the record
 * that closes a turn is written, and some histories have no such record.
 */
function finishIfEnded(turn: HistoryTurn, hooks: HookFacts | null, hasEndEvent: boolean): HistoryTurn {
  const last = turn.messages.at(-1);
  if (turn.finished) return turn;
  const isAnswer = hooks
    ? sharedEndings(sketchAnswer([last?.text ?? ""]), hooks.answer) > 0
    : hasEndEvent && turn.endsInMessage;
  if (!last || !isAnswer) return { ...turn, finished: hasEndEvent };
  return {
    ...turn,
    finished: true,
    stop_status: "completed",
    messages: turn.messages.with(-1, { ...last, ends_stop: true }),
  };
}
