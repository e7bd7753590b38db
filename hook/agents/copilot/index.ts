import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { folder } from "./files.ts";
import { history } from "./history.ts";
import { loops } from "./loops.ts";

export const copilot: Agent = {
  name: "copilot",
  title: "Copilot CLI",
  start: ["copilot", "--interactive"],
  folder,
  capture,
  history,
  loops,
  mcp: { file: "mcp-config.json", urlKey: "url", headersKey: "headers", required: { type: "http", tools: ["*"] } },
};
