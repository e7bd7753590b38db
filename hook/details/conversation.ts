// What the sender remembers of a conversation between its events: a small file of ids, times, paths and digests.
import fs from "node:fs";
import { join } from "node:path";
import { shortDigest } from "../../schema/short-digest.ts";
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";
import type { Spool } from "../spool/layout.ts";
import { namesIn, readIfPossible, removeFile, replaceFile, unlessMissing } from "../system/disk/files.ts";
import type { Repository } from "../system/git/repository.ts";
import type { Ending, HookEvent } from "./hook-event.ts";

export type KnownTurn = {
  /** The hooks' id, or the transcript's for a turn that had no hook. */
  id: string;
  transcriptId: string | null;
  /** The turn lay within these times. */
  from: number;
  to: number;
  isSubagent: boolean;
  /** Its transcript showed that it went into an excluded folder. Its subagents may ask long after that was read. */
  isExcluded: boolean;
  /** What its hooks have told, if any ran. */
  hooks: { prompt: string | null; answer: Ending | null; hasPrompt: boolean; hasEnded: boolean } | null;
  /** Noted only where there are several roots to choose from. */
  editedFiles?: string[];
  /** The repository of each root, as it was at the turn's latest stop. It goes once the details are queued. */
  git?: { endedAt: number; repositories: (Repository | null)[] };
};

export type Conversation = {
  /** The latest turns, in the order in which they became known. */
  turns: KnownTurn[];
  /** The start of the last turn whose details were read. Nothing before it is read again. */
  readFrom: number | null;
  /** Digests of the latest details that were queued, so that the same are not sent twice. */
  sent: string[];
};

type Ids = Pick<HookEvent, "agent" | "conversationId" | "generationId">;

const KEPT_TURNS = 50;
const MOST_TURNS = 500;
const KEPT_DIGESTS = 200;
const KEPT_EDITS = 50;
const KEPT_CONVERSATIONS = 2000;
const KEPT_MS = 30 * 24 * 60 * 60_000;

export function readConversation(spool: Spool, event: Ids): Conversation {
  try {
    const { turns, readFrom, sent } = JSON.parse(String(readIfPossible(pathOf(spool, event))));
    return { turns: [...turns], readFrom, sent: [...sent] };
  } catch {
    return { turns: [], readFrom: null, sent: [] };
  }
}

export function writeConversation(spool: Spool, event: HookEvent, { turns, readFrom, sent }: Conversation): void {
  // Turns that are still to be read are needed whole, however many there are after an outage of the sender.
  const isUnread = ({ git }: KnownTurn): boolean => git !== undefined;
  const latest = turns.filter((turn, index) => index >= turns.length - KEPT_TURNS || isUnread(turn));
  const kept = { turns: latest.slice(-MOST_TURNS), readFrom, sent: sent.slice(-KEPT_DIGESTS) };
  replaceFile(pathOf(spool, event), JSON.stringify(kept), { isDurable: false });
}

export function forgetOldConversations(spool: Spool): void {
  const files = [...namesIn(spool.conversations)]
    .map((name) => join(spool.conversations, name))
    .map((path) => ({ path, ageMs: Date.now() - (unlessMissing(() => fs.statSync(path).mtimeMs) ?? 0) }))
    .sort((a, b) => a.ageMs - b.ageMs);
  for (const [rank, { path, ageMs }] of files.entries()) {
    if (rank >= KEPT_CONVERSATIONS || ageMs > KEPT_MS) removeFile(path);
  }
}

/** Notes what an event tells of its turn. `since` is the earliest that a turn without a prompt's hook is taken to begin. */
export function noteEvent({ turns }: Conversation, event: HookEvent, since: number): KnownTurn | null {
  if (event.generationId === null) return null;
  const hasPrompt = event.roles.includes("prompt");
  const from = hasPrompt ? event.at : Math.min(event.at, turns.at(-1)?.to ?? since);
  const turn = findOrAdd(turns, event.generationId, from, event.isSubagent);
  turn.to = Math.max(turn.to, event.at);
  turn.hooks = {
    prompt: turn.hooks?.prompt ?? event.prompt,
    answer: event.answer ?? turn.hooks?.answer ?? null,
    hasPrompt: hasPrompt || turn.hooks?.hasPrompt === true,
    hasEnded: event.ends === "turn" || turn.hooks?.hasEnded === true,
  };
  if (event.editedFile && event.roots.length > 1) {
    turn.editedFiles = [...new Set([...(turn.editedFiles ?? []), event.editedFile])].slice(0, KEPT_EDITS);
  }
  return turn;
}

/** Notes the times that a transcript gives a turn. Without an end there, its start is only to the minute. */
export function noteTimes(known: KnownTurn, turn: TranscriptTurn): void {
  const [start, end] = [Date.parse(turn.started_at ?? ""), Date.parse(turn.ended_at ?? "")];
  known.transcriptId = turn.generation_id;
  known.isSubagent ||= turn.origin === "subagent";
  if (end) known.to = Math.max(known.to, end);
  if (start && end) known.from = known.hooks?.hasPrompt ? Math.min(known.from, start) : start;
  else if (start && !known.hooks?.hasPrompt) known.from = Math.max(known.from, start);
}

export function findOrAdd(turns: KnownTurn[], id: string, from: number, isSubagent: boolean): KnownTurn {
  const known = turns.find((turn) => turn.id === id);
  if (known) return known;
  const added = { id, transcriptId: null, from, to: from, isSubagent, isExcluded: false, hooks: null };
  turns.push(added);
  return added;
}

function pathOf(spool: Spool, { agent, conversationId, generationId }: Ids): string {
  return join(spool.conversations, shortDigest(`${agent} ${conversationId ?? generationId}`));
}
