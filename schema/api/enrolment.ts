// How `turnlog login` gets its tokens: the laptop asks for a code, a signed-in person approves it, and the laptop collects.
import * as z from "zod";
import { count, time } from "./exchange.ts";
import { mintedTokenSchema, ROLES } from "./token.ts";

export const deviceRequestSchema = z
  .object({ machine: z.string().trim().min(1).max(100).describe("The laptop's host name") })
  .meta({ id: "DeviceRequest" });

export const deviceCodeSchema = z
  .object({
    device_code: z.string().describe("The laptop's secret, with which it collects its tokens"),
    user_code: z.string().describe("What the person compares, or types"),
    verification_uri: z.string(),
    verification_uri_complete: z.string().describe("The same page, with the code filled in"),
    expires_in: count.describe("Seconds"),
    interval: count.describe("Seconds between two tries to collect"),
  })
  .meta({ id: "DeviceCode" });
export type DeviceCode = z.infer<typeof deviceCodeSchema>;

export const devicePollSchema = z
  .object({
    device_code: z.string(),
    hook_token: z
      .string()
      .nullish()
      .describe("The installed hook's token. If it is from this person's earlier login, it is kept"),
  })
  .meta({ id: "DevicePoll" });

export const devicePendingSchema = z.object({ status: z.literal("pending") });

export const deviceTokensSchema = z
  .object({
    status: z.literal("approved"),
    user: z.string(),
    role: z.enum(ROLES),
    hook: mintedTokenSchema.describe("It only writes"),
    reading: mintedTokenSchema.describe("It reads what the person's role may, and expires"),
  })
  .meta({ id: "DeviceTokens" });
export type DeviceTokens = z.infer<typeof deviceTokensSchema>;

export const enrolmentSchema = z
  .object({
    user_code: z.string(),
    machine: z.string().describe("What the laptop calls itself"),
    address: z.string().nullable().describe("The IP address from which it asked"),
    place: z.string().nullable().describe("Where Cloudflare takes that address to be"),
    is_same_address: z.boolean().describe("Whether this request comes from that address too"),
    requested_at: time,
    expires_at: time,
  })
  .meta({ id: "Enrolment" });
export type Enrolment = z.infer<typeof enrolmentSchema>;

export const enrolmentDecisionSchema = z.strictObject({ approve: z.boolean() }).meta({ id: "EnrolmentDecision" });
