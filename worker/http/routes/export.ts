import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { LIMITS } from "../../../schema/limits.ts";
import { headItemsOrOne, utf8Bytes } from "../../../schema/measure.ts";
import { forgetAccess, recordAccess } from "../../auth/audit.ts";
import { demand } from "../../auth/permissions.ts";
import { BACKUP_PARTS, registryOf } from "../../auth/registry.ts";
import type { Env } from "../../bindings.ts";
import type { Keyed } from "../../core/import/line-schema.ts";
import { toLedger } from "../../core/merge/ledger.ts";
import { openStore } from "../../store/open.ts";
import { callObject } from "../../timing.ts";
import { encodeCursor, nextLink } from "../cursor.ts";
import {
  cursorParameter,
  exchangeFilters,
  exchangePosition,
  limitParameter,
  type SearchPosition,
} from "../parameters.ts";
import { Reader } from "../reader.ts";
import { needs, PROBLEMS, routes } from "../route.ts";

/** Typed loosely, since @hono/zod-openapi takes this name for a kind of JSON that no handler can return. */
const NDJSON: string = "application/x-ndjson";

/**
 * An export has parts, in this order: these, if it is full; then exchanges; then notes. Erasures come first, so that an
 * import applies them to all that follows.
 */
const PARTS = ["erasures", ...BACKUP_PARTS] as const;
const backupPosition = z.object({ part: z.enum(PARTS), after: z.string() });
/** After an exchange, after a note, or at the first exchange. */
const recordPosition = z.union([exchangePosition, z.object({ at: z.int(), id: z.string() }), z.literal("exchanges")]);

type BackupPosition = z.infer<typeof backupPosition>;
type RecordPosition = z.infer<typeof recordPosition>;
type Page = { lines: object[]; next: BackupPosition | RecordPosition | SearchPosition | null };

const query = exchangeFilters.extend({
  limit: limitParameter.default(LIMITS.importLines),
  cursor: cursorParameter(z.union([backupPosition, recordPosition])),
  full: z
    .stringbool("must be true or false")
    .optional()
    .describe(
      "For `admin`: also the record of erasures, the tokens' hashes, roles, offboardings, shares and the audit",
    ),
});

const exportRoute = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/export",
  summary: "Export exchanges, then delegations and loop decisions",
  description:
    "A line with `type` is not an exchange, and is left out under a filter that only exchanges can meet. For an admin " +
    "each exchange has `merge`, which is opaque and lets an import join it exactly with what another server holds.",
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
  const isAdmin = identity.can.includes("admin");
  const { full, cursor = full ? { part: "erasures", after: "" } : "exchanges", ...parameters } = c.req.valid("query");
  const isBackup = typeof cursor === "object" && "part" in cursor;
  if (full || isBackup) demand(identity, "admin");
  const kind = { action: "export", detail: full || isBackup ? "full" : "exchanges" } as const;
  if (c.req.valid("query").cursor === undefined) forgetAccess(identity, kind);
  if (isBackup) await recordAccess(c.env, identity, { ...kind, users: [null] });
  const { lines, next } = isBackup
    ? await readBackupPage(c.env, cursor, parameters.limit)
    : await readRecordPage(new Reader(c.env, identity, kind), cursor, parameters, isAdmin);
  const body = lines.map((line) => `${JSON.stringify(line)}\n`).join("");
  return c.body(body, 200, { "Content-Type": NDJSON, ...nextLink(c.req.url, encodeCursor(next)) });
});

async function readBackupPage(env: Env, { part, after }: BackupPosition, limit: number): Promise<Page> {
  const found = await (part === "erasures"
    ? readErasures(env, after, limit)
    : callObject<Keyed<object>[]>(() => registryOf(env).exportLines(part, after, limit)));
  const page = headItemsOrOne(found, LIMITS.pageBytes, ({ line }) => utf8Bytes(JSON.stringify(line)));
  const lines = page.map(({ line }) => line);
  const last = page.at(-1)?.key;
  if (last !== undefined && (found.length === limit || page.length < found.length))
    return { lines, next: { part, after: last } };
  const following = PARTS[PARTS.indexOf(part) + 1];
  return { lines, next: following ? { part: following, after: "" } : "exchanges" };
}

async function readErasures(env: Env, after: string, limit: number): Promise<Keyed<object>[]> {
  const erasures = await (await openStore(env)).listErasures(after, limit);
  return erasures.map((erasure) => ({ key: erasure.subject, line: { type: "erasure", ...erasure } }));
}

async function readRecordPage(
  reader: Reader,
  cursor: RecordPosition,
  { limit, status = "all", order = "asc", ...filters }: Omit<z.infer<typeof query>, "cursor" | "full">,
  withMergingData: boolean,
): Promise<Page> {
  const isInNotes = typeof cursor === "object" && "id" in cursor;
  const { found, next } = isInNotes
    ? { found: [], next: null }
    : await reader.exchanges({ ...filters, status, order, limit, cursor: cursor === "exchanges" ? undefined : cursor });
  const lines = found.map(({ exchange, turn }) =>
    withMergingData ? { ...exchange, merge: toLedger(turn) } : exchange,
  );
  // Notes have none of the other fields, so an export that is filtered by one leaves them out.
  const { conversation_id, user, agent, since, until, tz, ...others } = filters;
  const excludesNotes = status !== "all" || Object.values(others).some((value) => value !== undefined);
  if (next !== null || excludesNotes) return { lines, next };
  const rest = await reader.notes(
    { conversation_id, user, agent, since, until, tz },
    {
      after: isInNotes ? cursor : undefined,
      limit: limit - lines.length,
      maxBytes: LIMITS.pageBytes - found.reduce((sum, { bytes }) => sum + bytes, 0),
    },
  );
  return { lines: [...lines, ...rest.notes], next: rest.next };
}
