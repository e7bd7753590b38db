import fs from "node:fs";
import type { JsonObject } from "../../../schema/decode.ts";
import type { Usage } from "../../../schema/event.ts";
import type { Fields } from "../../../schema/fields.ts";
import type { Recognized } from "../../../schema/normalize.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import type { Cutoff, LoopEvent, Place, Transcript } from "../rule.ts";
import type { Signal } from "../threads.ts";

/** A model call, or the end of a turn. A summary counts only in a transcript that records no call itself. */
export type RecordMeaning = Cutoff | { id: string | null; tokens: number; isSummary?: true };

/** A line is parsed and read only if it holds one of the clues. */
export type RecordsTable = { clues: readonly string[]; read: (record: JsonObject) => RecordMeaning | null };

/** All that the loop rules know about one agent. */
export type LoopAdapter = {
  /** Null for a payload that no rule cares about. Unlike the server, rules count a prompt or response without text. */
  read: (recognized: Recognized, place: Place) => LoopEvent | Signal | null;
  /** The hook's output that gives the agent another turn. */
  reply: (message: string) => JsonObject;
  /** The folders whose rules hold, given those that the payload names. */
  folders: (named: string[], env: NodeJS.ProcessEnv) => string[];
  /** For an agent whose hooks do not tell its tokens, or every end of a turn. */
  records?: RecordsTable;
};

/** As the server counts them: the input includes the cache, and the output includes reasoning. */
export function tokensIn({ input_tokens, output_tokens }: Pick<Usage, "input_tokens" | "output_tokens">): number {
  return (input_tokens ?? 0) + (output_tokens ?? 0);
}

/** Its size and time. A new conversation's file is not there yet, and `isExpected` takes it for empty. */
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
