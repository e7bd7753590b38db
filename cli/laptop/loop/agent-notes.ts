// What `turnlog loop` tells of the agents that are set up, as it sets a rule.
import { INSTALLERS } from "../../../hook/agents/index.ts";
import { objectOf, readAgentConfig } from "../../../hook/agents/read-config.ts";
import type { InstallerTable, Settings } from "../../../hook/agents/table.ts";
import { adapterNamed } from "../../../hook/loops/adapters/index.ts";
import type { RuleSet } from "../../../hook/loops/engine.ts";
import { requireConfig } from "../../../hook/system/config.ts";
import type { Home } from "../../../hook/system/home.ts";

/** Which agents the rule holds for, and what would get in its way. Throws if it could hold for none. */
export function notesOnAgents(home: Home, { until }: RuleSet["rules"]): string[] {
  const config = requireConfig(home);
  const titles = (agents: InstallerTable[]): string => agents.map(({ title }) => title).join(", ");
  const able = INSTALLERS.filter(({ name }) => adapterNamed(name));
  const driven = able.filter(({ name }) => name in config.agents);
  if (driven.length === 0) {
    throw new Error(`Loop rules are for ${titles(able)}, and none is set up. Run "turnlog install --agent NAME".`);
  }
  const unable = INSTALLERS.filter((agent) => agent.name in config.agents && !able.includes(agent));
  const unmetered =
    until?.max_tokens && !config.transcripts ? driven.filter(({ name }) => adapterNamed(name)?.records) : [];
  const warnings = driven.flatMap((agent) =>
    (config.agents[agent.name] ?? []).flatMap(({ settings_file: path }) => {
      const settings: Settings = { path, value: readAgentConfig(path) };
      const obstacle =
        findMissingHooks(agent, settings) ?? agent.findObstacle?.(settings) ?? agent.findMissingTrust?.(settings);
      return [obstacle && `${agent.title}: ${obstacle}`, until && agent.findLoopLimit?.(settings, until.max)];
    }),
  );
  return [
    `It holds for ${titles(driven)}.`,
    unable.length > 0 && `${titles(unable)} takes no follow-up from a hook.`,
    unmetered.length > 0 &&
      `Transcripts are not read, so a loop on ${titles(unmetered)} cannot count its tokens, and ends after two turns. Run "turnlog install --transcripts".`,
    ...warnings,
  ].filter((note) => typeof note === "string");
}

function findMissingHooks({ events }: InstallerTable, { value }: Settings): string | null {
  const isRegistered = (event: string): boolean =>
    JSON.stringify(objectOf(value.hooks)[event] ?? "").includes(".turnlog");
  const missing = Object.keys(events).filter((event) => events[event]?.forRules && !isRegistered(event));
  const advice = 'Run "turnlog install", and restart the agent.';
  return missing.length > 0 ? `Rules need hooks for ${missing.join(", ")}. ${advice}` : null;
}
