import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { type ImportResult, importResultSchema } from "../../../schema/api/outcomes.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { actorOf, recordAccess } from "../../auth/audit.ts";
import { registryOf } from "../../auth/registry.ts";
import { changeRegistry } from "../../auth/token-cache.ts";
import { readLines } from "../../core/import/read-lines.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import type { Outcome } from "../../store/store.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";

const COUNTED_AS = {
  created: "imported",
  updated: "imported",
  unchanged: "unchanged",
  foreign: "unchanged",
  left_out: "unchanged",
  erased: "erased",
  expired: "expired",
} as const;

const importRoute = createRoute({
  ...needs("admin", LIMITS.loneLineBytes),
  method: "post",
  path: "/v1/import",
  summary: "Merge exported lines into the store",
  description:
    `Takes an export's page, or up to ${LIMITS.importLines} exchanges. It never replaces, and can be repeated. ` +
    "Every line is checked before any is written. One without `merge`, or that was edited, fills only what the store lacks.",
  request: { query: z.strictObject({}), body: { content: { "application/x-ndjson": { schema: { type: "string" } } } } },
  responses: { 200: json("What became of the lines", importResultSchema), ...PROBLEMS },
});

export const importRoutes = routes().openapi(importRoute, async (c) => {
  const { turns, notes, erasures, registry } = readLines(await c.req.raw.bytes(), configurationOf(c.env).redactor);
  const store = await openStore(c.env);
  const { identity } = c.var;
  const kinds = Object.entries({
    exchanges: [...turns, ...notes],
    erasures,
    people: registry.filter(({ type }) => type !== "audit"),
    audit: registry.filter(({ type }) => type === "audit"),
  });
  for (const [detail, lines] of kinds) {
    if (lines.length > 0) await recordAccess(c.env, identity, { action: "import", detail, users: [null] });
  }
  // In ascending order, so that of two for one subject the later time stays.
  const ordered = erasures.toSorted((a, b) => a.through - b.through);
  const { recorded } = await store.eraseAll(
    Object.fromEntries(ordered.map(({ subject, through }) => [subject, through])),
  );
  const outcomes = [...(await store.putTurns(turns)), ...(await store.putNotes(notes))];
  if (registry.length > 0) {
    outcomes.push(
      ...(await changeRegistry<Outcome[]>(c.env, () => registryOf(c.env).importLines(actorOf(identity), registry))),
    );
  }
  const result: ImportResult = { imported: recorded, unchanged: erasures.length - recorded, erased: 0, expired: 0 };
  for (const outcome of outcomes) result[COUNTED_AS[outcome]]++;
  return c.json(result, 200);
});
