import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { GROUPINGS, totalsSchema } from "../../../schema/api/totals.ts";
import { dimensionFilters, timeRange } from "../parameters.ts";
import { Reader } from "../reader.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";

const stats = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/stats",
  summary: "Count exchanges of every status, and their tokens",
  request: { query: z.strictObject({ group_by: z.enum(GROUPINGS).default("day"), ...dimensionFilters, ...timeRange }) },
  responses: { 200: json("The totals", totalsSchema), ...PROBLEMS },
});

export const statsRoutes = routes().openapi(stats, async (c) => {
  const { group_by, ...filters } = c.req.valid("query");
  return c.json(await new Reader(c.env, c.var.identity).totals(group_by, filters), 200);
});
