import type { AgentTable } from "./table.ts";
import { type TypedPrompt, withoutOuterBlocks } from "./typed-prompt.ts";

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
  knownExtras: [
    "permission_mode",
    "stop_hook_active",
    "effort",
    "context_window",
    "background_tasks",
    "session_crons",
    "agent_id",
    "agent_type",
  ],
  // SubagentStop has the same fields as Stop and its parent's prompt_id, so it must never count as a response.
  // StopFailure's last_assistant_message is the API's error, and no response either.
  events: { UserPromptSubmit: ["prompt"], Stop: ["response", "stop"], StopFailure: ["stop"] },
  marks: { SubagentStop: "subagent_end", SessionEnd: "session_end" },
  stopStatuses: { StopFailure: "error" },
  followUps: "same_turn",
  omitsEmptyResponse: true,
  typedPrompt,
  generationAdvice: "Claude Code sends it from version 2.1.196: update Claude Code.",
};

const PLAN_START = "Implement the following plan:";
const PLAN_END = "If you need specific details from before exiting plan mode";

/** Its editor extensions add the selected lines, and the name of the open file. */
function typedPrompt(prompt: string): TypedPrompt {
  const text = withoutPasteTags(withoutOuterBlocks(prompt, ["ide_selection", "ide_opened_file"]));
  return { text: planIn(text) ?? text, files: [] };
}

export function withoutPasteTags(text: string): string {
  return text.replace(/<pasted_content id="[\w-]+">\n?|\n?<\/pasted_content(?: id="[\w-]+")?>/g, "");
}

/** A plan that is approved opens a new conversation, followed by a line that names the transcript of the old one. */
export function planIn(prompt: string): string | null {
  const end = prompt.startsWith(PLAN_START) ? prompt.lastIndexOf(PLAN_END) : -1;
  return end < 0 ? null : prompt.slice(PLAN_START.length, end).trim();
}
