import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { folder } from "./files.ts";
import { history } from "./history.ts";
import { loops } from "./loops.ts";

export const cursor: Agent = {
  name: "cursor",
  title: "Cursor",
  start: ["cursor-agent"],
  folder,
  capture,
  history,
  loops,
  mcp: { file: "mcp.json", urlKey: "url", headersKey: "headers" },
};
