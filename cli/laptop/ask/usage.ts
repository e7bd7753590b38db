import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Grouping, Sums, Totals } from "../../../schema/api/totals.ts";
import { describeSource } from "../../../schema/cost.ts";
import { addSums, hasUsage } from "../../../schema/sums.ts";
import { tableLines } from "../../common/table.ts";
import { type Filters, readFilters } from "./filters.ts";
import { formatCount, formatDollars } from "./format.ts";
import type { Reader } from "./reader.ts";
import { printable, printJson, remark } from "./terminal.ts";

const TOKENS = ["input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"] as const;

export type UsageOptions = Filters & {
  groupBy: Grouping;
  thenBy?: Grouping;
  tz: string;
  csv?: boolean;
  json?: boolean;
};

export async function usage(reader: Reader, options: UsageOptions): Promise<void> {
  const { groupBy, thenBy, tz } = options;
  const query = { ...readFilters(options, tz), group_by: groupBy, then_by: thenBy, tz };
  if (options.csv) {
    const { headers, text } = await reader.fetch("/v1/stats", { ...query, format: "csv" });
    if (!headers["content-type"]?.startsWith("text/csv")) throw reader.api.strangeAnswer();
    return console.log(printable(text).replace(/\n$/, ""));
  }
  const totals = await reader.get<Totals>("/v1/stats", query, "groups");
  if (options.json) return printJson(totals);
  if (totals.groups.length === 0) return remark("Nothing was found.");

  const groupings = thenBy ? [groupBy, thenBy] : [groupBy];
  const header = [...groupings, "exchanges", "input", "cache read", "cache write", "output", "cost"];
  const rows = totals.groups.map((group) => [
    ...[group.key, group.subkey].slice(0, groupings.length).map((key) => key ?? "(unknown)"),
    ...figures(group),
  ]);
  const total = addSums(totals.groups);
  const last = ["Total", ...(thenBy ? [""] : []), ...figures(total)];
  const table = tableLines([header.map((name) => name.toUpperCase()), ...rows, last], groupings.length);
  const hasDays = groupings.some((grouping) => grouping === "day" || grouping === "month");
  console.log([...table, "", ...footnotes(total, totals.unpriced_models, hasDays ? tz : null)].join("\n"));
}

function figures(sums: Sums): string[] {
  const hasTokens = hasUsage(sums);
  const isPartial = sums.cost_usd !== null && sums.unpriced + sums.without_usage > 0;
  return [
    formatCount(sums.exchanges),
    ...TOKENS.map((name) => (hasTokens ? formatCount(sums[name]) : "unknown")),
    `${isPartial ? "at least " : ""}${formatDollars(sums.cost_usd)}${hasAgentCost(sums) ? "*" : ""}`,
  ];
}

function hasAgentCost({ cost_source }: Pick<Sums, "cost_source">): boolean {
  return cost_source === "agent" || cost_source === "mixed";
}

function footnotes(
  { unpriced, without_usage, cost_source }: Sums,
  models: Totals["unpriced_models"],
  zone: string | null,
): string[] {
  const names = models.map((model) => oneLine(model ?? "an unknown model")).join(", ");
  return [
    `Cost is ${describeSource(cost_source)}. Input includes both cache figures.${zone ? ` Days are those of ${zone}.` : ""}`,
    hasAgentCost({ cost_source }) && "* The agent's own figure stands in where a model has no price.",
    without_usage > 0 && `Tokens and cost leave out ${counted(without_usage, "exchange")} whose tokens are unknown.`,
    unpriced > 0 &&
      `Cost leaves out ${counted(unpriced, "exchange")} of models without a price: ${names}. The server's TURNLOG_PRICES adds prices.`,
  ].filter((line) => line !== false);
}
