// What the rules read of a transcript while the agent waits: only its end, or what is new since the last stop, so that
// the time does not grow with the file. Only counts and the kind of a record leave this file.
import fs from "node:fs";
import { readConfigIfSound } from "../system/config.ts";
import type { Home } from "../system/home.ts";
import { lines, type OpenFile, openRegularFile } from "../transcripts/records.ts";
import { asObject, asTime, parseJson } from "../transcripts/values.ts";
import type { LoopAdapter, RecordMeaning, RecordsTable } from "./adapters/adapter.ts";
import type { Cutoff, Meter, Transcripts } from "./rule.ts";

const END_BYTES = 256 * 1024;
/** Of one file at one stop. The rest is counted at the next. */
const NEW_BYTES = 16 * 1024 * 1024;
const REMEMBERED_CALLS = 30;
/** Some file systems keep times to two seconds. */
const COARSE_TIME_MS = 2000;

export function transcriptsOf(home: Home, adapter: LoopAdapter | undefined): Transcripts | null {
  const table = adapter?.records;
  if (!table) return null;
  const isAllowed = (): boolean => readConfigIfSound(home)?.transcripts === true;
  return {
    findCutoff: (path, since) => (isAllowed() ? findCutoff(table, path, since) : null),
    countTokens: (meter, paths, since) =>
      isAllowed() ? paths.reduce((sum, path) => countTokens(table, sum, path, since), meter) : meter,
  };
}

function findCutoff(table: RecordsTable, path: string, since: number): Cutoff | null {
  let cutoff: Cutoff | null = null;
  withFile(path, (file) => {
    for (const { bytes } of lines(file, Math.max(0, file.size - END_BYTES))) {
      const meaning = meaningOf(table, bytes, since);
      // A model call after it shows that the turn went on.
      if (typeof meaning === "string") cutoff = meaning;
      else if (meaning && !meaning.isSummary) cutoff = null;
    }
  });
  return cutoff;
}

function countTokens(table: RecordsTable, before: Meter, path: string, since: number): Meter {
  const offsets = { ...before.offsets };
  const from = offsets[path] ?? 0;
  const calls = new Map(before.calls);
  const sums: Meter["sums"] = [...before.sums];
  withFile(path, (file) => {
    offsets[path] = file.modifiedAt < since - COARSE_TIME_MS ? file.size : Math.min(from, file.size);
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
  });
  return { tokens: sums[0] || sums[1], offsets, calls: [...calls].slice(-REMEMBERED_CALLS), sums };
}

function meaningOf(table: RecordsTable, line: Buffer, since: number): RecordMeaning | null {
  if (!table.clues.some((clue) => line.includes(clue))) return null;
  const record = asObject(parseJson(line.toString()));
  return (asTime(record.timestamp) ?? since) >= since ? table.read(record) : null;
}

/** A file that cannot be read tells nothing. */
function withFile(path: string, work: (file: OpenFile) => void): void {
  let file: OpenFile;
  try {
    file = openRegularFile(path);
  } catch {
    return;
  }
  try {
    work(file);
  } finally {
    fs.closeSync(file.fd);
  }
}
