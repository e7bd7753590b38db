import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { time } from "./exchange.ts";

export const SCOPES = ["ingest", "read", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

const name = z.string().trim().min(1).max(LIMITS.nameCharacters);

export const newTokenSchema = z
  .strictObject({
    name: name.describe("What it is for"),
    scope: z.enum(SCOPES),
    user: name.toLowerCase().nullish().describe("It writes as this user, or with scope `read` sees only this user"),
  })
  .meta({ id: "NewToken" });
export type NewToken = z.infer<typeof newTokenSchema>;

export const tokenSchema = z
  .object({ id: z.string(), name: z.string(), scope: z.enum(SCOPES), user: z.string().nullable(), created_at: time })
  .meta({ id: "Token" });
export type Token = z.infer<typeof tokenSchema>;

export const mintedTokenSchema = tokenSchema.extend({ token: z.string().describe("Shown this once") });
export type MintedToken = z.infer<typeof mintedTokenSchema>;

export const tokenListSchema = z.object({ tokens: z.array(tokenSchema) });

/** What `GET /v1/whoami` tells any token about itself. */
export const identitySchema = tokenSchema.omit({ created_at: true }).meta({ id: "Identity" });
export type Identity = z.infer<typeof identitySchema>;
