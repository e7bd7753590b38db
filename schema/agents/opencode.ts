import { PLUGIN_EVENTS } from "./plugins.ts";
import type { AgentTable } from "./table.ts";

export const opencode: AgentTable<"opencode"> = {
  ...PLUGIN_EVENTS,
  name: "opencode",
  provider: "opencode",
  resumeCommand: "opencode --session",
};
