// Runs an agent's reader on a whole file, on its end, or on all of a laptop's files.
import * as fs from "node:fs";
import type { JsonObject } from "../../schema/decode.ts";
import type { TranscriptTurn } from "../../schema/transcript-turn.ts";
import { namesOf, possibleWorkspaces, type Transcript } from "./files.ts";
import type { Findings, Source } from "./format.ts";
import { documentRecords, lineRecords, type OpenFile, openRegularFile } from "./records.ts";

export type TranscriptReport = {
  /** "not_understood" is a file that gave no turn and has records of an unknown shape. */
  problem: "missing" | "unreadable" | "not_understood" | null;
  agentVersion: string | null;
  /** Broken or unknown records, which were passed over. */
  unknownRecords: number;
};

/** With neither an id nor a time, the latest turn is wanted. */
export type WantedTurn = {
  generationId?: string;
  /** When the hook ran. Without an id, it picks the last turn that had begun by then. */
  at?: number;
  /** The agent is known to have stopped, so the last turn is over even if the file does not say so. */
  isOver?: boolean;
};

export type HistoryItem = { transcript: Transcript } & ({ turn: TranscriptTurn } | { report: TranscriptReport });

/** A file that nobody has written for this long has no turn in progress. */
const IDLE_MS = 60 * 60 * 1000;
const FIRST_WINDOW_BYTES = 256 * 1024;
/** A named turn is looked for this many turns before its hook's time. */
const SEARCHED_TURNS = 50;
/** A file whose end has no turn, and this many records of an unknown shape, is not searched further. */
const HOPELESS_RECORDS = 1000;
const NO_REPORT: TranscriptReport = { problem: null, agentVersion: null, unknownRecords: 0 };

/** Every turn of one file, each as it ends. The generator returns the report. */
export function readTurns(transcript: Transcript): Generator<TranscriptTurn, TranscriptReport> {
  return readFrom(transcript, sourceOf(transcript), 0);
}

/**
 * One turn, from the end of the file. It reads a window four times as large each time, until that holds the turn's
 * start or shows that the turn is not there. A null turn without a problem means that the file may be lagging.
 */
export function readTurn(
  transcript: Transcript,
  wanted: WantedTurn = {},
): TranscriptReport & { turn: TranscriptTurn | null } {
  const { generationId, at = Infinity } = wanted;
  const source = sourceOf(transcript);
  source.isOver ||= wanted.isOver === true;
  for (let window = FIRST_WINDOW_BYTES; ; window *= 4) {
    const from = windowStart(transcript, window);
    const turns = readFrom(transcript, source, from);
    let turn: TranscriptTurn | null = null;
    let earlier = 0;
    let step = turns.next();
    for (let isFirst = true; !step.done; step = turns.next(), isFirst = false) {
      const found = step.value;
      // What looks like a window's first prompt can be the middle of something, unless the agent gave it an id.
      if (isFirst && from > 0 && !found.hooks_know_id) continue;
      const hadBegun = !(Date.parse(found.started_at ?? "") > at);
      if (hadBegun) earlier++;
      if (generationId ? found.generation_id === generationId : hadBegun && !found.usage_estimated) turn = found;
    }
    const report = step.value;
    if (turn || from === 0 || isHopeless(report) || earlier >= SEARCHED_TURNS) return { ...report, turn };
  }
}

/**
 * The turns that went on at or after a time, read from the end of the file like `readTurn`. This finds those that no
 * hook tells of: compactions and interrupts. A turn without a time counts as new. The generator returns the report.
 */
export function* readTurnsSince(transcript: Transcript, since: number): Generator<TranscriptTurn, TranscriptReport> {
  const source = sourceOf(transcript);
  const isOlder = (turn: TranscriptTurn): boolean => Date.parse(turn.ended_at ?? turn.started_at ?? "") < since;
  let from = 0;
  for (let window = FIRST_WINDOW_BYTES; ; window *= 4) {
    from = windowStart(transcript, window);
    if (from === 0) break;
    const probe = readFrom(transcript, source, from);
    const step = probe.next();
    probe.return(NO_REPORT);
    if (step.done && isHopeless(step.value)) return step.value;
    // A compaction can lie inside a turn that began before the window.
    if (!step.done && isOlder(step.value) && !step.value.usage_estimated) break;
  }
  const turns = readFrom(transcript, source, from);
  try {
    for (let step = turns.next(); ; step = turns.next()) {
      if (step.done) return step.value;
      if (!isOlder(step.value)) yield step.value;
    }
  } finally {
    // Closes the file when the caller stops early.
    turns.return(NO_REPORT);
  }
}

