// Which files are an agent's transcripts.
import * as fs from "node:fs";
import { isAbsolute, join, relative, resolve, sep } from "node:path";
import type { AgentName } from "../../schema/agents/index.ts";
import { followLinks } from "../system/disk/files.ts";
import type { TranscriptFormat } from "./format.ts";
import { claudeCode } from "./readers/claude-code.ts";
import { codex } from "./readers/codex.ts";
import { cursor } from "./readers/cursor.ts";
import { gemini } from "./readers/gemini.ts";
import { listFolder } from "./records.ts";

const FORMATS: readonly TranscriptFormat[] = [claudeCode, codex, gemini, cursor];

export const AGENTS_WITH_TRANSCRIPTS: readonly AgentName[] = FORMATS.map(({ agent }) => agent);

/** A file that is known to be one of an agent's own transcripts. */
export type Transcript = {
  format: TranscriptFormat;
  /** The real paths of the file, and of the agent's folder of transcripts that holds it. */
  path: string;
  root: string;
  bytes: number;
  modifiedAt: number;
  createdAt: number;
};

/** The folders in which an agent keeps its own files, for the user with this home and these variables. */
export function agentFolders(agent: AgentName, userHome: string, env: NodeJS.ProcessEnv): string[] {
  return (formatOf(agent)?.folders(userHome, env) ?? []).flatMap((folder) => (folder ? resolve(folder) : []));
}

/** Every transcript in these folders of the agent, subagents' included, the oldest first. Links are not followed. */
export function findTranscripts(agent: AgentName, folders: readonly string[]): Transcript[] {
  const format = formatOf(agent);
  const found = format ? rootsOf(format, folders).flatMap((root) => [...walk(format, root, root)]) : [];
  return found.sort((a, b) => a.createdAt - b.createdAt || (a.path < b.path ? -1 : 1));
}

/** Checks a path that a payload names. "missing" may be lag, and "foreign" must never be read. */
export function checkTranscript(
  agent: AgentName,
  path: string,
  folders: readonly string[],
): Transcript | "missing" | "foreign" {
  const format = formatOf(agent);
  if (!format || !isAbsolute(path)) return "foreign";
  // Merely looking at a network path can wait for another machine, or send it the user's credentials.
  if (/^[\\/]{2}/.test(path) && !folders.some((folder) => path.startsWith(folder))) return "foreign";
  if (!fs.existsSync(path)) return "missing";
  const real = followLinks(path);
  return rootsOf(format, folders).flatMap((root) => transcriptAt(format, root, real) ?? [])[0] ?? "foreign";
}

/** The files of a conversation's subagents that changed since a time. Codex has none here: its hooks name them. */
export function subagentTranscripts(
  { format, root, path }: Transcript,
  conversationId: string,
  since: number,
): Transcript[] {
  const folder = format.subagentFolder?.(path, conversationId);
  if (!folder || followLinks(folder) !== folder) return [];
  return [...walk(format, root, folder)].filter((found) => found.modifiedAt >= since && namesOf(found).parent);
}

/** The folders in which Cursor or Gemini CLI may have worked. With exactly one, it is each turn's `cwd`. */
export function possibleWorkspaces(transcript: Transcript): string[] {
  const { format, root, path } = transcript;
  return format.workspaces?.(join(root, below(root, path).split("/")[0] ?? "")) ?? [];
}

/** The ids in a transcript's path. */
export function namesOf({ format, root, path }: Transcript): { id?: string; parent?: string } {
  return format.paths.exec(below(root, path))?.groups ?? {};
}

function formatOf(agent: AgentName): TranscriptFormat | undefined {
  return FORMATS.find((format) => format.agent === agent);
}

function rootsOf(format: TranscriptFormat, folders: readonly string[]): string[] {
  return [...new Set(folders.flatMap((folder) => format.roots.map((root) => followLinks(join(folder, root)))))];
}

function* walk(format: TranscriptFormat, root: string, folder: string): Generator<Transcript> {
  for (const entry of listFolder(folder)) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && format.subfolders.test(below(root, path))) yield* walk(format, root, path);
    const transcript = entry.isFile() && transcriptAt(format, root, path);
    if (transcript) yield transcript;
  }
}

function transcriptAt(format: TranscriptFormat, root: string, path: string): Transcript | null {
  if (!path.startsWith(root + sep) || !format.paths.test(below(root, path))) return null;
  try {
    const stats = fs.lstatSync(path);
    const times = { modifiedAt: stats.mtimeMs, createdAt: stats.birthtimeMs || stats.mtimeMs };
    return stats.isFile() ? { format, root, path, bytes: stats.size, ...times } : null;
  } catch {
    return null;
  }
}

function below(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}
