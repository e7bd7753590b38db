import { type Fields, plainName } from "../fields.ts";
import { Problem } from "../problem.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";
import type { AgentTable } from "./table.ts";
import { windsurf } from "./windsurf.ts";

export const AGENTS = [cursor, claudeCode, codex, gemini, windsurf] as const;

export type AgentName = (typeof AGENTS)[number]["name"];

export const AGENT_NAMES: AgentName[] = AGENTS.map((agent) => agent.name);

/** Whose payload this is. `named` is what the request says, if anything. */
export function identifyAgent(fields: Fields, named?: string): AgentTable<AgentName> {
  const proven = AGENTS.find((agent) => fields.has(agent.proof ?? []));
  if (proven) return proven;
  const spellsItsEvent = ({ events, aliases }: AgentTable): boolean =>
    Object.hasOwn(events, fields.text(aliases.event) ?? "");
  if (!named) return AGENTS.find((agent) => fields.has(agent.signature)) ?? AGENTS.find(spellsItsEvent) ?? cursor;
  const agent = AGENTS.find(({ name }) => plainName(name) === plainName(named));
  if (!agent) throw new Problem("invalid_parameter", `agent must be one of ${AGENT_NAMES.join(", ")}.`);
  return agent;
}
