import type { Sums } from "./api/totals.ts";
import { addCosts } from "./cost.ts";

export function addSums(all: readonly Sums[]): Sums {
  const total = {
    exchanges: 0,
    input_tokens: 0,
    output_tokens: 0,
    cache_read_tokens: 0,
    cache_write_tokens: 0,
    unpriced: 0,
    without_usage: 0,
    ...addCosts(all),
  };
  for (const sums of all) {
    total.exchanges += sums.exchanges;
    total.input_tokens += sums.input_tokens;
    total.output_tokens += sums.output_tokens;
    total.cache_read_tokens += sums.cache_read_tokens;
    total.cache_write_tokens += sums.cache_write_tokens;
    total.unpriced += sums.unpriced;
    total.without_usage += sums.without_usage;
  }
  return total;
}

/** False only if nothing is known of any tokens. By model, a group can have tokens and no exchange of its own. */
export function hasUsage({ exchanges, without_usage, input_tokens, output_tokens }: Sums): boolean {
  return without_usage < exchanges || input_tokens + output_tokens > 0;
}
