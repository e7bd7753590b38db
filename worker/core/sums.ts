import type { Sums } from "../../schema/api/totals.ts";
import { USAGE_COUNTERS } from "../../schema/event.ts";
import { PRICED_TOKENS, type PricedTokens, type Prices, roundCost } from "./prices.ts";

/** What is kept running for any set of exchanges. */
export const COUNTERS = [...new Set(["exchanges", "with_usage", ...USAGE_COUNTERS, ...PRICED_TOKENS] as const)];
export type Counters = Record<"exchanges" | "with_usage" | "input_tokens", number> & PricedTokens;

const ADDED = ["exchanges", ...USAGE_COUNTERS, "unpriced", "without_usage"] as const;

/** The counters of exchanges that all have this model, with their cost. */
export function priceCounters(counters: Counters & { model: string | null }, prices: Prices): Sums {
  const { model, exchanges, with_usage, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens } = counters;
  const cost_usd = with_usage > 0 ? prices.costOf(model, counters) : null;
  return {
    ...{ exchanges, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd },
    unpriced: cost_usd === null ? with_usage : 0,
    without_usage: exchanges - with_usage,
  };
}

export function addSums(all: readonly Sums[]): Sums {
  const added = ADDED.map((name) => [name, all.reduce((total, sums) => total + sums[name], 0)]);
  return { ...Object.fromEntries(added), cost_usd: addCosts(all) };
}

/** Null, and not 0, when none is known. */
export function addCosts(all: readonly { cost_usd: number | null }[]): number | null {
  const known = all.flatMap(({ cost_usd }) => cost_usd ?? []);
  return known.length > 0 ? roundCost(known.reduce((total, cost) => total + cost)) : null;
}
