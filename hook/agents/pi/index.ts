import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { folder, history } from "./history.ts";
import { loops } from "./loops.ts";

export const pi: Agent = {
  name: "pi",
  title: "Pi",
  start: ["pi"],
  folder,
  capture,
  history,
  loops,
  // By default its model would reach the tools only through scripts.
  mcp: { file: "mcp.json", urlKey: "url", headersKey: "headers", required: { exposure: "direct" } },
};
