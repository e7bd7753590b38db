import { PLUGIN_EVENTS } from "./plugins.ts";
import type { AgentTable } from "./table.ts";

export const pi: AgentTable<"pi"> = { ...PLUGIN_EVENTS, name: "pi", provider: "pi", resumeCommand: "pi --session" };
