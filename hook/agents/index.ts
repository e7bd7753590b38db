import { plainName } from "../../schema/fields.ts";
import type { Agent } from "./agent.ts";
import { claudeCode } from "./claude-code/index.ts";
import { codex } from "./codex/index.ts";
import { copilot } from "./copilot/index.ts";
import { cursor } from "./cursor/index.ts";
import { gemini } from "./gemini/index.ts";
import { opencode } from "./opencode/index.ts";
import { pi } from "./pi/index.ts";
import { qwen } from "./qwen/index.ts";
import { windsurf } from "./windsurf/index.ts";

export const AGENTS: readonly Agent[] = [cursor, claudeCode, codex, gemini, windsurf, copilot, opencode, pi, qwen];

export function agentNamed(name: string): Agent | undefined {
  return AGENTS.find((agent) => plainName(agent.name) === plainName(name));
}
