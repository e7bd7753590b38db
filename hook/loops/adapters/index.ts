import type { AgentName } from "../../../schema/agents/index.ts";
import { decode } from "../../../schema/decode.ts";
import { readConversationId } from "../../../schema/ids.ts";
import { readWorkspaceRoots, recognize } from "../../../schema/normalize.ts";
import type { Surroundings } from "../report.ts";
import type { LoopEvent } from "../rule.ts";
import type { Signal } from "../threads.ts";
import type { LoopAdapter } from "./adapter.ts";
import { claudeCode } from "./claude-code.ts";
import { codex } from "./codex.ts";
import { cursor } from "./cursor.ts";
import { gemini } from "./gemini.ts";

const ADAPTERS = new Map<string | undefined, LoopAdapter>([
  ["cursor", cursor],
  ["claude-code", claudeCode],
  ["codex", codex],
  ["gemini", gemini],
] satisfies [AgentName, LoopAdapter][]);

/** Whose loop it is, when its state names no agent. */
export const FIRST_RELEASE_AGENT: AgentName = "cursor";

export function adapterNamed(name: string | undefined): LoopAdapter | undefined {
  return ADAPTERS.get(name);
}

type Heard = { adapter: LoopAdapter; heard: LoopEvent | Signal; surroundings: Surroundings };

/** Null if no rule cares. That includes the payload of an agent that runs another's hooks. */
export function readHeard(hookAgent: string, bytes: Uint8Array): Heard | null {
  const recognized = recognize(decode(bytes).payload, { agent: hookAgent });
  const { fields, agent } = recognized;
  const [adapter, conversation] = [adapterNamed(hookAgent), readConversationId(fields, agent)];
  if (!adapter || agent.name !== hookAgent || conversation === null) return null;
  const place = { agent: agent.name, conversation };
  const heard = adapter.read(recognized, place);
  const userEmail = fields.text(agent.aliases.user ?? []);
  return heard && { adapter, heard, surroundings: { ...place, roots: readWorkspaceRoots(recognized), userEmail } };
}
