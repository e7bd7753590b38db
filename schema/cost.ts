// A cost always comes with where it is from, since an agent's own figure cannot be checked against the price list.

export const COST_SOURCES = ["list", "agent", "mixed"] as const;
export type CostSource = (typeof COST_SOURCES)[number];

/** Both are null when the cost is unknown. */
export type Cost = { cost_usd: number | null; cost_source: CostSource | null };

export const UNKNOWN_COST: Cost = { cost_usd: null, cost_source: null };

const SOURCE_WORDS: Record<CostSource, string> = {
  list: "an estimate at list prices",
  agent: "the agent's own figure",
  mixed: "partly an estimate at list prices, partly the agent's own figure",
};

/** Completes "The cost is". */
export function describeSource(source: CostSource | null): string {
  return SOURCE_WORDS[source ?? "list"];
}

/** The sum of those that are known. It is unknown, and not 0, when none is. */
export function addCosts(all: readonly Cost[]): Cost {
  let [dollars, cost_source]: [number, Cost["cost_source"]] = [0, null];
  for (const cost of all) {
    if (cost.cost_usd === null) continue;
    dollars += cost.cost_usd;
    cost_source = cost_source === null || cost_source === cost.cost_source ? cost.cost_source : "mixed";
  }
  // To a hundred-millionth of a dollar, so that the order in which costs were added does not show.
  return cost_source === null ? UNKNOWN_COST : { cost_usd: Math.round(dollars * 1e8) / 1e8, cost_source };
}
