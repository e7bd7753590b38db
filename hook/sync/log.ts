// A conversation's log is what the laptop remembers of it between syncs: a small file of ids, times, paths and digests.

import fs from "node:fs";
import { join } from "node:path";
import type { FileRuns } from "../../schema/lines/runs.ts";
import { shortDigest } from "../../schema/short-digest.ts";
import { DAY, HOUR } from "../../schema/time.ts";
import type { Origin } from "../../schema/transcript-turn.ts";
import type { Checkout } from "../../schema/turn-details.ts";
import type { Cursor } from "../agents/history.ts";
import type { Spool } from "../spool/layout.ts";
import { namesIn, readIfPossible, removeFile, replaceFile, tryToWrite, unlessMissing } from "../system/disk/files.ts";
import { type HookEvent, rootsOfEvent } from "./hook-event.ts";

export type Conversation = { agent: string; id: string };

/** A turn began between `from` and `startedBy`, which are equal where its start is known, and went on until `to`. */
export type Span = { from: number; startedBy: number; to: number };

/** The fingerprints of edits, by their whole paths, and the stamp of the masks with which they were made. */
export type HookedEdits = { masks: string; files: FileRuns[] };

/** What a turn's hooks have told. `prompt` and `answer` are as in schema/match.ts. */
export type HookFacts = {
  prompt: string | null;
  answer: string[];
  /** The time of its latest stop, as the payload names it. */
  endedAt: number | null;
  isFollowUp: boolean;
  roots: string[];
  /** Noted only where there are several roots to choose from. */
  editedFiles: string[];
  written?: HookedEdits;
  /** The state of git at the turn's latest stop, and the time of that stop. */
  git: { at: number; checkout: Checkout | null } | null;
};

export type LoggedTurn = Span & {
  /** The hooks' id, or the history's for a turn that had no hook. */
  id: string;
  historyId: string | null;
  origin: Origin;
  hooks: HookFacts | null;
  /**
   * The start to report, if the history's time is inexact. It keeps the turn after an earlier one that hooks have
   * timed.
   */
  placedAt?: number;
  /** A digest of its latest details that were queued. */
  sent: string | null;
};

export type Log = {
  format: 2;
  /** The latest turns, in the order in which they began. */
  turns: LoggedTurn[];
  /** By source: the reader's version and the stamp at its last reading, and where the next begins. */
  sources: Record<string, { version: number; stamp: string; cursor: Cursor | null }>;
  /** The time of the latest `AgentCost` that has been sent. A later one has all turns sent again. */
  costAt?: number;
  /** See loose-edits.ts. `sent` is a digest of what was last queued. */
  looseEdits?: { id: string; written?: HookedEdits; sent: string | null }[];
  /** This and the rest are as the latest events gave them. */
  transcriptPaths: string[];
  roots: string[];
  userEmail: string | null;
  agentVersion: string | null;
};

/** A turn whose start nothing tells is taken to have lasted no longer. */
export const LONGEST_TURN_MS = HOUR;
const KEPT_TURNS = 50;
const KEPT_PATHS = 20;
const KEPT_EDITS = 50;
const KEPT_LOGS = 2000;
const KEPT_MS = 30 * DAY;

export function emptyLog(): Log {
  const named = { transcriptPaths: [], roots: [], userEmail: null, agentVersion: null };
  return { format: 2, turns: [], sources: {}, ...named };
}

/** A log that is missing or damaged reads as empty. The server knows a turn that is then sent again. */
export function readLog(spool: Spool, conversation: Conversation): Log {
  try {
    const log = JSON.parse(String(readIfPossible(pathOf(spool, conversation))));
    const turns = log.format === 2 ? log.turns.slice() : log.turns.map(fromFirstFormat);
    return log.format === 2 ? { ...emptyLog(), ...log, turns } : { ...emptyLog(), turns };
  } catch {
    return emptyLog();
  }
}

/** `open` are the turns that a later sync needs, however many there are after an outage of the sender. */
export function writeLog(spool: Spool, conversation: Conversation, log: Log, open: ReadonlySet<LoggedTurn>): void {
  const turns = log.turns.filter((turn, index) => index >= log.turns.length - KEPT_TURNS || open.has(turn));
  if (turns.length + log.transcriptPaths.length === 0 && !log.looseEdits) return;
  tryToWrite(() => replaceFile(pathOf(spool, conversation), JSON.stringify({ ...log, turns }), { isDurable: false }));
}

