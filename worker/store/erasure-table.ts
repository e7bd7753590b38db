// The record of erasures. The directory has all of it, and each volume has the part that can concern it.
import { atTime, type Erasures, parseSubject } from "../core/erasures.ts";
import type { Database } from "./sqlite.ts";

export const ERASURES_TABLE =
  "CREATE TABLE erasures (subject TEXT PRIMARY KEY, through INTEGER NOT NULL) STRICT, WITHOUT ROWID;";

type Row = { subject: string; through: number };

/** Returns how many of them were new. */
export function recordErasures(db: Database, erasures: Erasures): number {
  const sql = `INSERT INTO erasures VALUES (?, ?)
    ON CONFLICT DO UPDATE SET through = excluded.through WHERE excluded.through > through RETURNING 1`;
  return Object.entries(erasures).filter(([subject, through]) => db.first(sql, subject, through)).length;
}

/** For a stretch, this is the latest end of the erased stretches of that conversation that begin at or before it. */
export function readErasures(db: Database, subjects: Iterable<string>): Erasures {
  const sql = `SELECT key AS subject, max(through) AS through FROM json_each(?)
    CROSS JOIN erasures ON erasures.subject BETWEEN value AND key GROUP BY key`;
  const firstOf = (subject: string): string => (parseSubject(subject).from === null ? subject : atTime(subject, 0));
  const ranges = Object.fromEntries(Array.from(subjects, (subject) => [subject, firstOf(subject)]));
  return toErasures(db.all(sql, JSON.stringify(ranges)));
}

export function readErasuresUnder(db: Database, prefix: string): Erasures {
  return toErasures(db.all("SELECT * FROM erasures WHERE subject BETWEEN ?1 AND ?1 || '~'", prefix));
}

function toErasures(rows: Row[]): Erasures {
  return Object.fromEntries(rows.map(({ subject, through }) => [subject, through]));
}

export function listErasures(db: Database, after: string, limit: number): Row[] {
  return db.all("SELECT subject, through FROM erasures WHERE subject > ? ORDER BY subject LIMIT ?", after, limit);
}
