// The settings of sign-in are read apart from the rest, so that a mistake in them never stops events from being taken.
import * as z from "zod";
import { type Settings, settingProblem } from "./settings.ts";

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;
const NEEDED = "is not set, and sign-in needs it";

const listOf = (item: z.ZodType<string, string>): z.ZodType<string[], string> =>
  z
    .string(NEEDED)
    .transform((list): string[] => list.toLowerCase().match(/[^\s,;]+/g) ?? [])
    .pipe(z.array(item).min(1, "names nothing"));

const providerSchema = z.object({
  TURNLOG_OIDC_ISSUER: z
    .url({ protocol: /^https?$/, error: "must be an https URL" })
    .transform((text) => new URL(text.replace(/\/\.well-known\/openid-configuration$/, "")))
    .refine((url) => url.protocol === "https:" || LOOPBACK.test(url.hostname), "must be https, except on loopback")
    .refine((url) => url.href === url.origin + url.pathname, "must hold no password, query or fragment"),
  TURNLOG_OIDC_CLIENT_ID: z.string(NEEDED),
  TURNLOG_OIDC_CLIENT_SECRET: z.string(NEEDED),
  TURNLOG_OIDC_DOMAINS: listOf(
    z
      .string()
      .regex(/^@?[a-z0-9-]+(\.[a-z0-9-]+)*$/, "must be domains such as example.com, with commas between")
      .transform((domain) => domain.replace("@", "")),
  ),
});
export type ProviderSettings = z.infer<typeof providerSchema>;

const rolesSchema = z.object({
  TURNLOG_ADMINS: listOf(
    z.string().regex(/^[^@<>]+@[^@<>]+$/, "must be e-mail addresses, with commas between"),
  ).default([]),
  TURNLOG_DEFAULT_ROLE: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["member", "analyst", "reader"], "must be member, analyst or reader"))
    .default("member"),
});
export type RoleSettings = z.infer<typeof rolesSchema>;

/** Null without an issuer. */
export function readProviderSettings(settings: Settings): ProviderSettings | null {
  return settings.TURNLOG_OIDC_ISSUER === undefined ? null : parse(providerSchema, settings);
}

export function readRoleSettings(settings: Settings): RoleSettings {
  return parse(rolesSchema, settings);
}

export function assertSignInSettings(settings: Settings): void {
  readProviderSettings(settings);
  readRoleSettings(settings);
}

function parse<Read>(schema: z.ZodType<Read>, settings: Settings): Read {
  const { data, error } = schema.safeParse(settings);
  if (error) throw settingProblem(error);
  return data;
}
