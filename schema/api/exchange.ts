import * as z from "zod";
import { COST_SOURCES } from "../cost.ts";
import { STOP_STATUSES } from "../event.ts";

export const time = z.iso.datetime();
export const exchangeId = z.string().regex(/^[0-9a-f]{32}$/, "must be 32 lower-case hex digits");
export const nextCursor = z.string().nullable().describe("Pass as `cursor` for the next page. Only null ends the list");
export const count = z.int().min(0);

const dollars = z.number().min(0).nullable();

export const costFields = (meaning: string) => ({
  cost_usd: dollars.describe(meaning),
  cost_source: z
    .enum(COST_SOURCES)
    .nullable()
    .describe("`list` prices or `TURNLOG_PRICES`; the `agent`'s own figure, where there is no price; or both, `mixed`"),
});

export const EXCHANGE_STATUSES = ["complete", "prompt_only", "response_only"] as const;

export const ORIGINS = ["user", "subagent", "system", "plan"] as const;

export const WARNINGS = [
  "commentary_truncated",
  "damaged_text",
  "encoding_repaired",
  "metadata_truncated",
  "prompt_truncated",
  "response_truncated",
] as const;
export type Warning = (typeof WARNINGS)[number];

/** What surrounds each match in a snippet. The snippet's own text never holds these two. */
export const SNIPPET_MARKS = { open: "⟦", close: "⟧" } as const;

export const usageSchema = z
  .object({
    input_tokens: count.nullable().describe("Includes both cache figures"),
    output_tokens: count.nullable().describe("Includes reasoning"),
    cache_read_tokens: count.nullable(),
    cache_write_tokens: count.nullable(),
  })
  .meta({
    id: "Usage",
    description:
      "Every model call of the turn, once, from its transcript. Without one: the latest response's counts, or else its stop's",
  });

const modelUsageSchema = z
  .object({
    model: z.string().nullable(),
    provider: z.string().nullable().describe("Who served the model, if the agent says"),
    tier: z.string().nullable().describe("Such as `fast` or `priority`. Null is the plain one"),
    context_over: count.describe("Each call's input was above this many tokens, a size at which some price rises"),
    ...usageSchema.shape,
    cache_write_1h_tokens: count.nullable().describe("The part of `cache_write_tokens` that was kept for an hour"),
    agent_cost_usd: dollars.describe("The agent's own figure, if it gave one"),
    ...costFields("Of these calls. Null if unknown"),
  })
  .meta({ id: "ModelUsage", description: "The sum of a turn's calls that have the same price" });

export const attachmentSchema = z.object({ type: z.string().nullable(), file_path: z.string().nullable() });

export const toolCallSchema = z.object({
  name: z.string().nullable(),
  duration_ms: z.number().min(0).nullable(),
  failed: z.boolean(),
});

export const exchangeSchema = z
  .object({
    id: exchangeId.describe("The first 32 hex digits of SHA-256 over `agent`, a line feed and `generation_id`"),
    status: z.enum(EXCHANGE_STATUSES),
    agent: z.string(),
    agent_version: z.string().nullable(),
    user: z.string().nullable().describe("The token's user, else the payload's, else the header's; in lower case"),
    generation_id: z.string(),
    conversation_id: z.string().nullable().describe("The response's, else the prompt's"),
    model: z.string().nullable().describe("The response's, else the prompt's, else the transcript's"),
    workspace_roots: z.array(z.string()).describe("`/c:/a/b` and `c:\\a\\b\\` both become `C:/a/b`"),
    checkout_roots: z
      .array(z.string())
      .describe("The top of the repository's checkout, and of any other worktree in which the turn edited"),
    project: z
      .string()
      .nullable()
      .describe("The name of the repository's main checkout, else of the root that was edited, else of the first"),
    repo: z.string().nullable().describe("The remote, without scheme, credentials, port or `.git`"),
    branch: z.string().nullable().describe("When the turn ended"),
    head: z.string().nullable().describe("The commit when the turn ended"),
    origin: z
      .enum(ORIGINS)
      .describe(
        "Who gave the prompt: the user, the agent to a subagent, the agent or a hook, or the agent in a plan that the user approved",
      ),
    planned_in: z.string().nullable().describe("For a plan: the conversation that made it"),
    prompt: z
      .string()
      .nullable()
      .describe("What was typed. Several texts of a half are joined in capture order by a blank line"),
    commentary: z
      .string()
      .nullable()
      .describe("What the agent said in the turn that `response` does not hold, in order"),
    response: z.string().nullable(),
    started_at: time.describe("The earliest capture time of any half. Lists are ordered by it"),
    prompted_at: time.nullable().describe("When the first prompt was captured"),
    responded_at: time.nullable().describe("When the last response was captured"),
    duration_ms: count.nullable().describe("Null unless both halves were captured, the prompt first"),
    stop_status: z.enum(STOP_STATUSES).nullable().describe("Of several stops, `completed` over `aborted` over `error`"),
    loop_count: count.nullable().describe("Of several stops, the highest"),
    usage: usageSchema.nullable(),
    usage_by_model: z.array(modelUsageSchema).describe("It adds up to `usage`"),
    ...costFields("Each call at the price of its model and tier on the turn's day. Null if any call's is unknown"),
    attachments: z.array(attachmentSchema),
    files_edited: z.array(z.string()).describe("Distinct and sorted"),
    tools: z.array(toolCallSchema),
    warnings: z.array(z.enum(WARNINGS)),
    redactions: count.describe("How many secrets were masked"),
    extra: z
      .record(z.string(), z.unknown())
      .describe(
        "The halves' other top-level fields, so that a new one is not lost. Never the path of an agent's own file",
      ),
  })
  .meta({ id: "Exchange", description: "What is unknown is null, or an empty list" });
export type Exchange = z.infer<typeof exchangeSchema>;

const snippet = z.string().optional().describe("With `q`: the text around the first match, each match between ⟦ and ⟧");

export const exchangeSummarySchema = exchangeSchema
  .omit({
    prompt: true,
    commentary: true,
    response: true,
    attachments: true,
    files_edited: true,
    tools: true,
    usage_by_model: true,
    extra: true,
  })
  .extend({
    prompt_preview: z.string().nullable().describe("The first 200 characters"),
    response_preview: z.string().nullable(),
    files_edited_count: count,
    paths: z
      .array(z.string())
      .optional()
      .describe("With `file` or `path`: the first few that match, from the checkout's top"),
    snippet,
  })
  .meta({ id: "ExchangeSummary" });
export type ExchangeSummary = z.infer<typeof exchangeSummarySchema>;

export const exchangePageSchema = z.object({
  exchanges: z.array(z.union([exchangeSchema.extend({ snippet }), exchangeSummarySchema])),
  next_cursor: nextCursor,
  searched_back_to: time
    .optional()
    .describe("On a page that ended early for its budget of work: the time that it reached"),
});
export type ExchangePage<Item = Exchange & { snippet?: string }> = {
  exchanges: Item[];
  next_cursor: string | null;
  searched_back_to?: string;
};
