import { type InstallerTable, NO_DECISION } from "./table.ts";

export const windsurf: InstallerTable = {
  name: "windsurf",
  title: "Windsurf",
  folder: ".codeium/windsurf",
  settingsFile: "hooks.json",
  mcp: { file: "mcp_config.json", urlKey: "serverUrl", headersKey: "headers" },
  events: { pre_user_prompt: NO_DECISION, post_cascade_response: NO_DECISION },
  entry: (command) => ({ command }),
  afterInstall:
    "Windsurf is now Devin Desktop, whose version 3.9.19 is reported to have removed the agent that runs these hooks.",
};
