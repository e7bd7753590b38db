import { createRoute } from "@hono/zod-openapi";
import { stringify } from "csv-stringify/sync";
import * as z from "zod";
import { sumsSchema, type Totals, totalsSchema } from "../../../schema/api/totals.ts";
import { type TotalsParameters, totalsParameters } from "../parameters.ts";
import { Reader } from "../reader.ts";
import { needs, PROBLEMS, routes } from "../route.ts";

const stats = createRoute({
  ...needs("totals"),
  method: "get",
  path: "/v1/stats",
  summary: "Count exchanges of every status, with their tokens and their cost",
  request: { query: totalsParameters.extend({ format: z.enum(["json", "csv"]).default("json") }) },
  responses: {
    200: {
      description: "The totals",
      content: { "application/json": { schema: totalsSchema }, "text/csv": { schema: z.string() } },
    },
    ...PROBLEMS,
  },
});

export const statsRoutes = routes().openapi(stats, async (c) => {
  const { format, ...parameters } = c.req.valid("query");
  const totals = await new Reader(c.env, c.var.identity).totals(parameters);
  if (format === "json") return c.json(totals, 200);
  const headers = {
    "Content-Type": "text/csv; charset=utf-8",
    "Content-Disposition": 'attachment; filename="turnlog-usage.csv"',
  };
  return c.text(csvOf(totals, parameters), 200, headers);
});

/** The byte order mark tells a spreadsheet that it is UTF-8. A name that looks like a formula gets an apostrophe. */
function csvOf({ groups }: Totals, { group_by, then_by }: TotalsParameters): string {
  const keys = [{ key: "key", header: group_by }, ...(then_by ? [{ key: "subkey", header: then_by }] : [])];
  const columns = [...keys, ...sumsSchema.keyof().options.map((key) => ({ key, header: key }))];
  const cast = {
    number: (value: number) => value.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 8 }),
  };
  return stringify(groups, {
    bom: true,
    header: true,
    columns,
    cast,
    escape_formulas: true,
    record_delimiter: "windows",
    quoted_match: /[\r\n;\t]/,
  });
}
