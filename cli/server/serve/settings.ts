import { pickSettings } from "../../../schema/settings.ts";

/** Without a jurisdiction: workerd has none, and the data stays on this machine anyway. */
export function settingsFromEnvironment(): Record<string, string | undefined> {
  const { TURNLOG_JURISDICTION: _, ...given } = pickSettings<string | undefined>(process.env);
  return given;
}
