import { readSettings, SETTING_NAMES, type SettingName, type Settings } from "../schema/settings.ts";
import { Redactor } from "./core/redact/redactor.ts";
import { hashSecret } from "./core/text/digest.ts";

export type SettingsEnv = Partial<Record<SettingName, unknown>>;

type Configuration = { given: unknown[]; settings: Settings; redactor: Redactor; adminHash: string };

let latest: Configuration | undefined;

/** Throws `not_configured` on a bad setting: without its patterns, the Worker must not take in text. */
export function configurationOf(env: SettingsEnv): Configuration {
  const given = SETTING_NAMES.map((name) => env[name]);
  if (latest?.given.every((value, index) => value === given[index])) return latest;
  const settings = readSettings(env);
  latest = { given, settings, redactor: new Redactor(settings), adminHash: hashSecret(settings.TURNLOG_ADMIN_TOKEN) };
  return latest;
}
