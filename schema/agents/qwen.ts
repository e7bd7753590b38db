import type { AgentTable } from "./table.ts";
import { withoutOuterBlocks } from "./typed-prompt.ts";

/**
 * Its hooks only trigger a reading of its history. Their `prompt_id` counts a conversation's prompts, and a resumed
 * conversation can use a number again, so it cannot name a turn. Their `prompt` also holds the content of each `@file`.
 */
export const qwen: AgentTable<"qwen"> = {
  name: "qwen",
  provider: "qwen",
  resumeCommand: "qwen --resume",
  signature: [],
  aliases: {
    event: ["hook_event_name"],
    generation: [],
    conversation: ["session_id"],
    prompt: ["prompt"],
    response: ["last_assistant_message"],
    workspace: ["cwd"],
  },
  events: {},
  marks: {
    UserPromptSubmit: "activity",
    Stop: "turn_end",
    StopFailure: "turn_end",
    SubagentStop: "subagent_end",
    SessionEnd: "session_end",
  },
  stopStatuses: { StopFailure: "error" },
  followUps: "same_turn",
  typedPrompt: (prompt) => ({ text: typedQwenPrompt(prompt), files: [] }),
};

const REFERENCES_START = /(?:^|\n)--- Content from referenced /;

/** Takes the prompt of a hook's payload, or one part of a user's message in a transcript. */
export function typedQwenPrompt(text: string): string {
  return withoutOuterBlocks(text.split(REFERENCES_START, 1)[0] ?? "", ["system-reminder"]);
}
