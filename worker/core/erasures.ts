// An erasure is a subject and a time: what concerns the subject, and started at or before that time, is removed and
// refused from then on. A subject is the id of an exchange or a note, or the digest of a user or a conversation, so that
// no name outlives its erasure. Subjects are stored and exported, so their spelling can never change.
import type { Note } from "../../schema/api/conversation.ts";
import { idOfTurn, type Turn, userOf } from "./merge/turn.ts";
import { exchangeIdOf, nameDigest } from "./text/digest.ts";

/** For each erased subject, the latest start that is refused. */
export type Erasures = Record<string, number>;

/** An erased id is refused whatever its time. */
export const FOREVER = Number.MAX_SAFE_INTEGER;

export function subjectOf(field: string, value: string): string {
  return nameDigest(`${field}=${value}`);
}

/** One user's part of a conversation. No index has this subject, so it only refuses, and removes nothing. */
export function partSubject(user: string, conversationId: string): string {
  return subjectOf("part", JSON.stringify([user, conversationId]));
}

export function erasedForever(ids: readonly string[]): Erasures {
  return Object.fromEntries(ids.map((id) => [id, FOREVER]));
}

/**
 * A delegation does not name its turn, so erasing one exchange erases its conversation's delegations from the turn's
 * start through its end. The start is part of the subject, so that a conversation's subjects sort by it.
 */
export function delegationsSubject(conversationId: string, from: number): string {
  return atTime(subjectOf("delegations", conversationId), from);
}

export function isDelegationsSubject(subject: string): boolean {
  return subject.includes(":");
}

/** The subject of the same conversation's delegations from another time. */
export function atTime(subject: string, time: number): string {
  return `${subject.slice(0, 32)}:${String(time).padStart(16, "0")}`;
}

export function turnSubjects(turn: Turn): string[] {
  const historyId =
    turn.reading && turn.reading.id !== turn.generation_id ? [exchangeIdOf(turn.agent, turn.reading.id)] : [];
  return [idOfTurn(turn), ...historyId, ...groupSubjects(userOf(turn), turn.facts.conversation_id?.value ?? null)];
}

export function noteSubjects(note: Note): string[] {
  return [note.id, turnSubjectOf(note), ...groupSubjects(note.user, note.conversation_id)];
}

/** The subject by which a note is erased together with its turn. */
export function turnSubjectOf(note: Note): string {
  return note.type === "delegation" ? delegationsSubject(note.conversation_id, Date.parse(note.at)) : note.exchange_id;
}

/** A turn without text has not started, so only the erasure of its id covers it. */
export function isErased(erasures: Erasures, subjects: readonly string[], startedAt: number | null): boolean {
  return subjects.some((subject) => (erasures[subject] ?? -1) >= (startedAt ?? FOREVER));
}

function groupSubjects(user: string | null, conversationId: string | null): string[] {
  return [
    ...(user === null ? [] : [subjectOf("user", user)]),
    ...(conversationId === null ? [] : [subjectOf("conversation_id", conversationId)]),
    ...(user === null || conversationId === null ? [] : [partSubject(user, conversationId)]),
  ];
}
