import { pickSettings, readSettings, SETTING_NAMES, type SettingName } from "../../../schema/settings.ts";
import { assertSignInSettings } from "../../../schema/sign-in-settings.ts";
import { readWebhookKey } from "../../../schema/webhook-secret.ts";

/** A new value for each setting that changes, or null to unset it. */
export type SettingChanges = Partial<Record<SettingName, string | null>>;
export type SettingOptions = { set?: string[]; unset?: string[]; rotateAdminToken?: boolean };

const SECRET_SETTINGS: SettingName[] = [
  "TURNLOG_ADMIN_TOKEN",
  "TURNLOG_WEBHOOK_SECRET",
  "TURNLOG_OTLP_HEADERS",
  "TURNLOG_OIDC_CLIENT_SECRET",
];

/** Cloudflare never gives a secret back. These valid values stand for kept ones, so that the rest can be checked. */
const STAND_INS = {
  TURNLOG_ADMIN_TOKEN: "x".repeat(24),
  TURNLOG_WEBHOOK_SECRET: `whsec_${"A".repeat(32)}`,
  TURNLOG_WEBHOOK_URL: "https://example.com",
  TURNLOG_OIDC_ISSUER: "https://example.com",
  TURNLOG_OIDC_CLIENT_ID: "x",
  TURNLOG_OIDC_CLIENT_SECRET: "x",
  TURNLOG_OIDC_DOMAINS: "example.com",
};

/**
 * Only what a flag names is changed. A variable left over from a local trial, such as a retention of one day,
 * must never reach a team's server by itself.
 */
export function readSettingChanges(options: SettingOptions, environment: NodeJS.ProcessEnv): SettingChanges {
  const changes: SettingChanges = Object.fromEntries((options.set ?? []).map((flag) => readSetFlag(flag, environment)));
  for (const name of (options.unset ?? []).map(readName)) {
    if (name === "TURNLOG_ADMIN_TOKEN") throw new Error(`${name} cannot be unset. --rotate-admin-token replaces it.`);
    if (changes[name]) throw new Error(`${name} is both set and unset. Choose one.`);
    changes[name] = null;
  }
  if (options.rotateAdminToken && changes.TURNLOG_ADMIN_TOKEN) {
    throw new Error("--rotate-admin-token makes a token, and --set TURNLOG_ADMIN_TOKEN gives one. Choose one.");
  }
  const given = Object.fromEntries(Object.entries(changes).filter(([, value]) => value !== null));
  assertValid({ ...STAND_INS, ...given });
  return changes;
}

/** Throws unless the changes, with the settings that the Worker has, make a valid whole. */
export function assertSettingsAgree(changes: SettingChanges, present: string[]): void {
  const kept = Object.entries(STAND_INS).filter(([name]) => name === "TURNLOG_ADMIN_TOKEN" || present.includes(name));
  assertValid({ ...Object.fromEntries(kept), ...changes });
}

/** Stricter than the Worker, which takes events despite a mistake in sign-in or in the webhook's secret. */
function assertValid(given: SettingChanges): void {
  const settings = readSettings(given);
  assertSignInSettings(settings);
  const { flaw } = readWebhookKey(settings);
  if (flaw) throw new Error(flaw);
}

/** Settings in the environment that no flag names. */
export function unnamedSettings(changes: SettingChanges, environment: NodeJS.ProcessEnv): string[] {
  return Object.keys(pickSettings<string | undefined>(environment)).filter((name) => !(name in changes));
}

function readSetFlag(flag: string, environment: NodeJS.ProcessEnv): [SettingName, string] {
  const [givenName = "", ...valueParts] = flag.split("=");
  const name = readName(givenName);
  const isInline = valueParts.length > 0;
  if (isInline && SECRET_SETTINGS.includes(name)) {
    throw new Error(`${name} is a secret, and others can see a command line. Export it, and give --set ${name} alone.`);
  }
  const value = (isInline ? valueParts.join("=") : environment[name])?.trim();
  if (value) return [name, value];
  const where = isInline ? "after the =" : "in the environment";
  throw new Error(`--set ${name} found no value ${where}. To remove a setting, use --unset.`);
}

/** Quotes only what looks like a name: the text may be a secret, pasted in the wrong place. */
function readName(text: string): SettingName {
  const name = SETTING_NAMES.find((known) => known === text.trim());
  if (name) return name;
  const subject = /^[A-Za-z_]+$/.test(text) ? text : "That";
  throw new Error(`${subject} is not a setting. The settings: ${SETTING_NAMES.join(", ")}.`);
}
