import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { folder } from "./files.ts";
import { history } from "./history.ts";
import { loops } from "./loops.ts";

export const gemini: Agent = {
  name: "gemini",
  title: "Gemini CLI",
  start: ["gemini", "--prompt-interactive"],
  folder,
  capture,
  history,
  loops,
  mcp: { file: "settings.json", urlKey: "url", headersKey: "headers", required: { type: "http" } },
};
