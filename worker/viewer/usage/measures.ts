import type { Sums } from "../../../schema/api/totals.ts";
import { dollars, whole } from "../ui/format.ts";

export const MEASURES = {
  exchanges: "Exchanges",
  input_tokens: "Input tokens",
  output_tokens: "Output tokens",
  cost_usd: "Estimated cost",
};
export type Measure = keyof typeof MEASURES;
export const MEASURE_NAMES = Object.keys(MEASURES) as Measure[];

/** `value` is null when no exchange has one. `isPartial` when some lack it. */
export type Figure = { value: number | null; isPartial: boolean };

export function figureOf(groups: readonly Sums[], measure: Measure): Figure {
  const sum = (name: keyof Sums): number => groups.reduce((total, group) => total + (group[name] ?? 0), 0);
  const lacking = measure === "exchanges" ? 0 : sum("without_usage") + (measure === "cost_usd" ? sum("unpriced") : 0);
  return { value: lacking > 0 && lacking === sum("exchanges") ? null : sum(measure), isPartial: lacking > 0 };
}

/** In full. A plus says that the true figure is higher. */
export function figureText({ value, isPartial }: Figure, measure: Measure): string {
  if (value === null) return "unknown";
  return `${measure === "cost_usd" ? dollars(value) : whole(value)}${isPartial ? "+" : ""}`;
}
