// Finds an agent that has had a turn since its last hook call, whatever kept the hook from running.
// A transcript's own time is not enough, since agents also write to it during a long turn and when they exit. So the
// end of each newer file is read, for the time of a turn. Nothing of it is kept or sent.
import fs from "node:fs";
import { dirname, join } from "node:path";
import { isJsonObject, type JsonObject } from "../../schema/decode.ts";
import type { InstallerTable, TranscriptTable } from "../agents/table.ts";
import type { Config } from "../config.ts";
import type { Home } from "../home.ts";
import { settingsPaths } from "../install/settings-file.ts";
import { readAccountedUntil } from "../spool/last-call.ts";
import { spoolFor } from "../spool/layout.ts";
import { type Finding, fault, warning } from "./finding.ts";

const TAIL_BYTES = 1024 * 1024;
const MOST_FILES = 20;
/** For a transcript that has no times in it: how long a turn may go on writing without a hook call. */
const LONG_TURN_MS = 10 * 60_000;

type Transcript = { path: string; size: number; writtenAt: number };

export function checkSilence(home: Home, agent: InstallerTable, config: Config): Finding[] {
  const { transcripts } = agent;
  const since = readAccountedUntil(spoolFor(home, config.url), agent.name);
  if (!transcripts || since === null) return [];
  const missed = settingsPaths(home, agent, config)
    .flatMap((path) => transcriptsIn(join(dirname(path), transcripts.folder), transcripts.pattern))
    .filter(({ writtenAt }) => writtenAt > since)
    .sort((a, b) => b.writtenAt - a.writtenAt)
    .slice(0, MOST_FILES)
    .find((transcript) => lastTurnAt(transcript, transcripts) > since);
  if (!missed) return [];
  const text =
    `${agent.title}: its transcript ${missed.path} has a turn that is newer than its last hook call. ` +
    `${transcripts.advice} Then give it a prompt, and run "turnlog doctor" again.`;
  return [transcripts.lastTurn ? fault(text) : warning(text)];
}

function transcriptsIn(folder: string, pattern: RegExp): Transcript[] {
  try {
    return fs
      .readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((name) => pattern.test(name.replaceAll("\\", "/")))
      .flatMap((name) => {
        const file = fs.statSync(join(folder, name), { throwIfNoEntry: false });
        return file?.isFile() ? { path: join(folder, name), size: file.size, writtenAt: file.mtimeMs } : [];
      });
  } catch {
    return [];
  }
}

/** NaN when the end of the file shows no turn. */
function lastTurnAt(transcript: Transcript, { lastTurn }: TranscriptTable): number {
  const records = lastRecords(transcript);
  const hasTimes = records.some((record) => "timestamp" in record || "startTime" in record);
  if (lastTurn && (hasTimes || transcript.size > TAIL_BYTES)) return Date.parse(String(lastTurn(records)?.timestamp));
  return transcript.writtenAt - LONG_TURN_MS;
}

function lastRecords({ path, size }: Transcript): JsonObject[] {
  const tail = Buffer.alloc(Math.min(size, TAIL_BYTES));
  try {
    const file = fs.openSync(path, "r");
    fs.readSync(file, tail, 0, tail.length, size - tail.length);
    fs.closeSync(file);
  } catch {
    return [];
  }
  return tail.toString().split("\n").map(parseLine).filter(isJsonObject);
}

function parseLine(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return null;
  }
}
