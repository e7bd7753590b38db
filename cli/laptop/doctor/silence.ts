// Finds an agent that has had a turn since its last hook call, whatever kept the hook from running.
// A transcript's own time is not enough, since agents also write to it during a long turn and when they exit. So the
// last turn of each newer file is read, for its time. Nothing of it is kept or sent.
import { dirname } from "node:path";
import type { InstallerTable } from "../../../hook/agents/table.ts";
import { readAccountedUntil } from "../../../hook/spool/last-call.ts";
import { spoolFor } from "../../../hook/spool/layout.ts";
import type { Config } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { findTranscripts, readTurn, type Transcript } from "../../../hook/transcripts/index.ts";
import type { TranscriptTurn } from "../../../schema/transcript-turn.ts";
import { settingsPaths } from "../install/settings-file.ts";
import { type Finding, fault, warning } from "./finding.ts";

const MOST_FILES = 20;
/** For a transcript whose turns have no known time: how long a turn may go on writing without a hook call. */
const LONG_TURN_MS = 10 * 60_000;

export function checkSilence(home: Home, agent: InstallerTable, config: Config): Finding[] {
  const since = readAccountedUntil(spoolFor(home, config.url), agent.name);
  if (since === null || !config.transcripts) return [];
  const missed = findTranscripts(agent.name, settingsPaths(home, agent, config).map(dirname))
    .filter(({ modifiedAt }) => modifiedAt > since)
    .sort((a, b) => b.modifiedAt - a.modifiedAt)
    .slice(0, MOST_FILES)
    .find((transcript) => lastCallDueAt(agent, transcript) > since);
  if (!missed) return [];
  const text =
    `${agent.title}: its transcript ${missed.path} has a turn that is newer than its last hook call. ` +
    `${agent.silenceAdvice ?? "Restart it."} Then give it a prompt, and run "turnlog doctor" again.`;
  return [agent.hasModeWithoutHooks ? warning(text) : fault(text)];
}

/** NaN when the file's last turn called for no hook. */
function lastCallDueAt(agent: InstallerTable, transcript: Transcript): number {
  const { turn, problem } = readTurn(transcript);
  if (problem === "not_understood" || turn?.started_at === null) return transcript.modifiedAt - LONG_TURN_MS;
  if (turn?.origin !== "user" || turn.copied || turn.prompts.length === 0) return Number.NaN;
  return Date.parse((agent.hooksOnlyAfterAnswer ? answeredAt(turn) : turn.started_at) ?? "");
}

function answeredAt({ messages, ended_at }: TranscriptTurn): string | null {
  return messages.at(-1)?.ends_stop ? ended_at : null;
}
