import type { Sums } from "../../../schema/api/totals.ts";
import { addSums, hasUsage } from "../../../schema/sums.ts";
import { dollars, whole } from "../ui/format.ts";

export const MEASURES = {
  exchanges: "Exchanges",
  input_tokens: "Input tokens",
  output_tokens: "Output tokens",
  cost_usd: "Estimated cost",
};
export type Measure = keyof typeof MEASURES;
export const MEASURE_NAMES = Object.keys(MEASURES) as Measure[];

/**
 * `value` is null if no exchange has one. `isPartial`: some lack it. `isAgents`: some of a cost is the agent's own
 * figure.
 */
export type Figure = { value: number | null; isPartial: boolean; isAgents?: boolean };

export function figureOf(groups: readonly Sums[], measure: Measure): Figure {
  const total = addSums(groups);
  if (measure === "exchanges") return { value: total.exchanges, isPartial: false };
  const lacking = total.without_usage + (measure === "cost_usd" ? total.unpriced : 0);
  const isKnown = measure === "cost_usd" ? total.cost_usd !== null : hasUsage(total);
  const isAgents = measure === "cost_usd" && (total.cost_source ?? "list") !== "list";
  return { value: lacking > 0 && !isKnown ? null : (total[measure] ?? 0), isPartial: lacking > 0, isAgents };
}

/** In full. A plus says that the true figure is higher. */
export function figureText({ value, isPartial, isAgents }: Figure, measure: Measure): string {
  if (value === null) return "unknown";
  return `${measure === "cost_usd" ? dollars(value) : whole(value)}${isPartial ? "+" : ""}${isAgents ? "*" : ""}`;
}
