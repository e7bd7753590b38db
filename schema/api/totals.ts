import * as z from "zod";
import { cost, count } from "./exchange.ts";

export const GROUPINGS = ["day", "user", "model", "project", "agent", "month", "repo"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export const sumsSchema = z.object({
  exchanges: count,
  input_tokens: count,
  output_tokens: count,
  cache_read_tokens: count,
  cache_write_tokens: count,
  cost_usd: cost.describe("An estimate at list prices, of the exchanges that have one. Null if none has"),
  unpriced: count.describe("Exchanges with tokens, whose model has no price"),
  without_usage: count.describe("Exchanges whose tokens are unknown"),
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
    unpriced_models: z.array(z.string().nullable()).describe("The models that `TURNLOG_PRICES` would have to name"),
  })
  .meta({ id: "Totals" });
export type Totals = z.infer<typeof totalsSchema>;
