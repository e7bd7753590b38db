import type { Agent } from "../agent.ts";
import { capture } from "./capture.ts";
import { history } from "./history.ts";
import { loops } from "./loops.ts";

export const opencode: Agent = {
  name: "opencode",
  title: "OpenCode",
  start: ["opencode", "--prompt"],
  folder: { path: ".config/opencode", parentVariable: "XDG_CONFIG_HOME", hasHooksInSubfolder: true },
  capture,
  history,
  loops,
  mcp: {
    file: "opencode.json",
    listKey: "mcp",
    urlKey: "url",
    headersKey: "headers",
    required: { type: "remote" },
    asCommand: (command) => ({ type: "local", command }),
  },
};
