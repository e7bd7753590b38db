import { typedGeminiPrompt } from "./gemini-prompt.ts";
import type { AgentTable } from "./table.ts";

export const gemini: AgentTable<"gemini"> = {
  name: "gemini",
  provider: "gcp.gemini",
  resumeCommand: "gemini --resume",
  signature: ["prompt_response"],
  aliases: {
    event: ["hook_event_name"],
    generation: [],
    conversation: ["session_id"],
    prompt: ["prompt"],
    response: ["prompt_response"],
    workspace: ["cwd"],
  },
  events: { AfterAgent: ["prompt", "response", "stop"] },
  followUps: "repeated_prompt",
  transcriptMatch: "time",
  ends: { SessionEnd: "session" },
  generationParts: ["session_id", "timestamp"],
  emptyResponse: "[no response text]",
  typedPrompt: typedGeminiPrompt,
};
