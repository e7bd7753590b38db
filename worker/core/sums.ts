import type { Sums } from "../../schema/api/totals.ts";
import { USAGE_COUNTERS } from "../../schema/event.ts";
import { PRICED_TOKENS, type PricedTokens, type Prices, roundCost } from "./prices.ts";

/** What is kept running for any set of exchanges. */
export const COUNTERS = [...new Set(["exchanges", "with_usage", ...USAGE_COUNTERS, ...PRICED_TOKENS] as const)];
export type Counters = Record<"exchanges" | "with_usage" | "input_tokens", number> & PricedTokens;

/** The counters of exchanges that all have this model, with their cost. */
export function priceCounters(counters: Counters & { model: string | null }, prices: Prices): Sums {
  const { model, exchanges, with_usage, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = counters;
  const cost_usd = with_usage > 0 ? prices.costOf(model, counters) : null;
  return {
    exchanges,
    input_tokens,
    output_tokens,
    cache_read_tokens,
    cache_write_tokens,
    cost_usd,
    unpriced: cost_usd === null ? with_usage : 0,
    without_usage: exchanges - with_usage,
  };
}

export function addSums(all: readonly Sums[]): Sums {
  const total = (name: Exclude<keyof Sums, "cost_usd">): number => all.reduce((sum, sums) => sum + sums[name], 0);
  return {
    exchanges: total("exchanges"),
    input_tokens: total("input_tokens"),
    output_tokens: total("output_tokens"),
    cache_read_tokens: total("cache_read_tokens"),
    cache_write_tokens: total("cache_write_tokens"),
    unpriced: total("unpriced"),
    without_usage: total("without_usage"),
    cost_usd: addCosts(all),
  };
}

/** Null, and not 0, when none is known. */
export function addCosts(all: readonly { cost_usd: number | null }[]): number | null {
  const isKnown = all.some(({ cost_usd }) => cost_usd !== null);
  return isKnown ? roundCost(all.reduce((total, { cost_usd }) => total + (cost_usd ?? 0), 0)) : null;
}
