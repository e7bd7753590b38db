// Finds the conversations of one volume that a list asks for, by their latest matching exchange.
import { facetExpressions } from "../../core/search/facets.ts";
import { soleUserOf, type View } from "../../core/view.ts";
import { type SeqRange, seqRange, type TimeRange } from "../position.ts";
import { type Database, equalsInAnyCase, whereAll } from "../sqlite.ts";
import { viewTerms } from "./view.ts";

/** How many rows are read at first for each conversation that is wanted, and at most at a time. */
const ROWS_A_CONVERSATION = 10;
const MOST_ROWS = 20_000;

/** Which exchanges make a conversation wanted. The latest of those gives it its place in a list. */
export type Wanted = Partial<Record<"user" | "project" | "agent" | "repo", string | undefined>> & {
  active?: TimeRange | undefined;
  view?: View | undefined;
};

/** The conversations whose latest wanted exchange in this volume lies in the range, the latest first. */
export function listLatest(
  db: Database,
  wanted: Wanted,
  range: SeqRange,
  limit: number,
): { id: string; seq: number }[] {
  const { active, view, user = view && soleUserOf(view), ...names } = wanted;
  if (view && (user === undefined || user !== soleUserOf(view)))
    return listInView(db, { ...wanted, view }, range, limit);
  if (!active && facetExpressions(names).length === 0) {
    const isLatestUser =
      "NOT EXISTS (SELECT 1 FROM conversations WHERE id = latest.id AND +last_seq > latest.last_seq)";
    const where = whereAll({ "user = ?": user, "last_seq >= ?": range.from, "last_seq <= ?": range.to });
    return db.all(
      `SELECT id, last_seq AS seq FROM conversations AS latest
       WHERE ${where.sql} ${user === undefined ? `AND ${isLatestUser}` : ""} ORDER BY last_seq DESC LIMIT ?`,
      ...[...where.values, limit],
    );
  }
  const match = facetExpressions({ user, ...names }).join(" AND ");
  const seq = match ? "search.rowid" : "latest.seq";
  const where = whereAll({
    "search MATCH ?": match || undefined,
    [`${seq} >= CAST(? AS INTEGER)`]: range.from,
    [`${seq} <= CAST(? AS INTEGER)`]: range.to,
  });
  const later = whereWanted({ ...wanted, user });
  return db.all(
    `SELECT latest.conversation_id AS id, latest.seq
     FROM ${match ? "search CROSS JOIN exchanges AS latest ON latest.seq = search.rowid" : "exchanges AS latest"}
     WHERE ${where.sql} AND latest.conversation_id IS NOT NULL AND NOT EXISTS
       (SELECT 1 FROM exchanges WHERE conversation_id = latest.conversation_id AND seq > latest.seq AND ${later.sql})
     ORDER BY ${seq} DESC LIMIT ?`,
    ...[...where.values, ...later.values, limit],
  );
}

/** It also offers conversations that go on beyond the range, which its caller passes over. */
function listInView(
  db: Database,
  { view, active, ...names }: Wanted & { view: View },
  range: SeqRange,
  limit: number,
): { id: string; seq: number }[] {
  // Without a filter, the ends of shared conversations are at hand, which spares the index a term for each.
  const isPlain = !active && facetExpressions(names).length === 0;
  const parts = isPlain ? [...view.conversations].flatMap(([user, ids]) => [...ids].map((id) => [id, user])) : [];
  const shared = db.all<{ id: string; seq: number }>(
    `SELECT conversations.id, last_seq AS seq FROM json_each(?) CROSS JOIN conversations
     ON conversations.id = value ->> 0 AND user = value ->> 1 WHERE +last_seq BETWEEN ? AND ?`,
    ...[JSON.stringify(parts), range.from, range.to],
  );
  const terms = [...viewTerms(isPlain ? { ...view, conversations: new Map() } : view), ...facetExpressions(names)];
  const oldestFirst = [...shared, ...listMatching(db, terms.join(" AND "), range, limit)].sort((a, b) => a.seq - b.seq);
  return [...new Map(oldestFirst.map((one) => [one.id, one])).values()].sort((a, b) => b.seq - a.seq).slice(0, limit);
}

function listMatching(db: Database, match: string, range: SeqRange, limit: number): { id: string; seq: number }[] {
  const latest = new Map<string, number>();
  for (let [to, size] = [range.to, ROWS_A_CONVERSATION * limit]; latest.size < limit; size *= 2) {
    const rows = db.all<{ id: string | null; seq: number }>(
      `SELECT conversation_id AS id, seq FROM search CROSS JOIN exchanges ON seq = search.rowid
       WHERE search MATCH ? AND search.rowid >= CAST(? AS INTEGER) AND search.rowid <= CAST(? AS INTEGER)
       ORDER BY search.rowid DESC LIMIT ?`,
      ...[match, range.from, to, Math.min(size, MOST_ROWS)],
    );
    for (const { id, seq } of rows) if (id !== null && !latest.has(id)) latest.set(id, seq);
    if (rows.length < Math.min(size, MOST_ROWS)) break;
    to = (rows.at(-1)?.seq ?? 0) - 1;
  }
  return [...latest].slice(0, limit).map(([id, seq]) => ({ id, seq }));
}

export function whereWanted({ user, project, agent, repo, active }: Wanted): ReturnType<typeof whereAll> {
  const range = active && seqRange(active, 0);
  return whereAll({
    "user = ?": user,
    ...equalsInAnyCase("project", project),
    "agent = ?": agent,
    "repo = ?": repo,
    "seq >= ?": range?.from,
    "seq <= ?": range?.to,
  });
}
