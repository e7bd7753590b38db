import type { JsonObject } from "../decode.ts";
import { type Fields, plainName } from "../fields.ts";
import { Problem } from "../problem.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { copilot } from "./copilot.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";
import { GUESTS, VSCODE_TRANSCRIPT, vscode } from "./guests.ts";
import { opencode } from "./opencode.ts";
import { pi } from "./pi.ts";
import { qwen } from "./qwen.ts";
import type { AgentTable } from "./table.ts";
import { windsurf } from "./windsurf.ts";

export const AGENTS = [cursor, claudeCode, codex, gemini, windsurf, copilot, opencode, pi, qwen, ...GUESTS] as const;

export type AgentName = (typeof AGENTS)[number]["name"];

export const AGENT_NAMES: AgentName[] = AGENTS.map((agent) => agent.name);

/** Whose an event, an imported line or an old loop is when nothing says. */
export const DEFAULT_AGENT: AgentName = cursor.name;

export function tableOf(name: string): AgentTable | undefined {
  return AGENTS.find((agent) => agent.name === name);
}

/** Whether the agent's hooks send nothing to the server, so that its turns come from its history alone. */
export function onlyMarks(name: string): boolean {
  const table = tableOf(name);
  return table !== undefined && Object.keys(table.events).length === 0;
}

/**
 * Agents that run the hooks registered for `host`, each with the environment variable by which the hook recognizes it.
 * If several are set, the first counts.
 */
export const CALLERS: { name: string; variable: string; host: string }[] = [...GUESTS, copilot].flatMap(
  ({ name, variable }) => (variable ? { name, variable, host: claudeCode.name } : []),
);

const CLAUDE_CODE_TRANSCRIPT = /\/projects\/[^/]+\/[^/]+\.jsonl$/;

/** Whose payload this is. `named` is what the request says, if anything. */
export function identifyAgent(payload: JsonObject, fields: Fields, named?: string): AgentTable<AgentName> {
  const agent = claimedAgent(fields, named);
  if (hostOf(agent.name) !== claudeCode.name && agent !== copilot) return agent;
  // A Claude Code that a guest has started inherits that guest's variables, but has a transcript of its own.
  const transcriptPath = fields.text(["transcript_path"])?.replaceAll("\\", "/") ?? "";
  if (CLAUDE_CODE_TRANSCRIPT.test(transcriptPath)) return claudeCode;
  if (agent === copilot && VSCODE_TRANSCRIPT.test(transcriptPath)) return vscode;
  if (agent !== claudeCode) return agent;
  return GUESTS.find((guest) => guest.sent?.(payload, transcriptPath)) ?? agent;
}

/** The agent whose registered hook this one runs: itself, unless it is a guest. */
export function hostOf(name: string): string {
  return GUESTS.some((guest) => guest.name === name) ? claudeCode.name : name;
}

/** Which agent is really running a hook that was registered for `registered`. */
export function callerOf(registered: string, environment: Record<string, string | undefined>): string {
  return CALLERS.find(({ variable, host }) => host === registered && environment[variable])?.name ?? registered;
}

function claimedAgent(fields: Fields, named?: string): AgentTable<AgentName> {
  const proven = AGENTS.find((agent) => fields.has(agent.proof ?? []));
  if (proven) return proven;
  const spellsItsEvent = ({ events, aliases }: AgentTable): boolean =>
    Object.hasOwn(events, fields.text(aliases.event) ?? "");
  if (!named) return AGENTS.find((agent) => fields.has(agent.signature)) ?? AGENTS.find(spellsItsEvent) ?? cursor;
  const agent = AGENTS.find(({ name }) => plainName(name) === plainName(named));
  if (!agent) throw new Problem("invalid_parameter", `agent must be one of ${AGENT_NAMES.join(", ")}.`);
  return agent;
}
