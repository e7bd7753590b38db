// The history of an agent that keeps each conversation in a file of JSON Lines, or in one JSON document. The agent
// gives a reader, which is told each record in order and builds turns. This finds the files, feeds the reader, and
// keeps cursors.
//
// A cursor is the place of the record that opened a turn, with what the reader remembered of earlier records just then,
// such as the model. A new reader that is given that memory, and the records from that place on, builds the same turns.
import { dirname, sep } from "node:path";
import type { JsonObject } from "../../../schema/decode.ts";
import { shortDigest } from "../../../schema/short-digest.ts";
import { errorCode, followLinks } from "../../system/disk/files.ts";
import {
  type AgentCost,
  type History,
  type HistoryTurn,
  IDLE_MS,
  type Listing,
  type Reading,
  type Source,
} from "../history.ts";
import { type OpenFile, withOpenFile } from "./open-file.ts";
import { documentRecords, lineRecords, type Skim } from "./records.ts";
import { checkPath, rootsOf, type TranscriptFile, type TranscriptFiles, walk } from "./transcript-files.ts";

/** What a reader is given, and what it fills in. */
export type Scan<Memory> = {
  source: FileSource;
  /**
   * What the reader must remember from turn to turn. It is saved and copied shallowly, so it is JSON that is replaced
   * field by field, with no text of the conversation.
   */
  memory: Memory;
  /**
   * The cursor for a turn that the current record opens. It copies `memory`, so call it before adding that record's
   * effects.
   */
  cursorHere(): FileCursor<Memory>;
  turns: HistoryTurn[];
  agentVersion: string | null;
  /** Records of an unknown shape, and model calls that fit in no turn. */
  unusedRecords: number;
  omissions: Set<string>;
  costs: AgentCost[];
};

export type Reader = {
  take(record: JsonObject): void;
  /**
   * Is given what is left of a damaged record. If that may have been a prompt, close the turn, or it would get the next
   * one's answer.
   */
  takeFragment(text: string): void;
  /** `isOver` says that the agent has stopped writing, so the last turn is over even if no record says so. */
  end(isOver: boolean): void;
};

export type FileFormat<Memory> = {
  version: number;
  files: TranscriptFiles;
  /** The conversation of a file whose path does not tell it. */
  identify?: (file: TranscriptFile) => Partial<Pick<Source, "conversationId" | "isSubagent">>;
  /** The folders in which a conversation's subagents have their files, given its own file's path and its id. */
  subagentFolders?: (path: string, conversationId: string) => string[];
  /** Why a file cannot be read at all, in words that follow its path. */
  findObstacle?: (path: string) => string | null;
  skim?: Skim;
  memory: Memory;
  reader: (scan: Scan<Memory>) => Reader;
};

export type FileSource = Source & { fileId: string };

/** `before` is a digest of the bytes before `offset`, which shows whether the file is still the same one. */
type FileCursor<Memory> = { offset: number; memory: Memory; before?: string };

const CHECKED_BYTES = 200;

