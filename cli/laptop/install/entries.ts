import fs from "node:fs";
import type { InstallerTable } from "../../../hook/agents/table.ts";
import type { Config } from "../../../hook/system/config.ts";
import { type Home, homeAt } from "../../../hook/system/home.ts";
import type { JsonObject } from "../../../schema/decode.ts";
import { hookCommand, type Platform, thisPlatform } from "./hook-command.ts";

/** On Windows every hook starts Node, so those that only serve loop rules wait until a rule has been set. */
export function hookedEvents(agent: InstallerTable, config: Config): string[] {
  const servesRules = !thisPlatform().isWindows || fs.existsSync(homeAt(config.home).loops);
  return Object.entries(agent.events).flatMap(([event, { isToolCall, forRules }]) =>
    (isToolCall && !config.tools) || (forRules === "only" && !servesRules) ? [] : event,
  );
}

/** An upgrade may be run from another shell than the user's, so the config says which form commands take. */
export function platformOf(config: Config): Platform {
  return { ...thisPlatform(), loginShell: config.foreign_shell ?? "sh" };
}

/** What an agent's settings should hold, by event. */
export function entriesFor(home: Home, agent: InstallerTable, config: Config): Record<string, JsonObject> {
  const platform = platformOf(config);
  const entry = (event: string): JsonObject => {
    const matcher = agent.events[event]?.matcher;
    return { ...(matcher && { matcher }), ...agent.entry(hookCommand(home, agent, event, platform), event) };
  };
  return Object.fromEntries(hookedEvents(agent, config).map((event) => [event, entry(event)]));
}
