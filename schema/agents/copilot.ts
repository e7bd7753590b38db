import type { AgentTable } from "./table.ts";

/**
 * Its hooks have no turn id and no response, so they only trigger a reading of its history. They are registered under
 * the event names that VS Code knows too.
 */
export const copilot: AgentTable<"copilot"> = {
  name: "copilot",
  provider: "github.copilot",
  resumeCommand: "copilot --resume=",
  signature: [],
  variable: "COPILOT_CLI",
  aliases: {
    event: ["hook_event_name"],
    generation: [],
    // A subagent has a session id of its own.
    conversation: ["parent_agent_id", "session_id"],
    prompt: ["prompt"],
    response: [],
    workspace: ["cwd"],
  },
  events: {},
  marks: {
    UserPromptSubmit: "activity",
    Stop: "turn_end",
    ErrorOccurred: "activity",
    SubagentStop: "subagent_end",
    SessionEnd: "session_end",
  },
  followUps: "same_turn",
  originOf: (prompt) => (/^\s*<system_notification>/.test(prompt) ? "system" : null),
};
