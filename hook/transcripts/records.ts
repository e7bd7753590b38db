// From a file's bytes to its records, in bounded memory.
import fs from "node:fs";
import { isJsonObject, type JsonObject } from "../../schema/decode.ts";
import type { Findings, TranscriptFormat } from "./format.ts";
import { JsonCopier } from "./json-copier.ts";
import { parseJson } from "./values.ts";

/** A longer line has its longest strings cut. */
const BUFFER_BYTES = 4 * 1024 * 1024;
/** Small enough to be skimmed while it is still in the processor's cache. */
const READ_BYTES = 256 * 1024;
const SMALL_FILE_BYTES = 1024 * 1024;
const NEWLINE = 0x0a;

/** `size` is as it was at opening. Reading stops there, however fast the agent writes. */
export type OpenFile = { fd: number; size: number; modifiedAt: number };

/** Throws for a link, and for anything but a regular file, without waiting on a FIFO. */
export function openRegularFile(path: string): OpenFile {
  const { O_RDONLY, O_NOFOLLOW = 0, O_NONBLOCK = 0 } = fs.constants;
  const fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  const stats = fs.fstatSync(fd);
  if (stats.isFile()) return { fd, size: stats.size, modifiedAt: stats.mtimeMs };
  fs.closeSync(fd);
  throw new Error("not a regular file");
}

/** Empty for a file that is missing, large or not regular. */
export function readSmallFile(path: string): string {
  let file: OpenFile | undefined;
  try {
    file = openRegularFile(path);
    return file.size <= SMALL_FILE_BYTES ? fs.readFileSync(file.fd, "utf8") : "";
  } catch {
    return "";
  } finally {
    if (file) fs.closeSync(file.fd);
  }
}

/** Empty for a folder that is missing or cannot be read. */
export function listFolder(path: string): fs.Dirent[] {
  try {
    return fs.readdirSync(path, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** The records of a JSON Lines file that begin at or after byte `from`. Half a line at the end is no fault. */
export function* lineRecords(
  file: OpenFile,
  from: number,
  format: TranscriptFormat,
  findings: Findings,
): Generator<JsonObject> {
  for (const { bytes, isLast } of lines(file, from)) {
    const skimmed = isLast ? undefined : format.skim?.(bytes);
    if (skimmed === null) continue;
    // Trimming also takes off a byte order mark.
    const text = skimmed ? "" : bytes.toString().trim();
    const record = skimmed ?? parseJson(text);
    if (isJsonObject(record)) yield record;
    else if (text !== "" && !(isLast && text.startsWith("{"))) findings.unknownRecords++;
  }
}

/** The records of a file that is one JSON object: its leading fields, and then each object in one of its lists. */
export function* documentRecords(file: OpenFile, findings: Findings): Generator<JsonObject> {
  const buffer = Buffer.allocUnsafe(READ_BYTES);
  const copier = new JsonCopier();
  let hasHeader = false;
  for (let position = 0, read = 1; read > 0 && position < file.size; position += read) {
    read = fs.readSync(file.fd, buffer, 0, buffer.length, position);
    for (let index = 0; index < read; index++) {
      const before = copier.depth;
      copier.push(buffer[index] ?? 0);
      if (copier.depth === before) continue;
      const isListStart = before === 1 && copier.depth === 2 && !hasHeader;
      if (!isListStart && !(before === 3 && copier.depth === 2)) continue;
      hasHeader = true;
      const text = copier.take().toString();
      const record = parseJson(isListStart ? `${text.trim()}]}` : text.slice(text.indexOf("{")));
      if (isJsonObject(record)) yield record;
      else findings.unknownRecords++;
    }
  }
  if (!hasHeader && file.size > 0) findings.unknownRecords++;
}

/** `next` is the place in the file at which the following line begins. `isLast` marks one that lacks its line break. */
type Line = { bytes: Buffer; next: number; isLast: boolean };

/** The lines that begin at or after byte `from`. A line's bytes are valid only until the next is asked for. */
export function* lines({ fd, size }: OpenFile, from: number): Generator<Line> {
  // One byte earlier, so that a line which begins exactly at `from` is not taken for the rest of another.
  let position = Math.max(0, from - 1);
  let isSkipping = from > 0;
  let buffer = Buffer.allocUnsafe(Math.min(2 * READ_BYTES, Math.max(0, size - position) + 1));
  let held = 0;
  let longLine: JsonCopier | null = null;
  while (position < size) {
    if (held === buffer.length) buffer = Buffer.concat([buffer], BUFFER_BYTES);
    const read = fs.readSync(fd, buffer, held, Math.min(READ_BYTES, buffer.length - held, size - position), position);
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
