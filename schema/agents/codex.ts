import type { AgentTable } from "./table.ts";
import type { TypedPrompt } from "./typed-prompt.ts";

export const codex: AgentTable<"codex"> = {
  name: "codex",
  provider: "openai",
  resumeCommand: "codex resume",
  signature: ["turn_id"],
  originOf: (_, extra) => (extra.has("agent_id") || extra.has("agent_type") ? "subagent" : null),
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
  events: {
    UserPromptSubmit: ["prompt"],
    Stop: ["response", "stop"],
    SubagentStop: ["response", "stop"],
    Interrupt: ["stop"],
  },
  stopStatuses: { Interrupt: "aborted" },
  omitsEmptyResponse: true,
  typedPrompt,
};

/** From an editor, the open files and the selected lines come first, and the prompt under a heading of its own. */
function typedPrompt(prompt: string): TypedPrompt {
  if (!prompt.trimStart().startsWith("# Context from my IDE setup:")) return { text: prompt, files: [] };
  const [context = "", ...rest] = prompt.split(/^## My request(?: for Codex)?:/m);
  const file = /^## Active file: (.+)$/m.exec(context)?.[1];
  return { text: rest.at(-1)?.trim() ?? prompt, files: file ? [file] : [] };
}
