import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { folder } from "./files.ts";
import { history } from "./history.ts";
import { loops } from "./loops.ts";

export const codex: Agent = {
  name: "codex",
  title: "Codex",
  start: ["codex"],
  folder,
  capture,
  history,
  loops,
  mcp: { file: "config.toml", urlKey: "url", headersKey: "http_headers" },
};
