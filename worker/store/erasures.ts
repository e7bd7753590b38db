// The record of erasures, which every write, import and forward consults.
import { type Turn, userOf } from "../core/merge/turn.ts";
import { exchangeIdOf, nameDigest } from "../core/text/digest.ts";
import { rowsOf } from "./sql.ts";

/** For each erased subject, the latest start that is refused. */
export type Erasures = Record<string, number>;

/** An erased id is refused whatever its time. */
export const FOREVER = Number.MAX_SAFE_INTEGER;

export type Group = { field: "user" | "conversation_id"; value: string };

export function groupSubject({ field, value }: Group): string {
  return nameDigest(`${field}=${value}`);
}

/**
 * A delegation does not name its turn, so erasing one exchange refuses its conversation's delegations from the turn's
 * start through its end. These subjects sort by `from`.
 */
export function delegationsSubject(conversationId: string, from: number): string {
  return `${nameDigest(`delegations=${conversationId}`)}:${String(from).padStart(16, "0")}`;
}

export function subjectsOf(id: string, user: string | null, conversationId: string | null): string[] {
  return [
    id,
    ...(user === null ? [] : [groupSubject({ field: "user", value: user })]),
    ...(conversationId === null ? [] : [groupSubject({ field: "conversation_id", value: conversationId })]),
  ];
}

export function turnSubjects(turn: Turn): string[] {
  const id = exchangeIdOf(turn.agent, turn.generation_id);
  return subjectsOf(id, userOf(turn), turn.facts.conversation_id?.value ?? null);
}

/** A turn without text has not started, so only the erasure of its id covers it. */
export function isErased(erasures: Erasures, subjects: readonly string[], startedAt: number | null): boolean {
  return subjects.some((subject) => (erasures[subject] ?? -1) >= (startedAt ?? FOREVER));
}

/** `isErased` as a condition, over two SQL expressions. */
export function erasedSql(subjectsJson: string, startedAt: string): string {
  return `EXISTS (SELECT 1 FROM json_each(${subjectsJson}) AS asked CROSS JOIN erasures
    ON subject = asked.value AND through >= ${startedAt})`;
}

export async function readErasures(db: D1Database, subjects: readonly string[]): Promise<Erasures> {
  const sql = "SELECT subject, through FROM json_each(?) CROSS JOIN erasures ON subject = value";
  const rows = await rowsOf<{ subject: string; through: number }>(db, sql, JSON.stringify([...new Set(subjects)]));
  return Object.fromEntries(rows.map(({ subject, through }) => [subject, through]));
}

export function recordErasures(db: D1Database, subjects: readonly string[], through = FOREVER): D1PreparedStatement {
  const sql = `INSERT INTO erasures SELECT value, ? FROM json_each(?) WHERE true
    ON CONFLICT DO UPDATE SET through = excluded.through WHERE excluded.through > through`;
  return db.prepare(sql).bind(through, JSON.stringify(subjects));
}