export function fileHistory<Memory extends object>(format: FileFormat<Memory>): History {
  const { files } = format;
  const sourceOf = (file: TranscriptFile): FileSource => {
    const { size, mtimeMs, birthtimeMs } = file.stats;
    const names = { conversationId: file.parent ?? file.id, isSubagent: file.parent !== undefined, fileId: file.id };
    const times = { modifiedAt: mtimeMs, createdAt: Math.min(birthtimeMs || mtimeMs, mtimeMs) };
    return {
      name: file.path,
      ...names,
      ...format.identify?.(file),
      ...times,
      bytes: size,
      stamp: `${size} ${mtimeMs}`,
    };
  };
  const listIn = (folders: [root: string, folder: string][]): Listing => {
    const listing: Listing = { sources: [], leftOut: [] };
    for (const found of folders.flatMap(([root, folder]) => [...walk(files, root, folder)])) {
      const cause = "cause" in found ? found.cause : format.findObstacle?.(found.path);
      if (cause) listing.leftOut.push({ path: found.path, cause });
      else listing.sources.push(sourceOf(found as TranscriptFile));
    }
    listing.sources.sort((a, b) => a.createdAt - b.createdAt || (a.name < b.name ? -1 : 1));
    return listing;
  };
  return {
    version: format.version,
    list: (places) => listIn(rootsOf(files, places).map((root) => [root, root])),
    locate(places, conversationId, paths) {
      const checked = paths.map((path) => checkPath(files, places, path));
      const named = checked.filter((file) => typeof file === "object").map(sourceOf);
      if (named.length === 0) return checked.includes("missing") ? "missing" : [];
      const folders = named.flatMap(({ name, isSubagent }) =>
        isSubagent ? dirname(name) : (format.subagentFolders?.(name, conversationId) ?? []),
      );
      const own = [...new Set(folders)].filter((folder) => followLinks(folder) === folder);
      const beside = rootsOf(files, places).flatMap((root) =>
        own.filter((folder) => folder.startsWith(root + sep)).map((folder): [string, string] => [root, folder]),
      );
      const subagents = listIn(beside).sources.filter(
        (each) => each.isSubagent && each.conversationId === conversationId,
      );
      return [...new Map([...named, ...subagents].map((source) => [source.name, source])).values()];
    },
    read: (source, cursor, now) => read(format, source as FileSource, cursor as FileCursor<Memory> | null, now),
  };
}

function read<Memory extends object>(
  format: FileFormat<Memory>,
  source: FileSource,
  saved: FileCursor<Memory> | null,
  now: number,
): Reading {
  try {
    return withOpenFile(source.name, (file) => {
      const isResumed = saved !== null && saved.before === digestBefore(file, saved.offset);
      return scanFile(format, source, file, isResumed ? saved : { offset: 0, memory: format.memory }, now);
    });
  } catch (error) {
    const problem = errorCode(error) === "ENOENT" ? "missing" : "unreadable";
    return { turns: [], problem, agentVersion: null, omissions: [] };
  }
}

function scanFile<Memory extends object>(
  format: FileFormat<Memory>,
  source: FileSource,
  file: OpenFile,
  start: FileCursor<Memory>,
  now: number,
): Reading {
  let { offset } = start;
  const scan: Scan<Memory> = {
    source,
    memory: { ...start.memory },
    turns: [],
    agentVersion: null,
    unusedRecords: 0,
    omissions: new Set(),
    costs: [],
    cursorHere: () => ({ offset, memory: { ...scan.memory } }),
  };
  const reader = format.reader(scan);
  const isOver = now - file.modifiedAt > IDLE_MS;
  const isDocument = source.name.endsWith(".json");
  for (const found of isDocument ? documentRecords(file) : lineRecords(file, offset, format.skim)) {
    offset = found.offset;
    if ("record" in found) reader.take(found.record);
    // Half a line at the end is still being written.
    else if (isOver || !found.isLast) {
      scan.unusedRecords++;
      scan.omissions.add("has damaged lines");
      reader.takeFragment(found.fragment);
    }
  }
  reader.end(isOver);
  for (const turn of scan.turns) {
    const cursor = isDocument ? null : (turn.cursor as FileCursor<Memory> | null);
    turn.cursor = cursor && { ...cursor, before: digestBefore(file, cursor.offset) };
  }
  const { turns, agentVersion, unusedRecords, omissions, costs } = scan;
  const problem = turns.length === 0 && unusedRecords > 0 ? "not_understood" : null;
  return { turns, problem, agentVersion, omissions: problem ? [] : [...omissions], costs, modifiedAt: file.modifiedAt };
}

function digestBefore(file: OpenFile, offset: number): string {
  const bytes = Buffer.alloc(Math.min(offset, CHECKED_BYTES));
  file.read(bytes, offset - bytes.length);
  return shortDigest(bytes.toString("latin1"));
}
