import type { AgentTable } from "./table.ts";

export const claudeCode: AgentTable<"claude-code"> = {
  name: "claude-code",
  provider: "anthropic",
  signature: ["prompt_id"],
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
  events: { UserPromptSubmit: ["prompt"], Stop: ["response", "stop"] },
  stringsBesideEmptyResponse: ["permission_mode", "agent_type"],
  generationAdvice: "Claude Code sends it from version 2.1.196: update Claude Code.",
};
