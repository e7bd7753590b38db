import type { AgentTable } from "./table.ts";
import { withoutOuterBlocks } from "./typed-prompt.ts";

export const claudeCode: AgentTable<"claude-code"> = {
  name: "claude-code",
  provider: "anthropic",
  resumeCommand: "claude --resume",
  signature: ["prompt_id"],
  originOf: (prompt) => (/^\s*<task-notification>/.test(prompt) ? "system" : null),
  aliases: {
    event: ["hook_event_name"],
    generation: ["prompt_id"],
    conversation: ["session_id"],
    prompt: ["prompt"],
    response: ["last_assistant_message"],
    model: ["model"],
    workspace: ["cwd"],
  },
  // SubagentStop has the same fields as Stop and its parent's prompt_id, so it must never count as a response.
  // StopFailure's last_assistant_message is the API's error, and no response either.
  events: { UserPromptSubmit: ["prompt"], Stop: ["response", "stop"], StopFailure: ["stop"] },
  ends: { SubagentStop: "subagent", SessionEnd: "session" },
  stopStatuses: { StopFailure: "error" },
  followUps: "same_turn",
  omitsEmptyResponse: true,
  // Its editor extensions add the selected lines, and the name of the open file.
  typedPrompt: (prompt) => ({ text: withoutOuterBlocks(prompt, ["ide_selection", "ide_opened_file"]), files: [] }),
  generationAdvice: "Claude Code sends it from version 2.1.196: update Claude Code.",
};
