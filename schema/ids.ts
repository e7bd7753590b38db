import type { AgentTable } from "./agents/table.ts";
import type { Fields } from "./fields.ts";
import { LIMITS } from "./limits.ts";
import { Problem } from "./problem.ts";

export function readConversationId(fields: Fields, agent: AgentTable): string | null {
  return readId(fields, agent.aliases.conversation);
}

/** The pairing key. It is never guessed. */
export function readGenerationId(fields: Fields, agent: AgentTable): string {
  if (!agent.generationParts) return requireId(fields, agent.aliases.generation, agent);
  const id = agent.generationParts.map((part) => requireId(fields, [part], agent)).join("@");
  return withinLimit(id, agent.generationParts.join(" with "));
}

export function readId(fields: Fields, aliases: readonly string[]): string | null {
  const id = fields.label(aliases);
  return id === null ? null : withinLimit(id, aliases[0]);
}

export function requireId(fields: Fields, aliases: readonly string[], agent: AgentTable): string {
  const id = readId(fields, aliases);
  if (id !== null) return id;
  if (fields.all(aliases).some((value) => value !== null && typeof value !== "string")) {
    throw new Problem("invalid_field", `${aliases[0]} must be a string or a number.`);
  }
  const advice = agent.generationAdvice ?? "Send the hook's input unchanged.";
  throw new Problem("missing_generation_id", `The event has no ${aliases[0]}, so it cannot be placed. ${advice}`);
}

function withinLimit(id: string, name: string | undefined): string {
  if (id.length <= LIMITS.idCharacters) return id;
  throw new Problem("invalid_field", `${name} is longer than ${LIMITS.idCharacters} characters. Send a shorter id.`);
}
