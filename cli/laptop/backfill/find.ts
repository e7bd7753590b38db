// Lists the transcripts that a back-fill would read. It opens none of them.
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { Config } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";
import { counted } from "../../../hook/system/wording.ts";
import {
  AGENTS_WITH_TRANSCRIPTS,
  agentFolders,
  findTranscripts,
  type Transcript,
} from "../../../hook/transcripts/index.ts";
import type { AgentName } from "../../../schema/agents/index.ts";

export function findHistory(home: Home, config: Config, agents: readonly AgentName[]): Transcript[] {
  const env = home.user === resolve(homedir()) ? process.env : {};
  return agents.flatMap((agent) => {
    const registered = config.agents[agent]?.map(({ settings_file }) => dirname(settings_file)) ?? [];
    return findTranscripts(agent, [...agentFolders(agent, home.user, env), ...registered]);
  });
}

/** The last line of `install`. */
export function describeHistory(home: Home, config: Config): string {
  const transcripts = findHistory(home, config, AGENTS_WITH_TRANSCRIPTS);
  if (transcripts.length === 0) return 'Found no history. "turnlog backfill" sends any that is restored later.';
  const advice = `To send it, run ${home.launcher} backfill (with --dry-run, it shows what would go).`;
  return `Found history on this laptop: ${describeSize(transcripts)}. ${advice}`;
}

export function describeSize(transcripts: readonly Transcript[]): string {
  if (transcripts.length === 0) return "no transcripts";
  const megabytes = Math.max(0.1, transcripts.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6);
  const agents = new Set(transcripts.map(({ format }) => format.agent));
  return `${counted(transcripts.length, "transcript")} (${megabytes.toFixed(1)} MB) of ${[...agents].join(", ")}`;
}
