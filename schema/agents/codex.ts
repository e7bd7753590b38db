import type { AgentTable } from "./table.ts";

export const codex: AgentTable<"codex"> = {
  name: "codex",
  provider: "openai",
  signature: ["turn_id"],
  aliases: {
    event: ["hook_event_name"],
    generation: ["turn_id"],
    conversation: ["session_id"],
    prompt: ["prompt"],
    response: ["last_assistant_message"],
    model: ["model"],
    workspace: ["cwd"],
  },
  // A subagent's task arrives as a prompt, with a turn id of its own that only SubagentStop answers.
  events: { UserPromptSubmit: ["prompt"], Stop: ["response", "stop"], SubagentStop: ["response", "stop"] },
};
