import { type InstallerTable, NO_DECISION, TIMEOUT_SECONDS } from "./table.ts";

export const codex: InstallerTable = {
  name: "codex",
  title: "Codex",
  folder: ".codex",
  folderVariable: "CODEX_HOME",
  settingsFile: "hooks.json",
  events: { UserPromptSubmit: NO_DECISION, Stop: NO_DECISION, SubagentStop: NO_DECISION },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] }),
  afterInstall: "Codex skips new or changed hooks until you trust them: do so when it next starts, or under /hooks.",
};
