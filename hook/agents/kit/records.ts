// From a file's bytes to its records, in bounded memory.
import { isJsonObject, type JsonObject } from "../../../schema/decode.ts";
import { JsonCopier } from "./json-copier.ts";
import type { OpenFile } from "./open-file.ts";
import { parseJson } from "./values.ts";

/** A longer line has its longest strings cut. */
const BUFFER_BYTES = 4 * 1024 * 1024;
/** Small enough to be skimmed while it is still in the processor's cache. */
const READ_BYTES = 256 * 1024;
const NEWLINE = 0x0a;
/** Places in a damaged line at which a whole record is looked for. */
const MOST_RECORD_STARTS = 200;

/**
 * Saves parsing a line: null if it cannot matter, a smaller record that reads the same, or undefined to have it parsed.
 */
export type Skim = (line: Buffer) => JsonObject | null | undefined;

/** `offset` is where its line begins. `isLast` marks a fragment that the file ends in. */
export type Found = { offset: number } & ({ record: JsonObject } | { fragment: string; isLast: boolean });

/** The records of a JSON Lines file, from the line that begins at byte `from`. */
export function* lineRecords(file: OpenFile, from: number, skim?: Skim): Generator<Found> {
  let offset = from;
  for (const { bytes, next, isLast } of lines(file, from)) {
    const skimmed = isLast ? undefined : skim?.(bytes);
    if (skimmed) yield { offset, record: skimmed };
    // Trimming also takes off a byte order mark.
    else if (skimmed === undefined) yield* parseLine(bytes.toString().trim(), offset, isLast);
    offset = next;
  }
}

/** An agent that is killed leaves half a line, and the next one appends its first record to that. */
function parseLine(line: string, offset: number, isLast: boolean): Found[] {
  const whole = parseJson(line);
  if (isJsonObject(whole)) return [{ offset, record: whole }];
  for (let start = 0, tries = 0; !isLast && tries < MOST_RECORD_STARTS; tries++) {
    start = line.indexOf('{"', start + 1);
    if (start < 0) break;
    const record = parseJson(line.slice(start));
    if (!isJsonObject(record)) continue;
    return [
      { offset, fragment: line.slice(0, start), isLast },
      { offset, record },
    ];
  }
  return line === "" ? [] : [{ offset, fragment: line, isLast }];
}

/** The records of a file that is one JSON object: its leading fields, and then each object in one of its lists. */
export function* documentRecords(file: OpenFile): Generator<Found> {
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  const copier = new JsonCopier();
  let hasHeader = false;
  for (let position = 0, read = 1; read > 0 && position < file.size; position += read) {
    read = file.read(buffer, position);
    for (let index = 0; index < read; index++) {
      const before = copier.depth;
      copier.push(buffer[index] ?? 0);
      if (copier.depth === before) continue;
      const isListStart = before === 1 && copier.depth === 2 && !hasHeader;
      if (!isListStart && !(before === 3 && copier.depth === 2)) continue;
      hasHeader = true;
      const text = copier.take().toString();
      const record = parseJson(isListStart ? `${text.trim()}]}` : text.slice(text.indexOf("{")));
      yield isJsonObject(record) ? { offset: 0, record } : { offset: 0, fragment: text, isLast: false };
    }
  }
  if (!hasHeader && file.size > 0) yield { offset: 0, fragment: "", isLast: false };
}

/** `next` is the place in the file at which the following line begins. `isLast` marks one that lacks its line break. */
type Line = { bytes: Buffer; next: number; isLast: boolean };

/** The lines that begin at or after byte `from`. A line's bytes are valid only until the next is asked for. */
export function* lines(file: OpenFile, from: number): Generator<Line> {
  const { size } = file;
  // One byte earlier, so that a line which begins exactly at `from` is not taken for the rest of another.
  let position = Math.max(0, from - 1);
  let isSkipping = from > 0;
  let buffer = Buffer.allocUnsafe(Math.min(2 * READ_BYTES, Math.max(0, size - position) + 1));
  let held = 0;
  let longLine: JsonCopier | null = null;
  while (position < size) {
    if (held === buffer.length) buffer = Buffer.concat([buffer], BUFFER_BYTES);
    const read = file.read(buffer.subarray(held, held + Math.min(READ_BYTES, size - position)), position);
    if (read === 0) break;
    position += read;
    const filled = buffer.subarray(0, held + read);
    let start = 0;
    for (let end = filled.indexOf(NEWLINE, held); end >= 0; end = filled.indexOf(NEWLINE, start)) {
      const bytes = filled.subarray(start, end);
      const next = position - filled.length + end + 1;
      if (!isSkipping) yield { bytes: longLine ? longLine.pushAll(bytes).take() : bytes, next, isLast: false };
      [start, isSkipping, longLine] = [end + 1, false, null];
    }
    if (!isSkipping && filled.length - start === BUFFER_BYTES) longLine = new JsonCopier();
    longLine?.pushAll(filled.subarray(start));
    held = isSkipping || longLine ? 0 : filled.length - start;
    if (start > 0) buffer.copyWithin(0, start, start + held);
  }
  if (longLine || held > 0) yield { bytes: longLine?.take() ?? buffer.subarray(0, held), next: size, isLast: true };
}
