import type { AgentTable } from "./table.ts";

export const windsurf: AgentTable<"windsurf"> = {
  name: "windsurf",
  provider: "windsurf",
  signature: ["agent_action_name"],
  aliases: {
    event: ["agent_action_name"],
    generation: ["execution_id"],
    conversation: ["trajectory_id"],
    prompt: ["tool_info.user_prompt"],
    response: ["tool_info.response"],
    model: ["model_name"],
    workspace: ["cwd"],
  },
  events: { pre_user_prompt: ["prompt"], post_cascade_response: ["response"] },
};
