import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { LIMITS } from "../../../schema/limits.ts";
import { toLedger } from "../../core/merge/ledger.ts";
import { encodeCursor, nextLink } from "../cursor.ts";
import { cursorParameter, exchangeFilters, limitParameter, seqPosition } from "../parameters.ts";
import { Reader } from "../reader.ts";
import { needs, PROBLEMS, routes } from "../route.ts";

/** Typed loosely, since @hono/zod-openapi takes this name for a kind of JSON that no handler can return. */
const NDJSON: string = "application/x-ndjson";

/** Exchanges come first, and then notes. */
const position = z.union([seqPosition, z.object({ at: z.int(), id: z.string() })]);
const BEFORE_ALL_NOTES = { at: -1, id: "" };

const query = exchangeFilters.extend({
  limit: limitParameter.default(LIMITS.importLines),
  cursor: cursorParameter(position),
});

const exportRoute = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/export",
  summary: "Export exchanges, then delegations and loop decisions",
  description: "A line with `type` is not an exchange. For an admin token each exchange has `merge`, which is opaque.",
  request: { query },
  responses: {
    200: {
      description: 'A page. Follow `Link: rel="next"`',
      content: { [NDJSON]: { schema: z.string() } },
    },
    ...PROBLEMS,
  },
});

export const exportRoutes = routes().openapi(exportRoute, async (c) => {
  const { identity } = c.var;
  // Digests were taken before redaction, so a short secret could be guessed from them.
  const { lines, next } = await readPage(new Reader(c.env, identity), c.req.valid("query"), identity.scope === "admin");
  const body = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  return c.body(body, 200, { "Content-Type": NDJSON, ...nextLink(c.req.url, encodeCursor(next)) });
});

async function readPage(
  reader: Reader,
  { cursor, limit, status = "all", order = "asc", ...filters }: z.infer<typeof query>,
  withMergingData: boolean,
): Promise<{ lines: object[]; next: z.infer<typeof position> | null }> {
  const { found, next } =
    typeof cursor === "object"
      ? { found: [], next: null }
      : await reader.exchanges({ ...filters, status, order, limit, cursor });
  const lines = found.map(({ exchange, turn }) =>
    withMergingData ? { ...exchange, merge: toLedger(turn) } : exchange,
  );
  // Notes have none of these, so an export that is filtered by one leaves them out.
  const excludesNotes =
    status !== "all" ||
    [filters.q, filters.model, filters.project, filters.generation_id].some((value) => value !== undefined);
  if (next !== null || excludesNotes) return { lines, next };

  const rest = await reader.notes(filters, {
    after: typeof cursor === "object" ? cursor : BEFORE_ALL_NOTES,
    limit: limit - lines.length,
    maxBytes: LIMITS.pageBytes - found.reduce((sum, { bytes }) => sum + bytes, 0),
  });
  return { lines: [...lines, ...rest.notes], next: rest.next };
}
