// What the rules read of a transcript while the agent waits: only its end, or what is new since the last stop, so that
// the time does not grow with the file. Only counts, the kind of a record and an answer reach the rules.

import type { AgentName } from "../../schema/agents/index.ts";
import type { JsonObject } from "../../schema/decode.ts";
import { type OpenFile, withOpenFile } from "../agents/kit/open-file.ts";
import { lines } from "../agents/kit/records.ts";
import { checkPath } from "../agents/kit/transcript-files.ts";
import { asObject, asTime, parseJson } from "../agents/kit/values.ts";
import type { Cutoff, LoopAdapter, RecordMeaning, RecordsTable } from "../agents/loop-adapter.ts";
import { placesOf } from "../agents/places.ts";
import { readConfigIfSound } from "../system/config.ts";
import { FILE_TIME_RESOLUTION_MS } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";
import type { TokenMeter, Transcripts } from "./rule.ts";

const END_BYTES = 256 * 1024;
/** The most that is read of one file at one stop. The rest is counted at the next. */
const NEW_BYTES = 16 * 1024 * 1024;
const REMEMBERED_CALLS = 30;

/** `lastRecords` are those that hold a clue. Null stands for a file that cannot be read. */
type OwnTranscripts = Transcripts & { lastRecords(path: string): JsonObject[] | null };

export function transcriptsOf(home: Home, agent: string, adapter: LoopAdapter | undefined): OwnTranscripts | null {
  const table = adapter?.records;
  if (!table) return null;
  /** A file that is not the agent's own transcript, or cannot be read, tells nothing. */
  const readOwn = <Result>(path: string, work: (file: OpenFile) => Result): Result | null => {
    try {
      const config = readConfigIfSound(home);
      const found = config?.transcripts && checkPath(table.files, placesOf(home, config, agent as AgentName), path);
      return typeof found === "object" ? withOpenFile(found.path, work) : null;
    } catch {
      return null;
    }
  };
  return {
    findCutoff: (path, since) => readOwn(path, (file) => findCutoff(table, file, since)),
    lastRecords: (path) =>
      readOwn(path, (file) =>
        Array.from(lines(file, Math.max(0, file.size - END_BYTES)), ({ bytes }) => recordOf(table, bytes) ?? []).flat(),
      ),
    countTokens: (meter, paths, since) =>
      paths.reduce((sum, path) => readOwn(path, (file) => countTokens(table, sum, path, file, since)) ?? sum, meter),
  };
}

function findCutoff(table: RecordsTable, file: OpenFile, since: number): Cutoff | null {
  let cutoff: Cutoff | null = null;
  for (const { bytes } of lines(file, Math.max(0, file.size - END_BYTES))) {
    const meaning = meaningOf(table, bytes, since);
    // A model call after it shows that the turn went on.
    if (typeof meaning === "string") cutoff = meaning;
    else if (meaning && !meaning.isSummary) cutoff = null;
  }
  return cutoff;
}

function countTokens(table: RecordsTable, before: TokenMeter, path: string, file: OpenFile, since: number): TokenMeter {
  const offsets = { ...before.offsets };
  const from = offsets[path] ?? 0;
  const calls = new Map(before.calls);
  const sums: TokenMeter["sums"] = [...before.sums];
  offsets[path] = file.modifiedAt < since - FILE_TIME_RESOLUTION_MS ? file.size : Math.min(from, file.size);
  for (const { bytes, next, isLast } of lines(file, offsets[path])) {
    if (isLast) break;
    // A file that was there at the prompt is read from that place. Any other can begin with earlier work.
    const call = meaningOf(table, bytes, path in before.offsets ? 0 : since);
    if (call && typeof call !== "string") {
      const id = call.id ?? `${next}`;
      const more = Math.max(0, call.tokens - (calls.get(id) ?? 0));
      sums[call.isSummary ? 1 : 0] += more;
      if (more > 0) calls.set(id, call.tokens);
    }
    offsets[path] = next;
    if (next - from > NEW_BYTES) break;
  }
  return { tokens: sums[0] || sums[1], offsets, calls: [...calls].slice(-REMEMBERED_CALLS), sums };
}

function meaningOf(table: RecordsTable, line: Buffer, since: number): RecordMeaning | null {
  const record = recordOf(table, line);
  return record && (asTime(record.timestamp) ?? since) >= since ? table.read(record) : null;
}

function recordOf({ clues }: RecordsTable, line: Buffer): JsonObject | null {
  return clues.some((clue) => line.includes(clue)) ? asObject(parseJson(line.toString())) : null;
}
