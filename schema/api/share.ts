import * as z from "zod";
import { LIMITS } from "../limits.ts";
import { count, time } from "./exchange.ts";
import { ROLES } from "./token.ts";

const name = z.string().trim().min(1);
const WITH = `must be "everyone", or a list of 1 to ${LIMITS.sharePeople} addresses`;

export const newShareSchema = z
  .strictObject({
    conversation_id: name.max(LIMITS.idCharacters).nullish().describe("Give this or `repo`"),
    repo: name.max(LIMITS.idCharacters).nullish().describe("A remote, however it is spelled"),
    of: z.literal("everyone").nullish().describe("For an admin, with `repo`: everyone's turns, and not only their own"),
    with: z
      .union(
        [z.literal("everyone"), z.array(name.max(LIMITS.nameCharacters)).min(1, WITH).max(LIMITS.sharePeople, WITH)],
        WITH,
      )
      .describe("`everyone` is everyone who may sign in"),
    expires_at: z
      .string()
      .nullish()
      .describe("An ISO date or time in the future. Without it, the share lasts until it is ended"),
  })
  .meta({ id: "NewShare" });
export type NewShare = z.infer<typeof newShareSchema>;

export const shareSchema = z
  .object({
    id: z.string(),
    user: z
      .string()
      .nullable()
      .describe("Whose turns it covers. Null for everyone's, in a repository that an admin opened"),
    conversation_id: z.string().nullable(),
    repo: z.string().nullable(),
    with: z
      .union([z.literal("everyone"), z.array(z.string())])
      .describe("Someone who only reads by it is shown no other reader"),
    created_at: time,
    created_by: z.string().describe("A person, or the name of a token"),
    expires_at: time.nullable(),
  })
  .meta({ id: "Share" });
export type Share = z.infer<typeof shareSchema>;

export const shareListSchema = z.object({
  shares: z.array(shareSchema),
  read_all: z
    .object({
      people: z.array(z.object({ user: z.string(), role: z.enum(ROLES) })),
      is_default: z.boolean().describe("The role that everyone starts with does"),
      tokens: count.describe("Tokens that an admin made, besides `TURNLOG_ADMIN_TOKEN`"),
    })
    .describe("Who reads everyone's turns without a share"),
});
export type ShareList = z.infer<typeof shareListSchema>;

const names = z.array(z.string());
export const shareChoicesSchema = z.object({ user: names, project: names, repo: names, model: names, agent: names });
export type ShareChoices = z.infer<typeof shareChoicesSchema>;
