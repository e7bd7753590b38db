import type { Exchange } from "../../schema/api/exchange.ts";
import { LIMITS } from "../../schema/limits.ts";
import { toExchange } from "../core/merge/exchange.ts";
import type { Turn } from "../core/merge/turn.ts";
import { type Facets, facetTerms } from "../core/search/document.ts";
import { planSearch } from "../core/search/plan.ts";
import { type Clause, meetsClauses } from "../core/search/query.ts";
import { headItems } from "../core/text/measure.ts";
import { countIndexPages } from "./index-pages.ts";
import { SEQS_PER_MS, SPILL_MS, type TurnColumns, turnOfRow } from "./row.ts";
import { rowsOf, type Where, whereAll } from "./sql.ts";

export type ExchangeFilters = Facets & {
  /** Both ends are included. */
  since?: number | undefined;
  until?: number | undefined;
  /** Those of a search. Without any, it finds nothing. */
  clauses?: Clause[] | undefined;
};

export type PageRequest = { order: "asc" | "desc"; limit: number; after?: number | undefined };
export type Found = { seq: number; bytes: number; turn: Turn; exchange: Exchange };

type Key = { seq: number; bytes: number };

/** One page. It reads at most 200 exchanges and 4 MB, so it may be short, or empty, while `next` is not null. */
export async function listExchanges(
  db: D1Database,
  filters: ExchangeFilters,
  page: PageRequest,
): Promise<{ found: Found[]; next: number | null }> {
  const { clauses, user } = filters;
  if (clauses?.length === 0) return { found: [], next: null };
  const { expressions, unindexed } = await planSearch(clauses ?? [], (probes) => countIndexPages(db, probes));
  const scanLimit = unindexed.length > 0 ? LIMITS.pageItems : page.limit;
  const { sql, values } = keysQuery(filters, expressions, { ...page, limit: scanLimit + 1 });
  const keys = await rowsOf<Key>(db, sql, ...values);
  const fitting = headItems(keys.slice(0, scanLimit), LIMITS.pageBytes, ({ bytes }) => bytes);
  const scanned = fitting.length > 0 ? fitting : keys.slice(0, 1);

  const found: Found[] = [];
  let last = scanned.at(-1);
  for (const row of await readRows(db, scanned)) {
    const turn = turnOfRow(row);
    const exchange = toExchange(turn);
    // The user is checked again because access rests on it, and the row may have changed since its key was read.
    if ((user != null && exchange.user !== user) || !meetsClauses(exchange, unindexed)) continue;
    found.push({ seq: row.seq, bytes: row.bytes, turn, exchange });
    if (found.length === page.limit) {
      last = row;
      break;
    }
  }
  return { found, next: last && last.seq !== keys.at(-1)?.seq ? last.seq : null };
}

export async function getExchange(db: D1Database, id: string): Promise<Exchange | null> {
  const [row] = await rowsOf<TurnColumns>(db, "SELECT ledger, prompt, response FROM exchanges WHERE id = ?", id);
  return row ? toExchange(turnOfRow(row)) : null;
}

/** The range of row numbers in which exchanges of these times lie. */
export function seqRange(since = 0, until?: number): { from: number; to: number } {
  const to = until === undefined ? Number.MAX_SAFE_INTEGER : (until + SPILL_MS) * SEQS_PER_MS;
  return { from: since * SEQS_PER_MS, to: Math.min(to, Number.MAX_SAFE_INTEGER) };
}

/** Walks the search index, or the table, in row order and stops at the limit. Nothing is sorted. */
function keysQuery(filters: ExchangeFilters, expressions: string[], { order, limit, after }: PageRequest): Where {
  const match = [...facetTerms(filters), ...expressions].join(" AND ");
  const { from, to } = seqRange(filters.since, filters.until);
  const position = match ? "search.rowid" : "seq";
  // D1 binds numbers as floats, and FTS5 seeks only to an integer.
  const where = whereAll({
    "search MATCH ?": match || undefined,
    [`${position} >= CAST(? AS INTEGER)`]: order === "asc" && after !== undefined ? Math.max(from, after + 1) : from,
    [`${position} <= CAST(? AS INTEGER)`]: order === "desc" && after !== undefined ? Math.min(to, after - 1) : to,
    "started_at >= ?": filters.since,
    "started_at <= ?": filters.until,
  });
  const source = match ? "search CROSS JOIN exchanges ON seq = search.rowid" : "exchanges";
  const sql = `SELECT seq, bytes FROM ${source} WHERE ${where.sql} ORDER BY ${position} ${order} LIMIT ?`;
  return { sql, values: [...where.values, limit] };
}

async function readRows(db: D1Database, keys: readonly Key[]): Promise<(Key & TurnColumns)[]> {
  if (keys.length === 0) return [];
  const sql = "SELECT seq, bytes, ledger, prompt, response FROM json_each(?) CROSS JOIN exchanges ON seq = value";
  return rowsOf(db, sql, JSON.stringify(keys.map(({ seq }) => seq)));
}
