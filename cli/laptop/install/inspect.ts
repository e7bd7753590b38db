// What `install` and `doctor` both say about an agent's settings, beyond whether turnlog's entries are in them.
import type { InstallerTable, Settings } from "../../../hook/agents/table.ts";
import { findLooseSyntax, settingsValue } from "./settings.ts";
import type { SettingsFile } from "./settings-file.ts";

export type Inspection = {
  /** Why the agent runs none of turnlog's hooks. */
  obstacle: string | null;
  /** Why it may not, until the user has done something. */
  missingTrust: string | null;
  risks: string[];
};

export function inspectSettings(agent: InstallerTable, { path, mark, text }: SettingsFile): Inspection {
  const settings: Settings = { path, value: settingsValue(text) };
  const found = [
    ...(mark ? [{ syntax: "byte order mark", place: "at its start" } as const] : []),
    ...findLooseSyntax(text),
  ];
  const fatal = found.find(({ syntax }) => agent.rejectedSyntax?.includes(syntax));
  const comma = found.find((each) => each.syntax === "trailing comma" && each !== fatal);
  const risks = [
    agent.findRisk?.(settings),
    comma &&
      `The settings have a trailing comma ${comma.place}, for which the agent may ignore the whole file. Remove it.`,
  ];
  return {
    obstacle: fatal
      ? `It has a ${fatal.syntax} ${fatal.place}, for which ${agent.title} ignores the whole file. Remove that.`
      : (agent.findObstacle?.(settings) ?? null),
    missingTrust: agent.findMissingTrust?.(settings) ?? null,
    risks: risks.filter((risk) => typeof risk === "string"),
  };
}
