// `extra` keeps the fields of a payload that have no place of their own in an exchange.
import type { AgentTable } from "./agents/table.ts";
import { isJsonObject, type JsonObject } from "./decode.ts";
import { USAGE_COUNTERS } from "./event.ts";
import { plainName } from "./fields.ts";

export function readExtra(payload: JsonObject, agent: AgentTable): JsonObject {
  const aliases = [...Object.values(agent.aliases).flat(), ...(agent.generationParts ?? [])];
  const placed = [...aliases, ...(agent.laptopFields ?? []), ...USAGE_COUNTERS, "attachments"];
  const placedNames = new Set(placed.map((alias) => plainName(alias.split(".")[0] ?? alias)));
  return withoutAgentFiles(Object.entries(payload).filter(([name]) => !placedNames.has(plainName(name))));
}

/** Where an agent keeps its own files is of no use off the laptop, and gives away the home folder. */
function isAgentFile(name: string, value: unknown): boolean {
  const isLog = typeof value === "string" && value.endsWith(".jsonl") && /^(\/|\\\\|\w:)/.test(value);
  return isLog || /transcript|scratchpad/i.test(name);
}

function withoutAgentFiles(entries: [string, unknown][]): JsonObject {
  const kept = entries.filter(([name, value]) => !isAgentFile(name, value));
  return Object.fromEntries(kept.map(([name, value]) => [name, cleaned(value)]));
}

function cleaned(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(cleaned);
  return isJsonObject(value) ? withoutAgentFiles(Object.entries(value)) : value;
}
