import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { importResultSchema } from "../../../schema/api/outcomes.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { readLines } from "../../core/import/read-lines.ts";
import { retentionCutoff } from "../../core/retention.ts";
import { configurationOf } from "../../env.ts";
import { importLines } from "../../store/import.ts";
import { readBody } from "../body.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";

const importRoute = createRoute({
  ...needs("admin"),
  method: "post",
  path: "/v1/import",
  summary: "Merge exported lines into the store",
  description: `Takes an export's page, or up to ${LIMITS.importLines} exchanges. It never replaces, and can be repeated.`,
  request: { query: z.strictObject({}), body: { content: { "application/x-ndjson": { schema: { type: "string" } } } } },
  responses: { 200: json("What became of the lines", importResultSchema), ...PROBLEMS },
});

export const importRoutes = routes().openapi(importRoute, async (c) => {
  const { settings, redactor } = configurationOf(c.env);
  const lines = readLines(await readBody(c.req.raw, LIMITS.loneLineBytes), redactor);
  return c.json(await importLines(c.env.DB, lines, retentionCutoff(settings, Date.now())), 200);
});
