import { type InstallerTable, NO_DECISION } from "./table.ts";

export const windsurf: InstallerTable = {
  name: "windsurf",
  title: "Windsurf",
  folder: ".codeium/windsurf",
  settingsFile: "hooks.json",
  events: { pre_user_prompt: NO_DECISION, post_cascade_response: NO_DECISION },
  entry: (command) => ({ command }),
};
