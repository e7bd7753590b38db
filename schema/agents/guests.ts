// Guests are agents that have no installer, and run the hooks in Claude Code's settings with payloads much like its
// own.
import type { JsonObject } from "../decode.ts";
import { claudeCode } from "./claude-code.ts";
import type { AgentTable } from "./table.ts";

export type GuestTable<Name extends string = string> = AgentTable<Name> & {
  /** Whether a payload that came through Claude Code's hook shows itself to be this agent's. */
  sent?: (payload: JsonObject, transcriptPath: string) => boolean;
};

const ALIASES = { ...claudeCode.aliases, workspace: ["cwd", "workspace_root"] };

const LIKE_CLAUDE_CODE = {
  signature: [],
  aliases: ALIASES,
  events: claudeCode.events,
  stopStatuses: claudeCode.stopStatuses,
  followUps: claudeCode.followUps,
  omitsEmptyResponse: true,
} as const;

const devin: GuestTable<"devin"> = {
  ...LIKE_CLAUDE_CODE,
  name: "devin",
  provider: "devin",
  variable: "DEVIN_PROJECT_DIR",
  generationAdvice: "This version of Devin does not name its turns.",
};

const grok: GuestTable<"grok"> = {
  ...LIKE_CLAUDE_CODE,
  name: "grok",
  provider: "x_ai",
  variable: "GROK_HOOK_EVENT",
  generationAdvice: "This version of Grok's CLI does not name its turns.",
  // It names the event twice: `hook_event_name: "UserPromptSubmit"`, and `hookEventName: "user_prompt_submit"`.
  sent: (payload, transcriptPath) =>
    transcriptPath.includes("/.grok/") ||
    (typeof payload.hookEventName === "string" && /^[a-z_]+$/.test(payload.hookEventName)) ||
    ["hookEventName", "hook_event_name", "promptId"].every((name) => name in payload),
};

export const VSCODE_TRANSCRIPT: RegExp = /\/github\.copilot-chat\//i;

/** It sends no turn id and no response, so each prompt is a turn of its own. It runs Copilot CLI's hooks too. */
export const vscode: GuestTable<"vscode"> = {
  name: "vscode",
  provider: "github.copilot",
  signature: [],
  aliases: { ...ALIASES, generation: [] },
  events: { UserPromptSubmit: ["prompt"] },
  generationParts: ["session_id", "timestamp"],
  sent: (payload, transcriptPath) =>
    VSCODE_TRANSCRIPT.test(transcriptPath) ||
    (typeof payload.timestamp === "string" && !("prompt_id" in payload || "promptId" in payload)),
};

export const GUESTS = [grok, devin, vscode] as const;
