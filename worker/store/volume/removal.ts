// Finding and removing what is erased or expired, in steps small enough that ingest is not kept waiting.

import {
  atTime,
  type Erasures,
  erasedForever,
  ownSubject,
  parseSubject,
  subjectOf,
  userSubject,
} from "../../core/erasures.ts";
import { facetTermOf } from "../../core/search/facets.ts";
import { reachOf, tombstonesOf } from "../../core/tombstones.ts";
import { SEQS_PER_MS } from "../position.ts";
import type { Database } from "../sqlite.ts";
import { readNote } from "./notes.ts";
import { readRow, readTurn } from "./rows.ts";
import { reindexTurnOf } from "./search-index.ts";
import type { Row } from "./tables.ts";
import { removeRow } from "./write-row.ts";

export const STEP_EXCHANGES = 200;
export const STEP_NOTES = 1000;
const MERGE_PAGES = 200;

/** A conversation in which an erased user took part, and the time of that erasure. */
export type ErasedUsersPart = { conversationId: string; through: number };
/** An exchange or a note, with what keeps it from coming back. */
export type Erased = { id: string; user: string | null; tombstones: Erasures };
export type ErasedExchange = Erased & { part: ErasedUsersPart | null };

type Named = { id: string; user: string | null };

/** One step's worth of what these erasures cover. */
export function findErased(db: Database, erasures: Erasures): { exchanges: ErasedExchange[]; notes: Erased[] } {
  const exchanges = new Map<string, ErasedExchange>();
  const notes = new Map<string, Erased>();
  for (const [subject, through] of Object.entries(erasures)) {
    // An erased sketch only refuses new turns.
    if (subject.includes("~")) continue;
    const { digest, user: only, from } = parseSubject(subject);
    const rows = from === null ? exchangesOf(db, digest, through, STEP_EXCHANGES - exchanges.size) : [];
    for (const { id, user, conversation_id } of rows) {
      const turn = (only ?? userSubject(user)) === userSubject(user) && readTurn(db, id)?.turn;
      if (!turn) continue;
      const isByUser = userSubject(user) === subject;
      const tombstones = {
        ...exchanges.get(id)?.tombstones,
        ...tombstonesOf(turn, only ? "owner" : reachOf(turn, !isByUser), Date.now()),
      };
      const part = isByUser && conversation_id !== null ? { conversationId: conversation_id, through } : null;
      exchanges.set(id, { id, user, tombstones, part });
    }
    for (const note of notesOf(db, subject, through, STEP_NOTES - notes.size)) notes.set(note.id, note);
  }
  return { exchanges: [...exchanges.values()], notes: [...notes.values()] };
}

function exchangesOf(
  db: Database,
  digest: string,
  through: number,
  limit: number,
): (Named & Pick<Row, "conversation_id">)[] {
  return db.all(
    `SELECT id, user, conversation_id FROM exchanges WHERE id = ?1 AND started_at <= ?3
     UNION ALL SELECT id, user, conversation_id FROM search CROSS JOIN exchanges ON seq = search.rowid
     WHERE search MATCH ?2 AND started_at <= ?3 LIMIT ?4`,
    ...[digest, facetTermOf(digest), through, limit],
  );
}

function notesOf(db: Database, subject: string, through: number, limit: number): Erased[] {
  const { digest, user, from } = parseSubject(subject);
  const ids = db.column<string>(
    `SELECT id FROM notes
     WHERE (id = ?1 OR user_subject = ?1 OR conversation_subject = ?1 OR turn_subject BETWEEN ?1 AND ?2) AND +at <= ?3
       AND (?4 IS NULL OR coalesce(user_subject, ?5) = ?4) LIMIT ?6`,
    ...(from === null ? [digest, digest] : [atTime(digest, from), atTime(digest, through)]),
    ...[through, user, userSubject(null), limit],
  );
  return erasedNotes(db, ids);
}

/** A note that names nobody belongs to those whose conversation it is in, unless a turn there names nobody either. */
export function findUnnamedNotes(db: Database, { conversationId, through }: ErasedUsersPart): Erased[] {
  if (db.first("SELECT 1 FROM conversations WHERE id = ? AND user = ''", conversationId)) return [];
  const sql =
    "SELECT id FROM notes INDEXED BY notes_by_conversation WHERE conversation_subject = ? AND at <= ? AND user_subject IS NULL";
  return erasedNotes(db, db.column<string>(sql, subjectOf("conversation_id", conversationId), through));
}

/** A note's id follows from its words, which others may send too, so its tombstone holds only for its user. */
function erasedNotes(db: Database, ids: string[]): Erased[] {
  return ids.map((id) => {
    const user = readNote(db, id)?.user ?? null;
    return { id, user, tombstones: erasedForever([ownSubject(id, user)]) };
  });
}

/** Removes these exchanges and notes, and returns how many exchanges there were. One that has changed hands since stays. */
export function removeErased(db: Database, erased: readonly Named[]): number {
  const rows = erased.flatMap(({ id, user }) => {
    const row = readRow(db, id);
    return row?.user === user ? row : [];
  });
  for (const row of rows) removeRow(db, row);
  for (const note of erased.flatMap(({ id }) => readNote(db, id) ?? [])) {
    db.run("DELETE FROM notes WHERE id = ?", note.id);
    reindexTurnOf(db, note);
  }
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
