import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { folder } from "./files.ts";
import { history } from "./history.ts";
import { loops } from "./loops.ts";

export const claudeCode: Agent = {
  name: "claude-code",
  title: "Claude Code",
  start: ["claude"],
  folder,
  capture,
  history,
  loops,
  mcp: { file: ".claude.json", isInHome: true, urlKey: "url", headersKey: "headers", required: { type: "http" } },
};
