import type { JsonObject } from "../../schema/decode.ts";
import type { InstallerTable } from "../agents/table.ts";
import { hookCommand, type Platform } from "../capture/hook-command.ts";
import type { Config } from "../config.ts";
import type { Home } from "../home.ts";

export function hookedEvents(agent: InstallerTable, config: Config): string[] {
  return Object.keys(agent.events).filter((event) => config.tools || !agent.events[event]?.isToolCall);
}

/** What an agent's settings should hold, by event. */
export function entriesFor(
  home: Home,
  agent: InstallerTable,
  config: Config,
  platform: Platform,
): Record<string, JsonObject> {
  const entry = (event: string): JsonObject => agent.entry(hookCommand(home, agent, event, platform), event);
  return Object.fromEntries(hookedEvents(agent, config).map((event) => [event, entry(event)]));
}
