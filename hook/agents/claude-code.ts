import { type InstallerTable, NO_DECISION, TIMEOUT_SECONDS } from "./table.ts";

export const claudeCode: InstallerTable = {
  name: "claude-code",
  title: "Claude Code",
  folder: ".claude",
  folderVariable: "CLAUDE_CONFIG_DIR",
  settingsFile: "settings.json",
  events: { UserPromptSubmit: NO_DECISION, Stop: NO_DECISION },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] }),
  findObstacle: (settings) => (settings.disableAllHooks === true ? 'It sets "disableAllHooks". Remove that.' : null),
};
