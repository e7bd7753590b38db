import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { folder } from "./files.ts";
import { history } from "./history.ts";
import { loops } from "./loops.ts";

export const qwen: Agent = {
  name: "qwen",
  title: "Qwen Code",
  start: ["qwen", "--prompt-interactive"],
  folder,
  capture,
  history,
  loops,
  // Its `url` would mean the older transport, server-sent events.
  mcp: { file: "settings.json", urlKey: "httpUrl", headersKey: "headers" },
};
