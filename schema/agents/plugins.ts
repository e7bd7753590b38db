import type { AgentTable } from "./table.ts";

/** An agent without shell hooks loads a plugin of turnlog's, so its events are turnlog's own: see `PluginTurn`. */
export const PLUGIN_EVENTS: Omit<AgentTable, "name" | "provider"> = {
  signature: [],
  aliases: {
    event: ["hook_event_name"],
    generation: ["turn_id"],
    conversation: ["session_id"],
    prompt: ["prompt"],
    response: ["last_assistant_message"],
    model: ["model"],
    workspace: ["cwd"],
  },
  laptopFields: ["modified_files", "tokens_since_stop", "takes_follow_up"],
  events: { UserPromptSubmit: ["prompt"], Stop: ["response", "stop"], StopFailure: ["stop"], Interrupt: ["stop"] },
  marks: { SubagentStop: "subagent_end", SessionEnd: "session_end" },
  stopStatuses: { StopFailure: "error", Interrupt: "aborted" },
  followUps: "same_turn",
  omitsEmptyResponse: true,
};
