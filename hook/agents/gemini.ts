import { isJsonObject } from "../../schema/decode.ts";
import { type InstallerTable, NO_DECISION, TIMEOUT_SECONDS } from "./table.ts";

export const gemini: InstallerTable = {
  name: "gemini",
  title: "Gemini CLI",
  folder: ".gemini",
  settingsFile: "settings.json",
  events: { AfterAgent: NO_DECISION },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS * 1000 }] }),
  usesPowerShell: true,
  afterInstall: "Gemini CLI runs hooks only in folders that you have told it to trust.",
  findObstacle: ({ hooksConfig }) =>
    isJsonObject(hooksConfig) && hooksConfig.enabled === false
      ? 'It turns "hooksConfig.enabled" off. Remove that.'
      : null,
};
