import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { time } from "./exchange.ts";

export const SCOPES = ["ingest", "read", "totals", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

export const ROLES = ["member", "analyst", "reader", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** `read` and `totals` reach one's own exchanges, and with `_all` everyone's. */
export const PERMISSIONS = [
  "send",
  "read",
  "read_all",
  "totals",
  "totals_all",
  "audit",
  "manage_own",
  "admin",
] as const;
export type Permission = (typeof PERMISSIONS)[number];

const name = z.string().trim().min(1).max(LIMITS.nameCharacters);

export const newTokenSchema = z
  .strictObject({
    name: name.describe("What it is for"),
    scope: z.enum(SCOPES),
    user: name
      .toLowerCase()
      .nullish()
      .describe(
        "It writes as this user, or reads only this user's exchanges and totals. An `admin` token still reaches everyone's",
      ),
    expires_at: z.string().nullish().describe("An ISO date or time in the future. Without it, the token never expires"),
  })
  .meta({ id: "NewToken" });
export type NewToken = z.infer<typeof newTokenSchema>;

export const tokenSchema = z
  .object({
    id: z.string(),
    name: z.string(),
    scope: z.enum(SCOPES),
    user: z.string().nullable(),
    created_at: time,
    created_by: z.string().nullable().describe("A person, or the name of a token"),
    expires_at: time.nullable(),
    last_used_at: time.nullable().describe("Up to 10 minutes behind"),
    laptop: z.string().nullable().describe("Shared by the two tokens of one `turnlog login`"),
  })
  .meta({ id: "Token" });
export type Token = z.infer<typeof tokenSchema>;

export const mintedTokenSchema = tokenSchema.extend({ token: z.string().describe("Shown this once") });
export type MintedToken = z.infer<typeof mintedTokenSchema>;

export const tokenListSchema = z.object({ tokens: z.array(tokenSchema) });

/** Who is asking, by a token or by a browser's session. */
export const identitySchema = tokenSchema
  .pick({ id: true, name: true, scope: true, user: true, expires_at: true })
  .extend({
    via: z.enum(["token", "session"]),
    role: z.enum(ROLES).nullable().describe("Of a session, and of the reading token of `turnlog login`"),
    can: z.array(z.enum(PERMISSIONS)).describe("All that the scope or the role allows"),
    masks: z
      .array(z.string())
      .optional()
      .describe("For a token that may send: `TURNLOG_REDACT_PATTERNS`, blurred. Lines that match get no fingerprint"),
  })
  .meta({ id: "Identity" });
export type Identity = z.infer<typeof identitySchema>;