export function forgetOldLogs(spool: Spool): void {
  const files = [...namesIn(spool.conversations)]
    .map((name) => join(spool.conversations, name))
    .map((path) => ({ path, ageMs: Date.now() - (unlessMissing(() => fs.statSync(path).mtimeMs) ?? 0) }))
    .sort((a, b) => a.ageMs - b.ageMs);
  for (const [rank, { path, ageMs }] of files.entries()) {
    if (rank >= KEPT_LOGS || ageMs > KEPT_MS) removeFile(path);
  }
}

/** Adds an event to the log, and returns its turn if it names one. Adding the same event twice changes nothing. */
export function noteEvent(log: Log, event: HookEvent): LoggedTurn | null {
  const { at, kind, turnId } = event;
  if (kind !== "details") noteContext(log, event);
  if (turnId === null) return null;
  const turn = log.turns.find(({ id }) => id === turnId) ?? addTurn(log, turnId, event);
  if (kind === "details") return turn;
  turn.hooks ??= { prompt: null, answer: [], endedAt: null, isFollowUp: false, roots: [], editedFiles: [], git: null };
  const { hooks } = turn;
  const isLatest = at >= turn.to || hooks.endedAt === null;
  if (event.prompt !== null && hooks.prompt === null) {
    hooks.prompt = event.prompt;
    // Its history may have shown an earlier start already.
    turn.startedBy = Math.min(turn.startedBy, at);
    turn.from = turn.startedBy;
  }
  if (kind === "turn_end" && isLatest) {
    hooks.endedAt = event.namedAt;
    hooks.isFollowUp = event.isFollowUp;
  }
  if (event.answer.length > 0 && (isLatest || hooks.answer.length === 0)) hooks.answer = event.answer;
  if (hooks.roots.length === 0 || (kind === "turn_end" && event.roots.length > 0)) hooks.roots = rootsOfEvent(event);
  if (kind === "activity" && event.roots.length > 1) {
    hooks.editedFiles = [...new Set([...hooks.editedFiles, ...event.files])].slice(0, KEPT_EDITS);
  }
  turn.to = Math.max(turn.to, at);
  return turn;
}

function noteContext(log: Log, event: HookEvent): void {
  const earlier = log.transcriptPaths.filter((path) => !event.transcriptPaths.includes(path));
  log.transcriptPaths = [...earlier, ...event.transcriptPaths].slice(-KEPT_PATHS);
  if (event.roots.length > 0) log.roots = rootsOfEvent(event);
  log.userEmail = event.userEmail ?? log.userEmail;
  log.agentVersion = event.agentVersion ?? log.agentVersion;
}

/** Until its prompt or its history says more, it began some time after the turn before it. */
function addTurn(log: Log, id: string, { at, origin }: HookEvent): LoggedTurn {
  const before = log.turns.findLast((turn) => turn.origin !== "subagent" && turn.from <= at);
  // Without hooks, `to` may be only the latest that a turn can have ended. That turn may even be this one.
  const earliest = before?.hooks ? before.to : (before?.from ?? 0);
  const from = Math.min(at, Math.max(earliest, at - LONGEST_TURN_MS));
  const turn = { id, historyId: null, origin, from, startedBy: at, to: at, hooks: null, sent: null };
  log.turns.push(turn);
  return turn;
}

type FirstFormatTurn = Pick<LoggedTurn, "id" | "from" | "to"> & {
  transcriptId: string | null;
  isSubagent: boolean;
  hooks: { prompt: string | null; answer: { digest: string } | null; hasEnded: boolean } | null;
};

/** As version 0.2.0 wrote it. */
function fromFirstFormat({ id, transcriptId, from, to, isSubagent, hooks }: FirstFormatTurn): LoggedTurn {
  const facts = hooks && {
    prompt: hooks.prompt,
    answer: hooks.answer ? [hooks.answer.digest] : [],
    endedAt: hooks.hasEnded ? to : null,
    isFollowUp: false,
    roots: [],
    editedFiles: [],
    git: null,
  };
  const origin = isSubagent ? "subagent" : "user";
  return { id, historyId: transcriptId, origin, from, startedBy: from, to, hooks: facts, sent: null };
}

function pathOf(spool: Spool, { agent, id }: Conversation): string {
  return join(spool.conversations, shortDigest(`${agent} ${id}`));
}
