import * as z from "zod";
import {
  attachmentSchema,
  count,
  exchangeId,
  ORIGINS,
  toolCallSchema,
  usageSchema,
  WARNINGS,
} from "../../../schema/api/exchange.ts";
import { STOP_STATUSES } from "../../../schema/event.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { checkoutSchema, modelUsageSchema, readingUsageSchema } from "../details/schema.ts";
import { fileRunsSchema } from "../lines/fingerprints.ts";
import type { Ledger } from "../merge/ledger.ts";
import { arrayOf } from "./array-of.ts";

const pastTime = count.refine((time) => time <= Date.now());
const fact = <Value>(value: z.ZodType<Value>) =>
  z.object({ rank: count, at: pastTime, value, redactions: count }).nullable();
const detail = <Kind extends string, Value>(kind: Kind, value: z.ZodType<Value>) =>
  z.tuple([z.literal(kind), kind === "tool" ? z.string().regex(/^\w*$/) : z.string(), value, count, count]);

const text = z.object({
  digest: exchangeId,
  at: pastTime,
  bytes: count,
  redactions: count,
  usage: usageSchema.nullable(),
  is_stand_in: z.literal(true).optional(),
  is_untimed: z.literal(true).optional(),
  is_digest_masked: z.literal(true).optional(),
  is_placeholder: z.literal(true).optional(),
  transcript_place: count.optional(),
  repeated: count.optional(),
  covers_place: count.optional(),
  is_by_place: z.literal(true).optional(),
});
const texts = arrayOf(text.extend({ length: count }));
const wholeTexts = arrayOf(text.extend({ text: z.string() })).optional();
const id = z.string().max(LIMITS.idCharacters);

const parts = arrayOf(modelUsageSchema).optional();

const iteration = z.object({
  ended_at: pastTime.nullable(),
  usage: readingUsageSchema.nullable(),
  usage_by_model: parts,
  files: arrayOf(z.string()),
  answer: exchangeId.nullable(),
});

/** The `merge` field of an exported line. */
export const ledgerSchema: z.ZodType<Ledger> = z.object({
  agent: z.string(),
  generation_id: z.string(),
  owner: z.string().nullable(),
  header_user: z.string().optional(),
  hook_ran: z.literal(true).optional(),
  started_at: pastTime,
  prompts: texts,
  responses: texts,
  stop: z
    .object({ status: z.enum(STOP_STATUSES).nullable(), loop_count: count.nullable(), usage: usageSchema.nullable() })
    .nullable(),
  facts: z.object({
    conversation_id: fact(id),
    model: fact(z.string()),
    agent_version: fact(z.string()),
    user: fact(z.string()),
    workspace_roots: fact(arrayOf(z.string())),
  }),
  details: arrayOf(
    z.union([
      detail("extra", z.unknown()),
      detail("file", z.string()),
      detail("attachment", attachmentSchema),
      detail("tool", toolCallSchema),
    ]),
  ),
  details_cutoff: z.string().max(1024).nullable(),
  warnings: arrayOf(z.enum(WARNINGS)),
  commentary: texts.refine((list) => list.length <= 1).optional(),
  origin: z.enum(ORIGINS).exclude(["user"]).optional(),
  planned_in: id.optional(),
  checkout: fact(checkoutSchema).unwrap().optional(),
  imported_usage: parts,
  reading: z
    .object({
      id,
      usage: readingUsageSchema.nullable(),
      stop_status: z.enum(STOP_STATUSES).nullable(),
      is_timed: z.boolean(),
      started_at: pastTime.nullable(),
      hooks_started_at: pastTime.nullable(),
      iterations: arrayOf(iteration).optional(),
      version: count.optional(),
      origin: z.enum(ORIGINS).optional(),
      planned_in: id.optional(),
      is_copied: z.literal(true).optional(),
      usage_by_model: parts,
      is_finished: z.boolean().optional(),
      steps: count.optional(),
      recorded: z.object({ started_at: z.int().nullable(), ended_at: z.int().nullable() }).optional(),
      is_undated: z.literal(true).optional(),
      seen_at: pastTime.optional(),
      guess: z.object({ prompts: wholeTexts, responses: wholeTexts, commentary: wholeTexts }).optional(),
      fingerprints: arrayOf(fileRunsSchema).optional(),
    })
    .optional(),
  fingerprints: arrayOf(fileRunsSchema).optional(),
});
