// Finds the exchanges of one volume that match, in order, within a budget of work. Words and filters cost little, since
// the index is walked in order of time and left at the limit. Two things can cost as much as the volume is large:
//
// - A prefix, since FTS5 reads all of its occurrences before it returns one. A sample tells about how many there are.
//   A common prefix is looked for in the exchanges themselves first, where it is soon found.
// - A phrase, since FTS5 may look at every exchange that has its words and find none. So it gets a window of exchanges.
import { LIMITS } from "../../../schema/limits.ts";
import { headItemsOrOne } from "../../../schema/measure.ts";
import { type Facets, facetExpressions, facetTerms } from "../../core/search/facets.ts";
import { endsExpression, meetsPathFilters, type PathFilters, pathExpressions } from "../../core/search/paths.ts";
import { planSearch, type SearchPlan } from "../../core/search/plan.ts";
import { type Clause, countPrefixed, meetsClauses } from "../../core/search/query.ts";
import type { View, Viewed } from "../../core/view.ts";
import type { SeqRange, TimeRange, Walk } from "../position.ts";
import { type Database, whereAll } from "../sqlite.ts";
import { readLedger } from "./rows.ts";
import { readSearchable } from "./search-index.ts";
import type { Row } from "./tables.ts";
import { countExchanges } from "./totals.ts";
import { viewTerms, walkView } from "./view.ts";

const SAMPLE_EXCHANGES = 16;
const SAMPLE_BYTES = 200_000;
/** Candidates that one request may read, to check what the index did not. */
const CHECKED_EXCHANGES = 400;
/** A prefix that takes less than this share of its budget goes straight to the index. */
const RARE_SHARE = 0.01;

/** `clauses` are those of a search. `pathEnds` is as `edited`, but by the index alone, which finds some turns too many. */
export type ExchangeFilters = Facets &
  PathFilters &
  TimeRange & { view?: View | undefined; clauses?: Clause[] | undefined; pathEnds?: string[] };
export type Key = Pick<Row, "seq" | "id" | "bytes">;

/** If the budget ran out, `stoppedAt` is the last row number that was looked at. */
export type Matches<Item> = { items: Item[]; stoppedAt: number | null };

export function findKeys(db: Database, filters: ExchangeFilters, walk: Walk): Matches<Key> {
  const { clauses = [] } = filters;
  const occurrences = estimateOccurrences(
    db,
    clauses.filter(({ isPrefix }) => isPrefix),
  );
  if (occurrences > LIMITS.prefixOccurrences * RARE_SHARE) {
    const checked = runPlan(db, filters, planSearch(clauses, { withPrefixes: false }), walk);
    if (checked.stoppedAt === null || occurrences > LIMITS.prefixOccurrences) return checked;
  }
  return runPlan(db, filters, planSearch(clauses, { withPrefixes: true }), walk);
}

/** What the index is asked for these filters. */
export function filterTerms(filters: ExchangeFilters): string[] {
  return [
    ...viewTerms(filters.view),
    ...facetExpressions(filters),
    ...pathExpressions(filters),
    ...endsExpression(filters.pathEnds ?? []),
  ];
}

function estimateOccurrences(db: Database, prefixes: Clause[]): number {
  if (prefixes.length === 0) return 0;
  const newest = db.all<Key>("SELECT seq, id, bytes FROM exchanges ORDER BY seq DESC LIMIT ?", SAMPLE_EXCHANGES);
  const counts = headItemsOrOne(newest, SAMPLE_BYTES, ({ bytes }) => bytes).map(({ id }) => {
    const exchange = readSearchable(db, id);
    return exchange ? countPrefixed(exchange, prefixes) : 0;
  });
  return counts.reduce((sum, count) => sum + count / counts.length, 0) * countExchanges(db);
}

function runPlan(db: Database, filters: ExchangeFilters, plan: SearchPlan, walk: Walk): Matches<Key> {
  if (plan.unindexed.length === 0 && pathExpressions(filters).length === 0) return walkIndex(db, filters, plan, walk);
  const candidates = walkIndex(db, filters, plan, { ...walk, limit: CHECKED_EXCHANGES + 1 });
  const checked = headItemsOrOne(candidates.items.slice(0, CHECKED_EXCHANGES), LIMITS.pageBytes, ({ bytes }) => bytes);
  const items: Key[] = [];
  for (const key of checked) {
    const exchange = readSearchable(db, key.id);
    if (exchange && meetsPathFilters(exchange, filters) && meetsClauses(exchange, plan.unindexed)) items.push(key);
    if (items.length === walk.limit) return { items, stoppedAt: null };
  }
  return {
    items,
    stoppedAt: checked.length < candidates.items.length ? (checked.at(-1)?.seq ?? null) : candidates.stoppedAt,
  };
}

function walkIndex(db: Database, filters: ExchangeFilters, plan: SearchPlan, walk: Walk): Matches<Key> {
  const { order, limit } = walk;
  const window = plan.hasPhrase ? phraseWindow(db, walk) : null;
  const range = window?.range ?? walk.range;
  const { view, ...others } = filters;
  const items = walkView(view, { ...walk, range }, (terms, part) => {
    const wanted = [...terms, ...filterTerms(others), ...plan.expressions].join(" AND ");
    const match = window ? `(${wanted}) OR (${window.nextRowTerms})` : wanted;
    const seq = match ? "search.rowid" : "seq";
    const where = whereAll({
      "search MATCH ?": match || undefined,
      [`${seq} >= CAST(? AS INTEGER)`]: part.range.from,
      [`${seq} <= CAST(? AS INTEGER)`]: part.range.to,
      "started_at >= ?": filters.since,
      "started_at <= ?": filters.until,
    });
    const source = match ? "search CROSS JOIN exchanges ON seq = search.rowid" : "exchanges";
    return db.all<Key & Viewed>(
      `SELECT seq, id, bytes, user, conversation_id, repo FROM ${source} WHERE ${where.sql} ORDER BY ${seq} ${order} LIMIT ?`,
      ...[...where.values, part.limit],
    );
  }).map(({ seq, id, bytes }) => ({ seq, id, bytes }));
  return { items, stoppedAt: window && items.length < limit ? (order === "asc" ? range.to : range.from) : null };
}

/**
 * The part of the range that a phrase may search, or null for all of it. FTS5 notices the end of a range only when it has
 * a match beyond it, so the query is also given terms that match the next row alone.
 */
function phraseWindow(db: Database, { range, order }: Walk): { range: SeqRange; nextRowTerms: string } | null {
  if (countExchanges(db) <= LIMITS.phraseExchanges) return null;
  const sql = `SELECT * FROM exchanges WHERE seq BETWEEN ? AND ? ORDER BY seq ${order} LIMIT 1 OFFSET ?`;
  const next = db.first<Row>(sql, range.from, range.to, LIMITS.phraseExchanges);
  if (!next) return null;
  const { agent, generation_id } = readLedger(next);
  return {
    range: order === "asc" ? { ...range, to: next.seq - 1 } : { ...range, from: next.seq + 1 },
    nextRowTerms: facetTerms({ agent, generation_id }).join(" AND "),
  };
}
