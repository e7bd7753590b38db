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
  knownExtras: ["permission_mode", "stop_hook_active", "agent_id", "agent_type"],
  // A subagent's task arrives as a prompt, with a turn id of its own that only SubagentStop answers.
  events: {
    UserPromptSubmit: ["prompt"],
    Stop: ["response", "stop"],
    SubagentStop: ["response", "stop"],
    Interrupt: ["stop"],
  },
  stopStatuses: { Interrupt: "aborted" },
  followUps: "same_turn",
  omitsEmptyResponse: true,
  typedPrompt: typedCodexPrompt,
};

/**
 * The context that Codex puts before a prompt starts with a heading or a tag. New versions add new ones, so any counts.
 */
const CONTEXT_START = /^(\s*(# |<\w)|\n)|\n## My request for Codex:/;
const REQUEST_HEADING = /^## My request(?: for Codex)?:/m;
const ACTIVE_FILE = /^## Active file: (.+)$/m;
const MENTIONED_FILES = /^# Files mentioned by the user.*/m;
const MENTIONED_FILE = /^## [^:\n]+: ((?:\/|[A-Z]:).+)$/gm;

/**
 * The editor extension and the desktop app put open files, a browser's tabs and the like first, and the prompt under a
 * heading of its own. Takes the prompt of a hook's payload, or of a transcript.
 */
export function typedCodexPrompt(prompt: string): TypedPrompt {
  const [context = "", ...rest] = CONTEXT_START.test(prompt) ? prompt.split(REQUEST_HEADING) : [];
  if (rest.length === 0) return { text: prompt, files: [] };
  const mentions = context.trimStart().split(MENTIONED_FILES)[1]?.split("\n# ")[0] ?? "";
  const found = [ACTIVE_FILE.exec(context), ...mentions.matchAll(MENTIONED_FILE)];
  return { text: rest.at(-1)?.trim() ?? prompt, files: found.flatMap((match) => match?.[1] ?? []) };
}
