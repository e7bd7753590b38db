// Erasure and retention, each in steps small enough that ingest is not kept waiting. Triggers mend search and totals.
import type { ErasureResult } from "../../schema/api/outcomes.ts";
import { facetTerms } from "../search/document.ts";
import { type Group, groupSubject, recordErasures } from "./erasures.ts";
import { SEQS_PER_MS } from "./row.ts";
import { rowsOf } from "./sql.ts";

const STEP_ROWS = 200;
const IN_LIST = "IN (SELECT value FROM json_each(?))";

/** Also removes the turn's loop decisions, and the delegations that ended while it ran, whose tasks may quote it. */
export async function eraseExchange(db: D1Database, id: string): Promise<number> {
  await recordErasures(db, [id]).run();
  const notes = await rowsOf<{ id: string }>(
    db,
    `SELECT notes.id FROM exchanges JOIN notes USING (conversation_id)
     WHERE exchanges.id = ?
       AND (exchange_id = exchanges.id OR (type = 'delegation' AND at BETWEEN started_at AND ended_at))`,
    id,
  );
  return remove(db, [id], idsOf(notes));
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
