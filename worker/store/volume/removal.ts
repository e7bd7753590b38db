// Finding and removing what is erased or expired, in steps small enough that ingest is not kept waiting.
import { atTime, type Erasures, isDelegationsSubject, subjectOf } from "../../core/erasures.ts";
import { facetTermOf } from "../../core/search/facets.ts";
import { SEQS_PER_MS } from "../position.ts";
import type { Database } from "../sqlite.ts";
import { readRow, removeRow } from "./rows.ts";
import type { Row } from "./tables.ts";

export const STEP_EXCHANGES = 200;
export const STEP_NOTES = 1000;
const MERGE_PAGES = 200;

/** A conversation in which an erased user took part, and the time of that erasure. */
export type ErasedUsersPart = { conversationId: string; through: number };
export type ErasedExchange = { id: string; part: ErasedUsersPart | null };

/** One step's worth of what these erasures cover. */
export function findErased(db: Database, erasures: Erasures): { exchanges: ErasedExchange[]; notes: string[] } {
  const exchanges = new Map<string, ErasedExchange>();
  const notes = new Set<string>();
  for (const [subject, through] of Object.entries(erasures)) {
    for (const { id, user, conversation_id } of exchangesOf(db, subject, through, STEP_EXCHANGES - exchanges.size)) {
      const isByUser = user !== null && conversation_id !== null && subjectOf("user", user) === subject;
      exchanges.set(id, { id, part: isByUser ? { conversationId: conversation_id, through } : null });
    }
    for (const { id } of notesOf(db, subject, through, STEP_NOTES - notes.size)) notes.add(id);
  }
  return { exchanges: [...exchanges.values()], notes: [...notes] };
}

function exchangesOf(
  db: Database,
  subject: string,
  through: number,
  limit: number,
): Pick<Row, "id" | "user" | "conversation_id">[] {
  if (isDelegationsSubject(subject)) return [];
  return db.all(
    `SELECT id, user, conversation_id FROM exchanges WHERE id = ?1 AND started_at <= ?3
     UNION ALL SELECT id, user, conversation_id FROM search CROSS JOIN exchanges ON seq = search.rowid
     WHERE search MATCH ?2 AND started_at <= ?3 LIMIT ?4`,
    ...[subject, facetTermOf(subject), through, limit],
  );
}

function notesOf(db: Database, subject: string, through: number, limit: number): { id: string }[] {
  return db.all(
    `SELECT id FROM notes
     WHERE (id = ?1 OR user_subject = ?1 OR conversation_subject = ?1 OR turn_subject BETWEEN ?1 AND ?2) AND +at <= ?3 LIMIT ?4`,
    ...[subject, isDelegationsSubject(subject) ? atTime(subject, through) : subject, through, limit],
  );
}

/** A note that names nobody belongs to those whose conversation it is in. */
export function findUnnamedNotes(db: Database, { conversationId, through }: ErasedUsersPart): string[] {
  const sql =
    "SELECT id FROM notes INDEXED BY notes_by_conversation WHERE conversation_subject = ? AND at <= ? AND user_subject IS NULL";
  return db.all<{ id: string }>(sql, subjectOf("conversation_id", conversationId), through).map(({ id }) => id);
}

/** Removes the exchanges and notes with these ids, and returns how many exchanges there were. */
export function removeByIds(db: Database, ids: readonly string[]): number {
  const rows = ids.flatMap((id) => readRow(db, id) ?? []);
  for (const row of rows) removeRow(db, row);
  for (const id of ids) db.run("DELETE FROM notes WHERE id = ?", id);
  return rows.length;
}

/** Removes one step of what started before `cutoff`, and says whether that was all. */
export function removeExpired(db: Database, cutoff: number): boolean {
  const rows = db.all<Row>(
    "SELECT * FROM exchanges WHERE seq < ? LIMIT ?",
    Math.floor(cutoff) * SEQS_PER_MS,
    STEP_EXCHANGES,
  );
  for (const row of rows) removeRow(db, row);
  const notes = db.all(
    "DELETE FROM notes WHERE id IN (SELECT id FROM notes WHERE at < ? LIMIT ?) RETURNING 1",
    cutoff,
    STEP_NOTES,
  );
  return rows.length < STEP_EXCHANGES && notes.length < STEP_NOTES;
}

/**
 * The index only marks an exchange as removed, and keeps its words until their pages are merged. This does one step of
 * merging all pages, and says whether that is done: https://www.sqlite.org/fts5.html#the_merge_command
 */
export function mergeIndex(db: Database, isFirstStep: boolean): boolean {
  const changes = (): number => db.first<{ changes: number }>("SELECT total_changes() AS changes")?.changes ?? 0;
  const before = changes();
  db.run(`INSERT INTO search (search, rank) VALUES ('merge', ${isFirstStep ? -MERGE_PAGES : MERGE_PAGES})`);
  return changes() - before < 2;
}