/**
 * Every turn of these files once, and a report after each file. A fork's copy of a turn comes last, and only if the
 * original is in none of them.
 */
export function* readHistory(transcripts: readonly Transcript[]): Generator<HistoryItem> {
  const given = new Set<string>();
  const copies = new Map<string, Transcript>();
  const workspaces = new Map<string, string | null>();
  const keyOf = (turn: TranscriptTurn): string => `${turn.agent} ${turn.generation_id}`;
  for (const transcript of transcripts) {
    const turns = readFrom(transcript, sourceOf(transcript, workspaces), 0);
    try {
      let step = turns.next();
      for (; !step.done; step = turns.next()) {
        const key = keyOf(step.value);
        if (given.has(key)) continue;
        if (step.value.copied) copies.set(key, copies.get(key) ?? transcript);
        else {
          given.add(key);
          copies.delete(key);
          yield { transcript, turn: step.value };
        }
      }
      yield { transcript, report: step.value };
    } finally {
      // Closes the file when the caller stops early.
      turns.return(NO_REPORT);
    }
  }
  for (const transcript of new Set(copies.values())) {
    for (const turn of readTurns(transcript)) if (copies.delete(keyOf(turn))) yield { transcript, turn };
  }
}

function isHopeless({ problem, unknownRecords }: TranscriptReport): boolean {
  return problem === "not_understood" ? unknownRecords >= HOPELESS_RECORDS : problem !== null;
}

/** `workspaces` remembers each project's, since finding one walks the disk. */
function sourceOf(transcript: Transcript, workspaces = new Map<string, string | null>()): Source {
  const { id = "", parent } = namesOf(transcript);
  const { format, root, path } = transcript;
  const project = root + path.slice(root.length).split(/[\\/]/, 2).join("/");
  if (!workspaces.has(project)) {
    const [only = null, ...others] = possibleWorkspaces(transcript);
    workspaces.set(project, others.length === 0 ? only : null);
  }
  return {
    conversationId: parent ?? id,
    fileId: id,
    isSubagent: parent !== undefined,
    cwd: workspaces.get(project) ?? null,
    isPartial: false,
    isOver: parent !== undefined && format.isOver?.(path) === true,
  };
}

function* readFrom(transcript: Transcript, source: Source, from: number): Generator<TranscriptTurn, TranscriptReport> {
  const findings: Findings = { agentVersion: null, unknownRecords: 0 };
  let file: OpenFile | undefined;
  try {
    file = openRegularFile(transcript.path);
    const isOver = source.isOver || Date.now() - file.modifiedAt > IDLE_MS;
    const records = recordsOf(transcript, file, from, findings);
    let hasTurns = false;
    for (const turn of transcript.format.read(records, { ...source, isOver, isPartial: from > 0 }, findings)) {
      hasTurns = true;
      yield turn;
    }
    return { ...findings, problem: !hasTurns && findings.unknownRecords > 0 ? "not_understood" : null };
  } catch (error) {
    return { ...findings, problem: (error as NodeJS.ErrnoException).code === "ENOENT" ? "missing" : "unreadable" };
  } finally {
    if (file) fs.closeSync(file.fd);
  }
}

function* recordsOf(transcript: Transcript, file: OpenFile, from: number, findings: Findings): Generator<JsonObject> {
  const { format } = transcript;
  if (from > 0 && format.hasHeader) {
    const [header] = lineRecords({ ...file, size: Math.min(file.size, FIRST_WINDOW_BYTES * 4) }, 0, format, findings);
    if (header) yield header;
  }
  yield* isDocument(transcript) ? documentRecords(file, findings) : lineRecords(file, from, format, findings);
}

function windowStart(transcript: Transcript, window: number): number {
  return isDocument(transcript) ? 0 : Math.max(0, transcript.bytes - window);
}

/** Old versions of Gemini CLI keep a conversation as one JSON object, which has no end to read from. */
function isDocument({ path }: Transcript): boolean {
  return path.endsWith(".json");
}
