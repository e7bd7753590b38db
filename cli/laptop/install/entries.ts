import fs from "node:fs";
import type { Agent, CaptureCheck, CaptureFile, Commands } from "../../../hook/agents/agent.ts";
import type { Config } from "../../../hook/system/config.ts";
import { type Home, homeAt } from "../../../hook/system/home.ts";
import { onlyMarks } from "../../../schema/agents/index.ts";
import { hookCommand, type Platform, thisPlatform } from "./hook-command.ts";

/** On Windows every hook starts Node, so those that only serve loop rules wait until a rule has been set. */
function hookedEvents(agent: Agent, config: Config): string[] {
  const servesRules = !thisPlatform().isWindows || fs.existsSync(homeAt(config.home).loops);
  return Object.entries(agent.capture.events).flatMap(([event, { isToolCall, forRules }]) =>
    (isToolCall && !config.tools) || (forRules === "only" && !servesRules) ? [] : event,
  );
}

/** An upgrade may be run from another shell than the user's, so the config says which form commands take. */
function platformOf(config: Config): Platform {
  return { ...thisPlatform(), loginShell: config.foreign_shell ?? "sh" };
}

/** Looks at the agent's settings, and at turnlog's own, for what would keep its turns from being captured. */
export function checkCapture(home: Home, agent: Agent, config: Config, file: CaptureFile): CaptureCheck {
  const found = agent.capture.check(file, hookCommandsFor(home, agent, config));
  if (config.transcripts || !onlyMarks(agent.name)) return found;
  const cause = 'Its turns are known only from its transcripts. Run "turnlog install --transcripts".';
  return { ...found, obstacle: found.obstacle ?? cause };
}

/** What an agent should run, by event. */
export function hookCommandsFor(
  home: Home,
  agent: Agent,
  config: Config,
  events = hookedEvents(agent, config),
): Commands {
  const platform = platformOf(config);
  return Object.fromEntries(events.map((event) => [event, hookCommand(home, agent, event, platform)]));
}
