import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { count, time } from "./exchange.ts";
import { identitySchema, ROLES, tokenSchema } from "./token.ts";

export const personSchema = z
  .object({
    user: z.string(),
    role: z.enum(ROLES),
    role_from: z.enum(["default", "assigned", "setting"]).describe("`setting` is `TURNLOG_ADMINS`"),
    last_sign_in_at: time.nullable(),
    offboarded_at: time.nullable(),
    is_pinned: z.boolean().describe("Whether one account at the provider has the address, until an admin releases it"),
    tokens: count.describe("Tokens in their name"),
  })
  .meta({ id: "Person" });
export type Person = z.infer<typeof personSchema>;

export const peopleSchema = z.object({ people: z.array(personSchema) });

export const roleChangeSchema = z.strictObject({ role: z.enum(ROLES) }).meta({ id: "RoleChange" });

export const newPersonSchema = z
  .strictObject({
    user: z.string().trim().min(1).max(LIMITS.nameCharacters).describe("Their address"),
    role: z.enum(ROLES),
  })
  .meta({ id: "NewPerson" });

export const releaseSchema = z
  .strictObject({
    same_person: z.boolean().describe("True if they only have a new account at the provider, and keep everything"),
  })
  .meta({ id: "Release" });

export const offboardingSchema = z
  .object({
    person: personSchema,
    revoked: z.array(tokenSchema).describe("The tokens that were in their name"),
    created: z
      .array(tokenSchema)
      .describe("Tokens that they made for others. These still work, and they may know them"),
    was_known: z
      .boolean()
      .nullable()
      .describe("False if nothing here has this name, which may be mistyped. Null if the store did not answer"),
    namesakes: z.array(z.string()).describe("Others with the same name before the @, who still have access"),
  })
  .meta({ id: "Offboarding" });
export type Offboarding = z.infer<typeof offboardingSchema>;

const laptopSchema = z
  .object({
    id: z.string(),
    user: z.string(),
    machine: z.string().nullable(),
    token_name: z.string(),
    enrolled_at: time.nullable().describe("By `turnlog login`. Null if its token was made by hand"),
    last_event_at: time.nullable(),
    version: z.string().nullable(),
    backlog: count.nullable(),
  })
  .meta({ id: "Laptop" });
export type Laptop = z.infer<typeof laptopSchema>;

export const laptopListSchema = z.object({ laptops: z.array(laptopSchema) });

export const browserSessionSchema = z
  .object({
    sign_in: z.boolean().describe("Whether this server has an identity provider"),
    identity: z.union([identitySchema, z.null()]).describe("Whose the cookie is"),
  })
  .meta({ id: "BrowserSession" });
export type BrowserSession = z.infer<typeof browserSessionSchema>;
