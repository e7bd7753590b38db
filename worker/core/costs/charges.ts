// A charge is a line of a bill before it is priced: tokens of one model, on the same terms. Charges with the same model
// and terms can be added up and priced together, which is how totals follow a change of prices without being rewritten.
import type { Exchange } from "../../../schema/api/exchange.ts";
import type { ModelUsage, TranscriptUsage } from "../../../schema/model-usage.ts";

/** The kinds of token that have a rate each. One-hour writes are a part of `cache_write_tokens`. */
const PRICED_TOKENS = [
  "uncached_tokens",
  "output_tokens",
  "cache_read_tokens",
  "cache_write_tokens",
  "cache_write_1h_tokens",
] as const;

export const TOKENS = ["input_tokens", ...PRICED_TOKENS] as const;
export type Tokens = Record<(typeof TOKENS)[number], number>;

/**
 * Of an exchange's charges, only one has 1 in `exchanges`, so that totals count it once. `with_usage` is 1 once for each
 * model and tier that it used, whatever the sizes of its calls. `agent_nanos` is the agent's own figure in billionths
 * of a dollar, a whole number, so that what is added can be taken away exactly.
 */
export const COUNTERS = ["exchanges", "with_usage", ...TOKENS, "agent_nanos"] as const;
export type Counters = Record<(typeof COUNTERS)[number], number>;

/** An unknown model is empty. `terms` is `PLAIN`, `NO_USAGE`, or `Terms` as JSON. These are stored. */
export type Charge = Counters & { model: string; terms: string };

export type Terms = [provider: string | null, tier: string | null, contextOver: number, hasAgentCost: boolean];

export const PLAIN = "";
export const NO_USAGE = "-";

const PLAIN_TERMS = JSON.stringify([null, null, 0, false] satisfies Terms);

export function readTerms(terms: string): Terms {
  return JSON.parse(terms === PLAIN ? PLAIN_TERMS : terms);
}

export function tokensOf(usage: TranscriptUsage | null): Tokens {
  const [input_tokens, cache_read_tokens] = [usage?.input_tokens ?? 0, usage?.cache_read_tokens ?? 0];
  const cache_write_tokens = usage?.cache_write_tokens ?? 0;
  return {
    input_tokens,
    uncached_tokens: Math.max(0, input_tokens - cache_read_tokens - cache_write_tokens),
    output_tokens: usage?.output_tokens ?? 0,
    cache_read_tokens,
    cache_write_tokens,
    cache_write_1h_tokens: Math.min(usage?.cache_write_1h_tokens ?? 0, cache_write_tokens),
  };
}

export function chargeOf(part: ModelUsage): Charge {
  const { model, provider, tier, context_over, agent_cost_usd } = part;
  const terms = JSON.stringify([provider, tier, context_over, agent_cost_usd !== null] satisfies Terms);
  return {
    model: model ?? "",
    terms: terms === PLAIN_TERMS ? PLAIN : terms,
    exchanges: 0,
    with_usage: 1,
    ...tokensOf(part),
    agent_nanos: Math.round((agent_cost_usd ?? 0) * 1e9),
  };
}

/** The exchange itself is counted under its own model if any call had that, and else under its first call's. */
export function chargesOf({ model, usage_by_model: parts }: Pick<Exchange, "model" | "usage_by_model">): Charge[] {
  const own = parts.find((part) => part.model === model) ?? parts[0];
  const prices = parts.map((part) => JSON.stringify([part.model, part.tier, part.agent_cost_usd === null]));
  return parts.map((part, index) => ({
    ...chargeOf(part),
    exchanges: Number(part === own),
    with_usage: Number(prices.indexOf(prices[index] ?? "") === index),
  }));
}
