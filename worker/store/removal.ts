// Erasure and retention, each in steps small enough that ingest is not kept waiting. Triggers mend search and totals.
import type { ErasureResult } from "../../schema/api/outcomes.ts";
import { facetTerms } from "../core/search/document.ts";
import { delegationsSubject, type Group, groupSubject, recordErasures } from "./erasures.ts";
import { SEQS_PER_MS, type TurnSpan } from "./row.ts";
import { rowsOf } from "./sql.ts";

const STEP_ROWS = 200;
const IN_LIST = "IN (SELECT value FROM json_each(?))";

/**
 * Also removes the notes on the turn, and the delegations that ended while it ran, whose tasks may quote it.
 * `pending` stands in for the row of a turn that has none yet. Returns how many rows there were.
 */
export async function eraseExchange(db: D1Database, id: string, pending: TurnSpan | null = null): Promise<number> {
  const [stored] = await rowsOf<TurnSpan>(
    db,
    "SELECT conversation_id, status, started_at, ended_at FROM exchanges WHERE id = ?",
    id,
  );
  const span = stored ?? pending;
  if (!span?.conversation_id) return remove(db, [id], []);
  const { from, to } = await runningTime(db, span);
  await recordErasures(db, [delegationsSubject(span.conversation_id, from)], to).run();
  const notes = await rowsOf<{ id: string }>(
    db,
    "SELECT id FROM notes WHERE conversation_id = ? AND (exchange_id = ? OR (type = 'delegation' AND at BETWEEN ? AND ?))",
    ...[span.conversation_id, id, from, to],
  );
  return remove(db, [id], idsOf(notes));
}

/** A lone half tells only one end. The neighbouring turn, if there is one, tells the other. */
async function runningTime(db: D1Database, span: TurnSpan): Promise<{ from: number; to: number }> {
  const { conversation_id, status, started_at, ended_at } = span;
  const [neighbours] = await rowsOf<{ before: number | null; after: number | null }>(
    db,
    `SELECT (SELECT ended_at + 1 FROM exchanges WHERE conversation_id = ?1 AND seq < ?2 ORDER BY seq DESC LIMIT 1) AS before,
       (SELECT started_at - 1 FROM exchanges WHERE conversation_id = ?1 AND seq >= ?3 ORDER BY seq LIMIT 1) AS after`,
    ...[conversation_id, started_at * SEQS_PER_MS, (started_at + 1) * SEQS_PER_MS],
  );
  return {
    from: status === "response_only" ? Math.min(neighbours?.before ?? 0, started_at) : started_at,
    to: status === "prompt_only" ? Math.max(neighbours?.after ?? Date.now(), ended_at) : ended_at,
  };
}

/** The rule is recorded first, so that nothing can be written behind the steps that follow. */
export async function eraseGroup(db: D1Database, group: Group, now: number): Promise<ErasureResult> {
  await recordErasures(db, [groupSubject(group)], now).run();
  const exchanges = await rowsOf<{ id: string; conversation_id: string | null }>(
    db,
    `SELECT id, conversation_id FROM search CROSS JOIN exchanges ON seq = search.rowid
     WHERE search MATCH ? AND started_at <= ? ORDER BY search.rowid LIMIT ${STEP_ROWS}`,
    facetTerms({ [group.field]: group.value }).join(" "),
    now,
  );
  const notes = await rowsOf<{ id: string }>(
    db,
    `SELECT * FROM (SELECT id FROM notes WHERE ${group.field} = ? AND at <= ? LIMIT ${STEP_ROWS})
     UNION SELECT id FROM notes INDEXED BY notes_by_conversation WHERE conversation_id ${IN_LIST} AND user IS NULL AND at <= ?`,
    group.value,
    now,
    // A note that names nobody belongs to those whose conversation it is in.
    JSON.stringify(group.field === "user" ? exchanges.map((exchange) => exchange.conversation_id) : []),
    now,
  );
  const erased = await remove(db, idsOf(exchanges), idsOf(notes));
  return { erased, done: exchanges.length < STEP_ROWS && notes.length < STEP_ROWS };
}

/** Removes one step of what started before `cutoff`, and says whether that was all. */
export async function removeExpired(db: D1Database, cutoff: number): Promise<boolean> {
  const results = await db.batch([
    db
      .prepare(
        `DELETE FROM exchanges WHERE seq IN (SELECT seq FROM exchanges WHERE seq < ? LIMIT ${STEP_ROWS}) RETURNING 1`,
      )
      .bind(Math.floor(cutoff) * SEQS_PER_MS),
    db
      .prepare(`DELETE FROM notes WHERE id IN (SELECT id FROM notes WHERE at < ? LIMIT ${STEP_ROWS}) RETURNING 1`)
      .bind(cutoff),
  ]);
  return results.every((result) => result.results.length < STEP_ROWS);
}

async function remove(db: D1Database, exchangeIds: string[], noteIds: string[]): Promise<number> {
  // Deleting first frees the room that a full database needs for the record.
  const [removed] = await db.batch([
    db.prepare(`DELETE FROM exchanges WHERE id ${IN_LIST} RETURNING 1`).bind(JSON.stringify(exchangeIds)),
    db.prepare(`DELETE FROM notes WHERE id ${IN_LIST}`).bind(JSON.stringify(noteIds)),
    recordErasures(db, [...exchangeIds, ...noteIds]),
  ]);
  return removed?.results.length ?? 0;
}

function idsOf(rows: { id: string }[]): string[] {
  return rows.map(({ id }) => id);
}
