// What an import accepts: all that an export writes, and lines written by hand, in which most fields may be left out.
import * as z from "zod";
import { DEFAULT_AGENT } from "../../../schema/agents/index.ts";
import { auditEntrySchema } from "../../../schema/api/audit.ts";
import { count, ORIGINS, WARNINGS } from "../../../schema/api/exchange.ts";
import { shareSchema } from "../../../schema/api/share.ts";
import { ROLES, tokenSchema } from "../../../schema/api/token.ts";
import { STOP_STATUSES } from "../../../schema/event.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { isoTime, parseIsoTime } from "../../../schema/time.ts";
import { SUBJECT_PATTERN } from "../erasures.ts";
import { arrayOf } from "./array-of.ts";

const orNull = <Value>(schema: z.ZodType<Value>) => schema.nullish().transform((value) => value ?? null);
const listOf = <Value>(schema: z.ZodType<Value>) => orNull(arrayOf(schema)).transform((list) => list ?? []);

const text = orNull(z.string().transform((value) => (/\S/.test(value) ? value : null)));
const amount = orNull(z.number().min(0));
const counter = orNull(count.max(1e12));
const usage = {
  input_tokens: counter,
  output_tokens: counter,
  cache_read_tokens: counter,
  cache_write_tokens: counter,
};
const id = z
  .union([z.string(), z.int().transform(String)], "must be a string")
  .pipe(z.string().trim().min(1, "must not be empty").max(LIMITS.idCharacters));
const agent = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,63}$/, "must be an agent's name in lower case, such as cursor")
  .nullish()
  .transform((name) => name ?? DEFAULT_AGENT);

/** A time in the future would put a turn beyond the reach of erasure and retention. */
const time = z.string().transform((value, context) => {
  const parsed = parseIsoTime(value) ?? -1;
  if (parsed < 0) context.addIssue("must be an ISO 8601 time, from 1970 on");
  return Math.min(parsed, Date.now());
});

export const exchangeLineSchema = z
  .object({
    agent,
    generation_id: id,
    conversation_id: orNull(id),
    agent_version: text,
    user: text,
    model: text,
    workspace_roots: listOf(z.string()),
    checkout_roots: listOf(z.string()),
    project: text,
    repo: text,
    branch: text,
    head: text,
    origin: orNull(z.enum(ORIGINS)),
    planned_in: orNull(id),
    commentary: text,
    duration_ms: orNull(z.number().min(0).transform(Math.round)),
    prompt: text,
    response: text,
    started_at: orNull(time),
    prompted_at: orNull(time),
    responded_at: orNull(time),
    stop_status: orNull(z.enum(STOP_STATUSES)),
    loop_count: counter,
    usage: orNull(z.object(usage)),
    usage_by_model: listOf(
      z.object({
        model: text,
        provider: text,
        tier: text,
        context_over: counter.transform((tokens) => tokens ?? 0),
        ...usage,
        cache_write_1h_tokens: counter,
        agent_cost_usd: orNull(z.number().min(0).max(1e6)),
      }),
    ),
    attachments: listOf(z.object({ type: text, file_path: text })),
    files_edited: listOf(z.string()),
    tools: listOf(z.object({ name: text, duration_ms: amount, failed: z.boolean().default(false) })),
    warnings: listOf(z.enum(WARNINGS)),
    redactions: counter,
    extra: orNull(z.record(z.string(), z.unknown())),
  })
  .refine((line) => line.prompt !== null || line.response !== null, {
    path: ["prompt"],
    error: "it or response must hold text",
  })
  .refine((line) => (line.started_at ?? line.prompted_at ?? line.responded_at) !== null, {
    path: ["started_at"],
    error: "is missing",
  });
export type ExchangeLine = z.infer<typeof exchangeLineSchema>;

const note = { agent, conversation_id: id, user: text, at: time };

export const noteLineSchema = z.discriminatedUnion(
  "type",
  [
    z.object({
      type: z.literal("delegation"),
      ...note,
      subagent_type: text,
      status: text,
      task: text,
      description: text,
      summary: text,
      duration_ms: amount,
      modified_files: listOf(z.string()),
      subagent_id: text,
      generation_id: orNull(id),
    }),
    z.object({
      type: z.literal("decision"),
      ...note,
      generation_id: id,
      rule: text,
      action: text,
      reason: text,
      detail: text,
    }),
    z.object({ type: z.literal("interruption"), ...note, generation_id: id, status: z.enum(["aborted", "error"]) }),
    z.object({ type: z.literal("iteration"), ...note, generation_id: id, captured_at: count, response: text }),
  ],
  "must be delegation, decision, interruption, iteration, erasure, token, revoked_token, person, share, ended_share or audit, or be left out on an exchange",
);

export const erasureLineSchema = z.object({
  subject: z.string().regex(SUBJECT_PATTERN, "must be as a full export wrote it"),
  through: count,
});
export type ErasureLine = z.infer<typeof erasureLineSchema>;

const hash = z.string().regex(/^[0-9a-f]{64}$/, "must be 64 lower-case hex digits");

const pastTime = time.transform(isoTime);
const user = z.string().trim().toLowerCase().min(1).max(LIMITS.nameCharacters);

/** What a full export holds of the registry. */
export const registryLineSchema = z.discriminatedUnion("type", [
  tokenSchema.extend({
    type: z.literal("token"),
    hash,
    created_by: text,
    expires_at: orNull(z.iso.datetime().transform((value) => isoTime(Date.parse(value)))),
    last_used_at: orNull(pastTime),
    laptop: text,
  }),
  z.object({ type: z.literal("revoked_token"), hash }),
  z.object({
    type: z.literal("person"),
    user,
    role: orNull(z.enum(ROLES)),
    offboarded_at: orNull(pastTime),
    changed_at: pastTime.nullable(),
    last_sign_in_at: orNull(pastTime),
    account: text,
    released_at: orNull(pastTime),
  }),
  shareSchema
    .extend({
      type: z.literal("share"),
      id,
      user: user.nullable(),
      conversation_id: orNull(id),
      repo: orNull(id),
      with: z.union([z.literal("everyone"), arrayOf(user)]),
      created_at: pastTime,
      expires_at: orNull(z.iso.datetime().transform((value) => isoTime(Date.parse(value)))),
    })
    .refine(
      (share) =>
        share.repo === null ? share.conversation_id !== null && share.user !== null : share.conversation_id === null,
      "A share has either a repo, or a conversation_id and a user",
    ),
  z.object({ type: z.literal("ended_share"), id }),
  auditEntrySchema.extend({ type: z.literal("audit"), at: pastTime, serial: count.lt(1e12) }),
]);
export type RegistryLine = z.infer<typeof registryLineSchema>;
/** A backup goes through each kind in the order of its keys. */
export type Keyed<Line> = { key: string; line: Line };
export type TokenLine = Extract<RegistryLine, { type: "token" | "revoked_token" }>;
export type PersonLine = Extract<RegistryLine, { type: "person" }>;
export type ShareLine = Extract<RegistryLine, { type: "share" | "ended_share" }>;
export type AuditLine = Extract<RegistryLine, { type: "audit" }>;

export const REGISTRY_LINE_TYPES: unknown[] = registryLineSchema.options.map(({ shape }) => shape.type.value);
