import * as z from "zod";
import type { InterruptionFields, IterationFields } from "../event.ts";
import { costFields, count, exchangeId, exchangeSchema, nextCursor, time } from "./exchange.ts";
import { sumsSchema } from "./totals.ts";

const text = z.string().nullable();

const note = {
  id: exchangeId.describe("A digest of its content"),
  agent: z.string(),
  conversation_id: z.string(),
  user: text,
  at: time.describe("When it was captured"),
};

const delegationSchema = z
  .object({
    type: z.literal("delegation"),
    ...note,
    subagent_type: text,
    status: text,
    task: text,
    description: text,
    summary: text,
    duration_ms: z.number().min(0).nullable(),
    modified_files: z.array(z.string()),
    subagent_id: text,
    generation_id: text,
  })
  .meta({ id: "Delegation", description: "A subagent's end" });
export type Delegation = z.infer<typeof delegationSchema>;

const decisionSchema = z
  .object({
    type: z.literal("decision"),
    ...note,
    exchange_id: exchangeId.describe("The turn whose stop was decided on"),
    generation_id: z.string(),
    rule: text.describe("`until`, `learn` or `review`"),
    action: text.describe("`follow_up`, `end` or `hold`"),
    reason: text.describe("A stable code, such as `promise_made`"),
    detail: text.describe("The reason as a sentence"),
  })
  .meta({ id: "Decision", description: "What a laptop's loop rule decided at a stop" });
export type Decision = z.infer<typeof decisionSchema>;

/** It shows only as a loop's `ending`, and in an export. */
export type Interruption = InterruptionFields & Pick<Decision, keyof typeof note | "exchange_id">;

/** It shows only as one of a loop's `turns`, and in an export. */
export type IterationNote = IterationFields & Pick<Decision, keyof typeof note | "exchange_id">;

/** What is kept on a conversation rather than on a turn. */
export type Note = Delegation | Decision | Interruption | IterationNote;

const LOOP_ENDINGS = ["completed", "aborted", "error", "open"] as const;

export const loopSchema = z
  .object({
    exchange_ids: z.array(exchangeId).describe("Only one, where the agent keeps a turn's id through its follow-ups"),
    iterations: count.describe("Its turns, the first included"),
    stalled: z.boolean().describe("Its last three turns edited no file and gave the same response"),
    longest_stall: count.describe("The most such turns in a row, anywhere in it. 0 if there were never three"),
    is_partial: z.boolean().describe("It may go on beyond the turns that were looked at for this page"),
    started_at: time,
    ended_at: time,
    input_tokens: count,
    output_tokens: count,
    ...costFields("Of the turns that have one"),
    files_edited: z.array(z.string()),
    delegations: count,
    ending: z
      .enum(LOOP_ENDINGS)
      .describe("The last turn's stop, or `open` when a further turn was asked for and has not arrived"),
    ending_reason: text.describe("The `reason` of the decision that ended it, if one of turnlog's rules did"),
    turns: z.array(
      z.object({
        exchange_id: exchangeId,
        started_at: time,
        loop_count: count.nullable(),
        response: text.describe("This turn's own answer, or its start. Null if it gave none"),
        response_truncated: z.boolean(),
        input_tokens: count,
        output_tokens: count,
        ...costFields("Null if unknown"),
        files_edited: z.array(z.string()),
        delegations: count,
        repeats_previous: z.boolean().describe("It edited nothing and gave the previous turn's response"),
        decisions: z.array(decisionSchema),
      }),
    ),
  })
  .meta({ id: "Loop", description: "A turn and the follow-ups that stop hooks gave it" });
export type Loop = z.infer<typeof loopSchema>;

const conversationSummarySchema = z
  .object({
    id: z.string(),
    title: z.string().describe("The start of the first prompt that its user gave"),
    user: text,
    agent: z.string(),
    project: text,
    repo: text,
    started_at: time,
    last_started_at: time.describe("When its latest exchange started. The list is ordered by it"),
    ...sumsSchema.shape,
  })
  .meta({ id: "ConversationSummary" });
export type ConversationSummary = z.infer<typeof conversationSummarySchema>;

export const conversationSchema = z
  .object({
    id: z.string(),
    exchanges: z.array(exchangeSchema).describe("Every status, oldest first"),
    next_cursor: nextCursor,
    previous_cursor: z.string().nullable().describe("Pass as `before` for the page before. Null at the start"),
    offset: count.describe("How many exchanges come before this page"),
    summary: conversationSummarySchema.nullable().describe("Of the whole conversation. Null if it has no exchange"),
    delegations: z.array(delegationSchema).describe("Those of the whole conversation, on every page"),
    decisions: z.array(decisionSchema),
    loops: z.array(loopSchema),
  })
  .meta({ id: "Conversation" });
export type Conversation = z.infer<typeof conversationSchema>;

export const conversationPageSchema = z.object({
  conversations: z.array(conversationSummarySchema),
  next_cursor: nextCursor,
});
export type ConversationPage = z.infer<typeof conversationPageSchema>;
