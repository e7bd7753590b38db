// The turns that no hook tells the end of: interrupts, compactions, subagents, and all of a mode without hooks.
import { MINUTE } from "../../schema/time.ts";
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";
import { installerNamed } from "../agents/index.ts";
import { readTurns, readTurnsSince, subagentTranscripts, type Transcript } from "../transcripts/index.ts";
import { type Conversation, findOrAdd, type KnownTurn, noteTimes } from "./conversation.ts";
import type { HookEvent } from "./hook-event.ts";
import { asOfStop } from "./own-turn.ts";
import type { Permission } from "./permission.ts";

export type NeighbourSearch = {
  event: HookEvent;
  file: Transcript;
  conversation: Conversation;
  permission: Permission;
  /** When the agent was set up. */
  since: number;
  /** Turns that ended before this are not read. */
  readFrom: number;
  /** The agent has had time to finish writing. */
  isSettled: boolean;
};

/** The file's finished turns that may be sent, and for which no hook is due. Every turn is noted, for its subagents. */
export function* unannouncedTurns(search: NeighbourSearch): Generator<TranscriptTurn> {
  const { event, file, permission } = search;
  let held: { turn: TranscriptTurn; known: KnownTurn } | null = null;
  for (const read of readTurnsSince(file, search.readFrom)) {
    const start = Date.parse(read.started_at ?? "");
    if (read.copied || read.origin === "subagent" || read.conversation_id !== event.conversationId || !start) continue;
    // A transcript names only the folder in which a turn began. The next one begins where it ended.
    const hasMoved = held && !held.known.hooks?.hasEnded && read.cwd !== held.turn.cwd;
    if (held && hasMoved && permission.isExcluded({ ...read, files_edited: [] })) held.known.isExcluded = true;
    if (held && !held.known.isExcluded) yield held.turn;
    held = null;
    if (start > event.at) break;
    const known = knownAs(read, start, search);
    const turn = event.ends === "session" ? { ...read, finished: true } : read;
    if (permission.allowsTurn(known, turn) && turn.finished && isDue(turn, known, search)) held = { turn, known };
  }
  if (held) yield held.turn;
}

/**
 * The turns of a run without hooks, at its end. They have a start only to the minute, if any, and no end. The same file
 * can hold an editor's turns, so only what began after the conversation's last hook counts. Returns whether the file
 * shows the run's end.
 */
export function* turnsWithoutHooks(search: NeighbourSearch): Generator<TranscriptTurn, boolean> {
  const { event, file, conversation, permission, readFrom, isSettled } = search;
  if (!installerNamed(event.agent)?.hasModeWithoutHooks || event.ends !== "session") return true;
  const lastHookAt = Math.max(0, ...conversation.turns.map(({ hooks, to }) => (hooks ? to : 0)));
  let [named, isOver] = [0, false];
  for (const turn of readTurnsSince(file, readFrom - MINUTE)) {
    named = Date.parse(turn.started_at ?? "") || named;
    isOver = turn.finished;
    const created = Math.floor(file.createdAt);
    const from = named ? Math.min(Math.max(named, created), named + MINUTE) : created;
    const isEditors = lastHookAt > 0 && (named <= lastHookAt || isHooked(turn, conversation));
    if (isEditors || from < readFrom || turn.conversation_id !== event.conversationId) continue;
    const known = findOrAdd(conversation.turns, turn.generation_id, from, false);
    if (known.transcriptId === null) Object.assign(known, { transcriptId: turn.generation_id, to: event.at });
    if (permission.allowsTurn(known, turn) && (turn.finished || isSettled)) yield { ...turn, finished: true };
  }
  return isOver || lastHookAt > 0;
}

/** The finished turns of the conversation's subagents. Returns whether the one that the event names has finished. */
export function* subagentTurns(search: NeighbourSearch, named: Transcript | null): Generator<TranscriptTurn, boolean> {
  const { event, file, permission, readFrom } = search;
  const others = subagentTranscripts(file, event.conversationId ?? "", readFrom - MINUTE);
  let isNamedOver = named === null;
  for (const each of [...(named ? [named] : []), ...others.filter(({ path }) => path !== named?.path)]) {
    const isNamed = each === named;
    for (const read of readTurns(each)) {
      const stopped = isNamed ? asOfStop(read, event.answer) : read;
      const isOver = stopped.finished || (search.isSettled && event.ends === "session");
      if (isNamed) isNamedOver = isOver;
      if (read.copied || read.origin === "user" || !(isOver || (isNamed && search.isSettled))) continue;
      const turn = isOver ? { ...stopped, finished: true } : stopped;
      const to = Date.parse(turn.ended_at ?? "");
      const from = to ? Date.parse(turn.started_at ?? "") : each.createdAt;
      const isOurs = turn.conversation_id === event.conversationId;
      if (isOurs && permission.allowsSubagent(turn, from, to || each.modifiedAt, isNamed)) yield turn;
    }
  }
  return isNamedOver;
}

function knownAs(turn: TranscriptTurn, start: number, { conversation: { turns }, since }: NeighbourSearch): KnownTurn {
  const id = turn.generation_id;
  const listed =
    turns.find(({ hooks, transcriptId }) => hooks && transcriptId === id) ?? turns.find((each) => each.id === id);
  // The list is for finding subagents' parents. A compaction is none, though it can lie within one.
  const known = listed ?? findOrAdd(start >= since && !turn.usage_estimated ? turns : [], id, start, false);
  noteTimes(known, turn);
  return known;
}

/** A turn that completed has a hook of its own, which may yet exclude it, or give it another id. */
function isDue(turn: TranscriptTurn, known: KnownTurn, { event, conversation }: NeighbourSearch): boolean {
  if (known.id === event.generationId || known.id !== turn.generation_id) return false;
  // Once its own hook has been dealt with, it is sent again if it has changed, as when its transcript lagged for long.
  if (known.hooks?.hasEnded) return known.git === undefined;
  if (turn.stop_status === "completed") return turn.origin === "system" && turn.prompts.length === 0;
  if (turn.hooks_know_id) return true;
  // A hook whose turn was not found in the file may be this one's.
  return !conversation.turns.some(
    ({ hooks, transcriptId, to }) => hooks && !transcriptId && to >= known.from && to <= known.to + MINUTE,
  );
}

function isHooked({ generation_id }: TranscriptTurn, { turns }: Conversation): boolean {
  return turns.some(({ hooks, transcriptId }) => hooks && transcriptId === generation_id);
}
