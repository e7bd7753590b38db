import { stampOfMasks } from "../schema/lines/masks.ts";
import { readSettings, SETTING_NAMES, type SettingName, type Settings } from "../schema/settings.ts";
import {
  type ProviderSettings,
  type RoleSettings,
  readProviderSettings,
  readRoleSettings,
} from "../schema/sign-in-settings.ts";
import { Prices } from "./core/costs/prices.ts";
import { blurPattern } from "./core/redact/blur.ts";
import { Redactor } from "./core/redact/redactor.ts";
import { hashSecret } from "./core/text/digest.ts";

export type SettingsEnv = Partial<Record<SettingName, unknown>>;

export type Configuration = {
  /** The raw values, by which a change of the settings is noticed. */
  given: unknown[];
  settings: Settings;
  redactor: Redactor;
  /** The operator's redaction patterns in the form that laptops get, and a stamp that changes with them. */
  masks: { patterns: string[]; stamp: string };
  prices: Prices;
  adminHash: string;
  /** These two throw `not_configured` only when they are called. */
  provider: () => ProviderSettings | null;
  roles: () => RoleSettings;
};

let latest: Configuration | undefined;

/** Throws `not_configured` on a bad setting: without its patterns, the Worker must not take in text. */
export function configurationOf(env: SettingsEnv): Configuration {
  const given = SETTING_NAMES.map((name) => env[name]);
  if (latest?.given.every((value, index) => value === given[index])) return latest;
  const settings = readSettings(env);
  const patterns = settings.TURNLOG_REDACT_PATTERNS.map(blurPattern);
  latest = {
    given,
    settings,
    redactor: new Redactor(settings),
    masks: { patterns, stamp: stampOfMasks(patterns) },
    prices: new Prices(settings.TURNLOG_PRICES),
    adminHash: hashSecret(settings.TURNLOG_ADMIN_TOKEN),
    provider: () => readProviderSettings(settings),
    roles: () => readRoleSettings(settings),
  };
  return latest;
}

/** Where an object that the whole team shares is made. Without a hint it lands near its first caller, and it never moves. */
export function locationOf(env: SettingsEnv): DurableObjectNamespaceGetDurableObjectOptions {
  const locationHint = configurationOf(env).settings.TURNLOG_REGION;
  return locationHint ? { locationHint } : {};
}
