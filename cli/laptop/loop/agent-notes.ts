// What `turnlog loop` tells of the agents that are set up, as it sets a rule.
import type { Agent } from "../../../hook/agents/agent.ts";
import { AGENTS } from "../../../hook/agents/index.ts";
import type { RuleSet } from "../../../hook/loops/engine.ts";
import { type Config, requireConfig } from "../../../hook/system/config.ts";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { hookCommandsFor } from "../install/entries.ts";
import { readSettings } from "../install/settings-file.ts";

/** Which agents the rule holds for, and what would get in its way. Throws if it could hold for none. */
export function notesOnAgents(home: Home, rules: RuleSet["rules"]): string[] {
  const { until } = rules;
  const config = requireConfig(home);
  const titles = (agents: Agent[]): string => agents.map(({ title }) => title).join(", ");
  const able = AGENTS.filter(({ loops }) => loops);
  const driven = able.filter(({ name }) => name in config.agents);
  if (driven.length === 0) {
    throw new Error(`Loop rules are for ${titles(able)}, and none is set up. Run "turnlog install --agent NAME".`);
  }
  const unable = AGENTS.filter((agent) => agent.name in config.agents && !able.includes(agent));
  const unmetered = until?.max_tokens && !config.transcripts ? driven.filter(({ loops }) => loops?.records) : [];
  const warnings = driven.flatMap((agent) =>
    (config.agents[agent.name] ?? []).flatMap(({ settings_file }) =>
      warningsOn(home, config, agent, settings_file, until?.max),
    ),
  );
  return [
    `It holds for ${titles(driven)}.`,
    unable.length > 0 && `${titles(unable)} takes no follow-up from a hook.`,
    unmetered.length > 0 &&
      `Transcripts are not read, so a loop on ${titles(unmetered)} cannot count its tokens, and ends after two turns. Run "turnlog install --transcripts".`,
    ...driven.map(({ loops: { caveat } = {} }) => caveat && (!caveat.rule || caveat.rule in rules) && caveat.text),
    ...warnings,
  ].filter((note) => typeof note === "string");
}

function warningsOn(
  home: Home,
  config: Config,
  agent: Agent,
  path: string,
  turns: number | undefined,
): (string | null)[] {
  const { capture, title } = agent;
  try {
    const file = readSettings(path);
    const events = Object.keys(capture.events).filter((event) => capture.events[event]?.forRules);
    const { lacking, obstacle, missingTrust } = capture.check(file, hookCommandsFor(home, agent, config, events));
    const advice = 'Run "turnlog install", and restart the agent.';
    const problem =
      lacking.length > 0 ? `Rules need hooks for ${lacking.join(", ")}. ${advice}` : (obstacle ?? missingTrust);
    return [
      problem && `${title}: ${problem}`,
      turns === undefined ? null : (capture.findLoopLimit?.(file, turns) ?? null),
    ];
  } catch (error) {
    return [`${title}: ${path} cannot be used: ${errorMessage(error)}.`];
  }
}
