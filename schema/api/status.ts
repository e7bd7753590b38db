import * as z from "zod";
import { TRANSCRIPT_PROBLEMS } from "../turn-details.ts";
import { count, time } from "./exchange.ts";

const text = z.string().nullable();

const tally = z.object({ agent: z.string(), name: z.string(), count, first_at: time, last_at: time });
export type Tally = z.infer<typeof tally>;

const unreadableTranscript = tally
  .omit({ name: true })
  .extend({ agent_version: text, cause: z.enum(TRANSCRIPT_PROBLEMS) });
export type UnreadableTranscript = z.infer<typeof unreadableTranscript>;

const senderSchema = z.object({
  id: z.string(),
  version: text,
  user: text,
  token_name: z.string(),
  last_event_at: time.describe("Up to a minute behind"),
  backlog: count.nullable().describe("Events that were still waiting on the laptop"),
  machine: text.describe("Its host name, which version 1's hook does not send"),
  locked_out: z
    .object({ at: time, cause: z.string() })
    .nullable()
    .describe("Its latest request, if that was refused for its token. Its events wait on the laptop"),
});
export type Sender = z.infer<typeof senderSchema>;

const forwardingSchema = z.object({
  target: z.string().describe("`webhook` or `otlp`"),
  configured: z.boolean(),
  settings_flaw: text.describe("What is wrong with its settings"),
  stopped_at: time.nullable().describe("When it answered 410. It gets nothing until it is resumed, or its URL changes"),
  failed_attempts: count,
  abandoned: count.describe("Deliveries that will not be tried again"),
  last_abandoned_at: time.nullable(),
  waiting: count.describe("Deliveries that have failed, and will be tried again"),
  last_error: text,
  last_error_at: time.nullable(),
  last_success_at: time.nullable(),
});
export type Forwarding = z.infer<typeof forwardingSchema>;

export const statusSchema = z
  .object({
    version: z.string(),
    store: z
      .object({
        size_bytes: count,
        limit_bytes: count.describe("`TURNLOG_STORE_LIMIT_MB`. Nothing is refused past it"),
        volumes: count,
        exchanges: count,
        exchanges_per_day: z.number().describe("The mean of the last seven days"),
        days_until_full: z
          .number()
          .nullable()
          .describe("Null when nothing arrives, or retention keeps it from filling"),
        retention_days: z.number().nullable(),
      })
      .nullable()
      .describe("Null while the store does not answer"),
    senders: z.array(senderSchema).describe("The quietest first, without those that were retired or reinstalled"),
    ignored_events: z.array(tally).describe("Event names that turnlog does not handle"),
    extra_fields: z
      .array(tally.omit({ count: true }))
      .describe("Fields that were kept in `extra`, the newest first. A renamed optional field shows here"),
    unreadable_transcripts: z
      .array(unreadableTranscript)
      .describe("Turns that were stored without their details, the latest first"),
    forwarding: z.array(forwardingSchema),
    acknowledged_until: time.nullable().describe("An admin has seen what happened up to this time"),
  })
  .meta({ id: "Status" });
export type Status = z.infer<typeof statusSchema>;

const rejectionSchema = z
  .object({
    code: z.string(),
    detail: z.string(),
    at: time.describe("The latest time it happened"),
    count: count.describe("How often this same refusal happened"),
    agent: text,
    event: text,
    fields: z.array(z.string()).describe("The payload's top-level names, never its values"),
    token_name: text,
    user: text,
    sender_id: text,
    state: z
      .enum(["open", "acknowledged", "cleared", "stray"])
      .describe("`cleared`: its laptop was let in again, or retired. `stray`: the request had no token at all"),
  })
  .meta({ id: "Rejection" });
export type Rejection = z.infer<typeof rejectionSchema>;

export const rejectionListSchema = z.object({ rejections: z.array(rejectionSchema) });
