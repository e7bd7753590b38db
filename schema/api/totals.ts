import * as z from "zod";
import { costFields, count } from "./exchange.ts";

export const GROUPINGS = ["day", "user", "model", "project", "agent", "month", "repo", "branch"] as const;
export type Grouping = (typeof GROUPINGS)[number];

const cost = costFields("Of the calls that have one. Null if none has");

/** In the order of a CSV's columns. */
export const sumsSchema = z.object({
  exchanges: count.describe("By model, each counts once, under its own. Its tokens count under each call's"),
  input_tokens: count,
  output_tokens: count,
  cache_read_tokens: count,
  cache_write_tokens: count,
  cost_usd: cost.cost_usd,
  unpriced: count.describe("Exchanges with tokens that have no price. One counts once for each such model"),
  without_usage: count.describe("Exchanges whose tokens are unknown"),
  cost_source: cost.cost_source,
});
export type Sums = z.infer<typeof sumsSchema>;

export const totalsSchema = z
  .object({
    groups: z
      .array(
        z.object({
          key: z
            .string()
            .nullable()
            .describe("A day is YYYY-MM-DD and a month YYYY-MM, in `tz`. Null gathers the unknown"),
          subkey: z.string().nullable().optional().describe("With `then_by`"),
          ...sumsSchema.shape,
        }),
      )
      .describe("Days and months in order, without the empty ones; other groups by their number of exchanges"),
    unpriced_models: z
      .array(z.string().nullable())
      .describe("The models that `TURNLOG_PRICES` would have to name. A tier is `MODEL:TIER`"),
  })
  .meta({ id: "Totals" });
export type Totals = z.infer<typeof totalsSchema>;
