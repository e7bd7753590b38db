import { type InstallerTable, NO_DECISION, TIMEOUT_SECONDS } from "./table.ts";

export const gemini: InstallerTable = {
  name: "gemini",
  title: "Gemini CLI",
  folder: ".gemini",
  settingsFile: "settings.json",
  events: { AfterAgent: NO_DECISION },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS * 1000 }] }),
};
