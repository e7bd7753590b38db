import { readSettings, SETTING_NAMES, type SettingName, type Settings } from "../schema/settings.ts";
import type { Registry } from "./auth/registry.ts";
import { hashSecret } from "./auth/secret.ts";
import { Redactor } from "./core/redact/redactor.ts";
import type { Housekeeper } from "./store/housekeeper.ts";
import type { NoteObject } from "./turn/note-object.ts";
import type { TurnObject } from "./turn/turn-object.ts";

export type Env = Partial<Record<SettingName, unknown>> & {
  DB: D1Database;
  TURNS: DurableObjectNamespace<TurnObject>;
  NOTES: DurableObjectNamespace<NoteObject>;
  REGISTRY: DurableObjectNamespace<Registry>;
  HOUSEKEEPER: DurableObjectNamespace<Housekeeper>;
};

type Configuration = { given: unknown[]; settings: Settings; redactor: Redactor; adminHash: string };

let latest: Configuration | undefined;

/** Throws `not_configured` on a bad setting: without its patterns, the Worker must not take in text. */
export function configurationOf(env: Env): Configuration {
  const given = SETTING_NAMES.map((name) => env[name]);
  if (latest?.given.every((value, index) => value === given[index])) return latest;
  const settings = readSettings(env);
  latest = { given, settings, redactor: new Redactor(settings), adminHash: hashSecret(settings.TURNLOG_ADMIN_TOKEN) };
  return latest;
}
