// An erasure is a subject and a time: what concerns the subject, and started at or before that time, is removed and
// refused from then on. Subjects are digests, so that no name outlives its erasure. They are stored and exported, so their
// spelling can never change:
//
//   DIGEST             an exchange, a note, a user or a conversation, for everyone
//   DIGEST.USER        an exchange or a note, only where it is that user's
//   DIGEST.USER:TIME   a stretch of a conversation from that time: the user's delegations and subagents in it
//   DIGEST:TIME        the same for everyone, which only release 0.2.0 and earlier recorded
//   DIGEST~SKETCH      an erased turn's sketch, by which its twin is refused: see twins/erased.ts
import type { Note } from "../../schema/api/conversation.ts";
import { originOf } from "./merge/exchange.ts";
import { idOfTurn, type Turn, userOf } from "./merge/turn.ts";
import { exchangeIdOf, nameDigest } from "./text/digest.ts";

/** For each erased subject, the latest start that is refused. */
export type Erasures = Record<string, number>;

/** An erased id is refused whatever its time. */
export const FOREVER = Number.MAX_SAFE_INTEGER;

export const SUBJECT_PATTERN = /^[0-9a-f]{32}(?:(?:\.[0-9a-f]{32})?(?::\d{16})?|~[\w-]{1,2000})$/;

export function subjectOf(field: string, value: string): string {
  return nameDigest(`${field}=${value}`);
}

/** What names nobody has the subject of the empty name. */
export function userSubject(user: string | null): string {
  return subjectOf("user", user ?? "");
}

/** The same subject, for one user alone. */
export function ownSubject(digest: string, user: string | null): string {
  return `${digest}.${userSubject(user)}`;
}

/** One user's part of a conversation. No index has this subject, so it only refuses, and removes nothing. */
export function partSubject(user: string, conversationId: string): string {
  return subjectOf("part", JSON.stringify([user, conversationId]));
}

export function erasedForever(ids: readonly string[]): Erasures {
  return Object.fromEntries(ids.map((id) => [id, FOREVER]));
}

/**
 * Neither a delegation nor a subagent names its turn, so erasing a turn erases those from its start through its
 * end. The start is part of the subject, so that a conversation's stretches sort by it. Without `user` it is everyone's.
 */
export function stretchSubject(conversationId: string, from: number, user?: string | null): string {
  const digest = subjectOf("delegations", conversationId);
  return atTime(user === undefined ? digest : ownSubject(digest, user), from);
}

export function parseSubject(subject: string): { digest: string; user: string | null; from: number | null } {
  const [, user = null, from] = /^.{32}(?:\.(\w+))?(?::(\d+))?/.exec(subject) ?? [];
  return { digest: subject.slice(0, 32), user, from: from === undefined ? null : Number(from) };
}

/** The subject of the same stretch from another time. */
export function atTime(subject: string, time: number): string {
  return `${subject.split(":")[0]}:${String(time).padStart(16, "0")}`;
}

/** The exchange id that follows from the transcript's id for the turn. Null if that is the turn's own id. */
export function historyIdOf({ agent, generation_id, reading }: Turn): string | null {
  return reading && reading.id !== generation_id ? exchangeIdOf(agent, reading.id) : null;
}

export function turnSubjects(turn: Turn): string[] {
  const [id, user, conversationId] = [idOfTurn(turn), userOf(turn), turn.facts.conversation_id?.value ?? null];
  const own = [id, historyIdOf(turn)].flatMap((one) => (one === null ? [] : ownSubject(one, user)));
  const isSubagent = conversationId !== null && originOf(turn) === "subagent";
  const stretches = isSubagent ? stretchSubjects(conversationId, turn.started_at ?? 0, user) : [];
  return [id, ...own, ...stretches, ...groupSubjects(user, conversationId)];
}

export function noteSubjects(note: Note): string[] {
  const { id, user, conversation_id } = note;
  const ofTurn =
    note.type === "delegation"
      ? stretchSubjects(conversation_id, Date.parse(note.at), user)
      : [note.exchange_id, ownSubject(note.exchange_id, user)];
  return [id, ownSubject(id, user), ...ofTurn, ...groupSubjects(user, conversation_id)];
}

/** The subject by which a note is found when its turn is erased. */
export function turnSubjectOf(note: Note): string {
  return note.type === "delegation" ? stretchSubject(note.conversation_id, Date.parse(note.at)) : note.exchange_id;
}

/** `startedAt` is null for a turn without text. Only an erasure that holds `FOREVER`, as that of an id does, covers one. */
export function isErased(erasures: Erasures, subjects: readonly string[], startedAt: number | null): boolean {
  return subjects.some((subject) => (erasures[subject] ?? -1) >= (startedAt ?? FOREVER));
}

function groupSubjects(user: string | null, conversationId: string | null): string[] {
  return [
    ...(user === null ? [] : [userSubject(user)]),
    ...(conversationId === null ? [] : [subjectOf("conversation_id", conversationId)]),
    ...(user === null || conversationId === null ? [] : [partSubject(user, conversationId)]),
  ];
}

function stretchSubjects(conversationId: string, at: number, user: string | null): string[] {
  return [stretchSubject(conversationId, at), stretchSubject(conversationId, at, user)];
}
