// What the loop rules need from an agent. The rules work on `LoopEvent`s, in which every turn, a follow-up too, has its
// own id and a count. Cursor's hooks give those directly. Other agents keep one id through all follow-ups, so their
// adapters return `Signal`s, which hook/loops/threads.ts numbers and turns into `LoopEvent`s.
import fs from "node:fs";
import type { JsonObject } from "../../schema/decode.ts";
import type { StopStatus, Usage } from "../../schema/event.ts";
import type { Fields } from "../../schema/fields.ts";
import type { Recognized } from "../../schema/normalize.ts";
import { normalizePath } from "../../schema/workspace.ts";
import type { TranscriptFiles } from "./kit/transcript-files.ts";

export type LoopAdapter = {
  /** Null for a payload that no rule cares about. Unlike the server, rules count a prompt or response without text. */
  read: (recognized: Recognized, place: Place) => LoopEvent | Signal | null;
  /** The hook's output that gives the agent another turn. */
  reply: (message: string) => JsonObject;
  /** The folders whose rules apply, if those are not just the ones that the payload names. */
  folders?: (named: string[], env: NodeJS.ProcessEnv) => string[];
  /** For an agent whose hooks do not tell its tokens, or every end of a turn. */
  records?: RecordsTable;
  /** What `turnlog loop` says of the agent as it sets a rule, or only the one that is named. */
  caveat?: { text: string; rule?: "until" | "review" | "learn" };
};

/**
 * How the rules read a transcript. Only `files` are opened. For speed, a line is parsed only if it contains one of the
 * `clues`.
 */
export type RecordsTable = {
  files: TranscriptFiles;
  clues: readonly string[];
  read: (record: JsonObject) => RecordMeaning | null;
  /** For an agent whose stop has no text: the answer among the last records, or null if it is not written yet. */
  findAnswer?: (records: JsonObject[], stop: Fields) => string | null;
};

/** A model call, or the end of a turn. A summary counts only in a transcript that records no call itself. */
export type RecordMeaning = Cutoff | { id: string | null; tokens: number; isSummary?: true };

/** Why a turn ended without a stop. */
export type Cutoff = "interrupted" | "failed" | "agent_limit";

export type Transcript = { path: string; size: number; changedAt: number };

/** What every event says of where it happened. */
export type Place = { agent: string; conversation: string };

/** `files` may be empty where the agent does not name them. An event without a digest is never taken for a repeat. */
export type Activity =
  | { kind: "edit"; files: string[]; digest: string | null }
  | {
      kind: "delegation";
      subagent: string;
      isCompleted: boolean;
      files: string[];
      digest: string | null;
      /** Where the subagent's tokens are recorded. */
      transcripts: string[];
    };

/** The turn may have been cut short, which not every agent tells its hooks. */
export type Check = { kind: "check"; isSessionOver: boolean };

export type Prompt = { kind: "prompt"; text: string; roots: string[]; transcript: Transcript | null };

/**
 * An event as the rules see it. `generation` names one turn, of which a follow-up is the next. `turnId` is the id that
 * the server knows the turn by, where that is another.
 */
export type LoopEvent = Place & { generation: string; turnId?: string } & (
    | Activity
    | Check
    // A prompt that is known only when its turn ends has its own time, and the edits that came before it.
    | (Prompt & { at?: number; hasEdits?: boolean })
    | { kind: "response"; text: string; tokens?: number }
    | {
        kind: "stop";
        status: StopStatus | null;
        loopCount: number | null;
        transcript: Transcript | null;
        tokens?: number;
      }
  );

/**
 * The agent has stopped. `prompt` is for an agent that repeats the typed prompt at each stop, as Gemini CLI does.
 * `text` then holds every answer to it so far.
 */
export type Answer = {
  kind: "answer";
  turnId: string;
  status: StopStatus;
  text: string;
  /** False proves nothing: an agent can forget it after a tool call. */
  isFollowUp: boolean;
  transcript: Transcript | null;
  prompt?: Pick<Prompt, "text" | "roots">;
  /** Spent since the stop before, where the agent's hook tells it. */
  tokens?: number;
};

/** A turn begins, but whether a person or a stop hook asked for it shows only in its answer. */
export type Start = { kind: "start"; text: string; transcript: Transcript | null };

export type Signal = Place & (Activity | Check | (Prompt & { turnId: string }) | Start | Answer);

/** As the server counts them: the input includes the cache, and the output includes reasoning. */
export function tokensIn({ input_tokens, output_tokens }: Pick<Usage, "input_tokens" | "output_tokens">): number {
  return (input_tokens ?? 0) + (output_tokens ?? 0);
}

/**
 * The size and time of the transcript that a payload names. With `isExpected`, a missing file counts as empty, as a new
 * conversation's does.
 */
export function lookAtTranscript(fields: Fields, isExpected = false): Transcript | null {
  const named = fields.text(["transcript_path"]);
  if (named === null) return null;
  const path = normalizePath(named);
  try {
    const file = fs.statSync(path);
    return file.isFile() ? { path, size: file.size, changedAt: file.mtimeMs } : null;
  } catch {
    return isExpected ? { path, size: 0, changedAt: 0 } : null;
  }
}
