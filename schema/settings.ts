import * as z from "zod";
import { Problem } from "./problem.ts";
import { parsePattern } from "./redact/rule.ts";

export const FREE_PLAN_STORE_MB = 5000;
const JURISDICTIONS = ["eu", "us", "fedramp", "fedramp-high"] as const;
export type Jurisdiction = (typeof JURISDICTIONS)[number] | "none";
/** Cloudflare's location hints for Durable Objects. */
const REGIONS = ["wnam", "enam", "sam", "weur", "eeur", "apac", "apac-ne", "apac-se", "oc", "afr", "me"] as const;

/** Header values cannot carry anything else reliably. */
const VISIBLE_ASCII = /^[\x21-\x7e]*$/;

const numberFrom = (least: number, most: number, rule: string): z.ZodType<number> =>
  z.coerce.number(rule).min(least, rule).max(most, rule);

const httpUrl = z
  .url({ protocol: /^https?$/, error: "must be an http or https URL", abort: true })
  .refine((url) => !new URL(url).username && !new URL(url).password, "must not hold a user name or password");

const patterns = z.unknown().transform((value, context): RegExp[] => {
  try {
    const sources = z.array(z.string().min(1)).parse(typeof value === "string" ? JSON.parse(value) : value);
    return sources.map(parsePattern);
  } catch {
    context.addIssue('must be a JSON array of valid regular expressions, such as ["ACME-[0-9]{6}"]');
    return z.NEVER;
  }
});

/** As in OTEL_EXPORTER_OTLP_HEADERS: values may be percent-encoded, and may hold `=`. */
const headers = z.string().transform((value, context): Record<string, string> => {
  try {
    const pairs = value.split(",").filter((pair) => pair.trim() !== "");
    const entries = pairs.map((pair): [string, string] => {
      const [, name, encoded = ""] = /^\s*([\w.-]+)\s*=(.*)$/.exec(pair) ?? [];
      if (!name) throw new SyntaxError("No header name");
      return [name, decodeURIComponent(encoded.trim())];
    });
    return Object.fromEntries(new Headers(entries));
  } catch {
    context.addIssue("must be a list like name=value,name=value");
    return z.NEVER;
  }
});

const rate = z.number().min(0);
const modelPrice = z.strictObject({
  input: rate,
  output: rate,
  cache_read: rate.optional(),
  cache_write: rate.optional(),
  cache_write_1h: rate.optional(),
});

const prices = z.unknown().transform((value, context): Map<string, z.infer<typeof modelPrice>> => {
  try {
    const given = z.record(z.string(), modelPrice).parse(typeof value === "string" ? JSON.parse(value) : value);
    return new Map(Object.entries(given).map(([model, price]) => [model.trim().toLowerCase(), price]));
  } catch {
    context.addIssue(
      'must be JSON of dollars for a million tokens, such as {"acme-1": {"input": 2, "output": 10, "cache_read": 0.2}}',
    );
    return z.NEVER;
  }
});

/** sign-in-settings.ts and webhook-secret.ts check these, so that a mistake in one does not stop events from being taken. */
const checkedOnUse = z.coerce.string().trim().optional();

const settingsSchema = z.object({
  TURNLOG_ADMIN_TOKEN: z
    .string("is not set")
    .trim()
    .min(24, "must be 24 characters or more")
    .regex(VISIBLE_ASCII, "must be ASCII without spaces"),
  TURNLOG_TTL_SECONDS: numberFrom(1, 31_536_000, "must be a number of seconds, from 1 to a year").default(3600),
  TURNLOG_RETENTION_DAYS: numberFrom(1e-5, 36_500, "must be a number of days above 0; unset it to keep all").optional(),
  TURNLOG_STORE_LIMIT_MB: numberFrom(1, 1e9, "must be a number of megabytes").default(FREE_PLAN_STORE_MB),
  TURNLOG_VOLUME_MB: numberFrom(0.01, 9000, "must be a number of megabytes, from 0.01 to 9000").optional(),
  TURNLOG_JURISDICTION: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum([...JURISDICTIONS, "none"], `must be ${JURISDICTIONS.join(", ")} or none`))
    .optional(),
  TURNLOG_REGION: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(REGIONS, `must be one of ${REGIONS.join(", ")}`))
    .optional(),
  TURNLOG_REDACT_PATTERNS: patterns.default([]),
  TURNLOG_PRICES: prices.default(new Map()),
  TURNLOG_WEBHOOK_URL: httpUrl.optional(),
  TURNLOG_WEBHOOK_SECRET: checkedOnUse,
  TURNLOG_OTLP_URL: httpUrl.optional(),
  TURNLOG_OTLP_HEADERS: headers.default({}),
  TURNLOG_AUDIT_DAYS: numberFrom(1, 36_500, "must be a number of days, from 1 on").default(365),
  TURNLOG_OIDC_ISSUER: checkedOnUse,
  TURNLOG_OIDC_CLIENT_ID: checkedOnUse,
  TURNLOG_OIDC_CLIENT_SECRET: checkedOnUse,
  TURNLOG_OIDC_DOMAINS: checkedOnUse,
  TURNLOG_ADMINS: checkedOnUse,
  TURNLOG_DEFAULT_ROLE: checkedOnUse,
});

export type Settings = z.infer<typeof settingsSchema>;
export type SettingName = keyof Settings;

export const SETTING_NAMES = Object.keys(settingsSchema.shape) as SettingName[];

/** The settings that an environment holds. An empty value counts as unset. */
export function pickSettings<Value>(
  environment: Partial<Record<SettingName, Value>>,
): Partial<Record<SettingName, Value>> {
  const names = SETTING_NAMES.filter((name) => String(environment[name] ?? "").trim() !== "");
  return Object.fromEntries(names.map((name) => [name, environment[name]]));
}

export function settingProblem({ issues: [issue] }: z.ZodError): Problem {
  return new Problem("not_configured", `${String(issue?.path[0])} ${issue?.message}.`);
}

/** Throws a `Problem` that names the first bad setting, without its value. */
export function readSettings(environment: Partial<Record<SettingName, unknown>>): Settings {
  const { data, error } = settingsSchema.safeParse(pickSettings(environment));
  if (error) throw settingProblem(error);
  return data;
}
