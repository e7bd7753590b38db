// Reads schema/turn-details.ts from the wire. Only the ids are demanded: any other part that is wrong is left out.
import * as z from "zod";
import { AGENT_NAMES } from "../../../schema/agents/index.ts";
import { attachmentSchema, count, ORIGINS, toolCallSchema } from "../../../schema/api/exchange.ts";
import { STOP_STATUSES } from "../../../schema/event.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { parseIsoTime } from "../../../schema/time.ts";
import { TRANSCRIPT_PROBLEMS } from "../../../schema/turn-details.ts";
import { fileRunsSchema } from "../lines/fingerprints.ts";
import { problemOf } from "../problems.ts";

const orNull = <Value>(schema: z.ZodType<Value>) => schema.nullable().catch(null);
const listOf = <Value>(schema: z.ZodType<Value>) =>
  z
    .array(orNull(schema))
    .catch([])
    .transform((list) => list.filter((item) => item !== null));

const id = z.string().trim().min(1).max(LIMITS.idCharacters);
const text = z.string().regex(/\S/);
const time = orNull(z.string().transform(parseIsoTime));
const counter = orNull(count.max(1e12));

export const readingUsageSchema = z.object({
  input_tokens: counter,
  output_tokens: counter,
  cache_read_tokens: counter,
  cache_write_tokens: counter,
  cache_write_1h_tokens: counter,
});

export const modelUsageSchema = z.object({
  model: orNull(text),
  provider: orNull(text),
  tier: orNull(text),
  context_over: count.max(1e12).catch(0),
  ...readingUsageSchema.shape,
  agent_cost_usd: orNull(z.number().min(0).max(1e6)),
});

const transcriptSchema = z.object({
  agent_version: orNull(text),
  generation_id: id,
  reader_version: count.catch(0),
  copied: z.boolean().catch(false),
  origin: z.enum(ORIGINS).catch("user"),
  planned_in: orNull(id),
  prompts: listOf(text),
  attachments: listOf(attachmentSchema),
  messages: listOf(z.object({ text, ends_stop: z.boolean(), iteration: count.catch(0) })),
  messages_dropped: z.boolean().catch(false),
  iterations: z
    .array(
      z.object({
        ended_at: time,
        usage: orNull(readingUsageSchema),
        usage_by_model: listOf(modelUsageSchema),
        files_edited: listOf(text),
      }),
    )
    .catch([]),
  model: orNull(text),
  usage: orNull(readingUsageSchema),
  usage_by_model: listOf(modelUsageSchema),
  usage_estimated: z.boolean().catch(false),
  files_edited: listOf(text),
  tool_calls: listOf(toolCallSchema),
  started_at: time,
  ended_at: time,
  stop_status: orNull(z.enum(STOP_STATUSES)),
  finished: z.boolean().catch(true),
  branch: orNull(text),
  repo: orNull(text),
});

export const checkoutSchema = z.object({
  root: orNull(text),
  project: orNull(text),
  repo: orNull(text),
  branch: orNull(text),
  head: orNull(text),
});

const detailsSchema = z.object({
  agent: z.enum(AGENT_NAMES),
  generation_id: id,
  conversation_id: orNull(id),
  user_email: orNull(text),
  workspace_roots: listOf(text),
  transcript: orNull(transcriptSchema),
  checkout: orNull(checkoutSchema),
  fingerprints: orNull(
    z.object({ source: z.enum(["hooks", "transcript"]), masks: z.string(), files: listOf(fileRunsSchema) }),
  ),
  fills_only: z.boolean().catch(false),
  hook_ran: z.boolean().catch(false),
  problem: orNull(z.object({ cause: z.enum(TRANSCRIPT_PROBLEMS), agent_version: orNull(text) })),
});

export type Details = z.infer<typeof detailsSchema>;
export type Transcript = z.infer<typeof transcriptSchema>;

/** Throws a `Problem`. Fingerprints are left out unless they were made with the operator's patterns, whose stamp is `masks`. */
export function readDetails(payload: unknown, masks = ""): Details {
  const { data, error } = detailsSchema.safeParse(payload);
  if (error) throw problemOf("invalid_field", error);
  return masks === "" || data.fingerprints?.masks === masks ? data : { ...data, fingerprints: null };
}
