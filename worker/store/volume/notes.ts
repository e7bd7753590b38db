import type { Note } from "../../../schema/api/conversation.ts";
import { utf8Bytes } from "../../../schema/measure.ts";
import { subjectOf, turnSubjectOf } from "../../core/erasures.ts";
import type { TimeRange } from "../position.ts";
import { type Database, whereAll } from "../sqlite.ts";
import { deflate, inflate } from "./compression.ts";

export type NoteFilters = Partial<Record<"conversation_id" | "user" | "agent", string | undefined>> &
  TimeRange & { except?: Note["type"] };

/** A note's place in the order of time. */
export type NotePosition = { at: number; id: string };
export type NoteKey = NotePosition & { bytes: number };

export function readNote(db: Database, id: string): Note | undefined {
  const row = db.first<{ deflated: ArrayBuffer }>("SELECT deflated FROM notes WHERE id = ?", id);
  return row && JSON.parse(inflate(row.deflated));
}

export function writeNote(db: Database, note: Note): void {
  const json = JSON.stringify(note);
  db.run(
    "INSERT OR REPLACE INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ...[note.id, Date.parse(note.at), note.type, note.agent, subjectOf("conversation_id", note.conversation_id)],
    ...[note.user && subjectOf("user", note.user), turnSubjectOf(note), utf8Bytes(json), deflate(json)],
  );
}

export function findNoteKeys(db: Database, filters: NoteFilters, after: NotePosition, limit: number): NoteKey[] {
  const { conversation_id, user, agent, except, since = 0, until } = filters;
  const where = whereAll({
    "conversation_subject = ?": conversation_id && subjectOf("conversation_id", conversation_id),
    "user_subject = ?": user && subjectOf("user", user),
    "agent = ?": agent,
    "type <> ?": except,
    "at >= ?": Math.max(since, after.at),
    "at <= ?": until,
  });
  const index = conversation_id ? "notes_by_conversation" : user ? "notes_by_user" : "notes_by_time";
  return db.all(
    `SELECT id, at, bytes FROM notes INDEXED BY ${index} WHERE ${where.sql} AND (at, id) > (?, ?) ORDER BY at, id LIMIT ?`,
    ...[...where.values, after.at, after.id, limit],
  );
}
