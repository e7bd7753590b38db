import type { AgentTable } from "./table.ts";

export const cursor: AgentTable<"cursor"> = {
  name: "cursor",
  provider: "cursor",
  resumeCommand: "cursor-agent --resume",
  signature: ["generation_id", "gen_id"],
  // Cursor also runs the hooks in Claude Code's settings, with its own payload.
  proof: ["cursor_version"],
  transcriptMatch: "text",
  originOf: (prompt) => (isOwnPrompt(prompt) ? "system" : null),
  aliases: {
    event: ["hook_event_name", "event_name", "event", "hook", "type"],
    generation: ["generation_id", "gen_id"],
    conversation: ["conversation_id", "session_id", "chat_id"],
    prompt: ["prompt", "user_prompt", "prompt_text", "input", "query", "message", "text", "content"],
    response: ["text", "response", "response_text", "agent_response", "output", "message", "content"],
    model: ["model", "model_name"],
    workspace: ["workspace_roots", "workspace_root", "cwd"],
    version: ["cursor_version"],
    user: ["user_email"],
  },
  knownExtras: ["composer_mode", "model_id", "model_params"],
  events: {
    beforeSubmitPrompt: ["prompt"],
    "before-prompt": ["prompt"],
    prompt: ["prompt"],
    afterAgentResponse: ["response"],
    "after-response": ["response"],
    response: ["response"],
    stop: ["stop"],
    afterFileEdit: ["edit"],
    postToolUse: ["tool"],
    postToolUseFailure: ["tool_failure"],
    subagentStop: ["delegation"],
  },
  marks: { subagentStop: "subagent_end", sessionEnd: "session_end" },
};

/** Cursor gives itself this prompt when a background task ends. */
export function isOwnPrompt(prompt: string): boolean {
  return /^\s*Briefly inform the user about the task result/.test(prompt);
}
