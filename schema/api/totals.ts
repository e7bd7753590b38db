import * as z from "zod";
import { count } from "./exchange.ts";

export const GROUPINGS = ["day", "user", "model", "project", "agent"] as const;
export type Grouping = (typeof GROUPINGS)[number];

export const totalsSchema = z
  .object({
    groups: z
      .array(
        z.object({
          key: z.string().nullable().describe("A day is YYYY-MM-DD in UTC. Null gathers the unknown"),
          exchanges: count,
          input_tokens: count,
          output_tokens: count,
          cache_read_tokens: count,
          cache_write_tokens: count,
        }),
      )
      .describe("Days in order, without the empty ones; other groups by their number of exchanges"),
  })
  .meta({ id: "Totals" });
export type Totals = z.infer<typeof totalsSchema>;
