// Loops can have thousands of turns, so their texts are cut down here, beside the data. `share` is this volume's part of
// what one request may take.
import type { Note } from "../../../schema/api/conversation.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { headItems, jsonBytes } from "../../../schema/measure.ts";
import type { Prices } from "../../core/costs/prices.ts";
import { subjectOf } from "../../core/erasures.ts";
import { type LoopNote, type LoopTurn, loopNoteOf, loopTurnOf } from "../../core/loops/parts.ts";
import { withoutRepeats } from "../../core/loops/repeats.ts";
import type { Turn } from "../../core/merge/turn.ts";
import { type Database, whereAll } from "../sqlite.ts";
import { readNote } from "./notes.ts";
import { readTurn } from "./rows.ts";

/** How much is inflated, and how much is returned. The latest turns get the room first, since they tell how a loop ended. */
const READ_BYTES = 128 * 1024 * 1024;
const ANSWER_BYTES = 3 * LIMITS.pageBytes;
/** The characters of all answers together. The last few of a long loop keep their full length. */
const ANSWERS_CHARACTERS = 500_000;
const LAST_ANSWERS = 10;

export function readLoopTurns(db: Database, ids: string[], share: number, prices: Prices): LoopTurn[] {
  const rows = ids.flatMap(
    (id) =>
      db.first<Sized & { iterations: number }>("SELECT id, bytes, iterations FROM exchanges WHERE id = ?", id) ?? [],
  );
  const fitting = headItems(rows.toReversed(), READ_BYTES * share, ({ bytes }) => bytes).reverse();
  const answers = fitting.reduce((sum, { iterations }) => sum + iterations, 0);
  let previous: Turn | undefined;
  const turns = fitting.flatMap(({ id, iterations }, index) => {
    const stored = readTurn(db, id);
    if (!stored) return [];
    // Release 0.2.0 stored a follow-up with all that it repeats.
    const mayRepeat = stored.row.prompt_digest !== null;
    const turn = (mayRepeat && previous && withoutRepeats([previous, stored.turn])[1]) || stored.turn;
    const characters = answerLength(answers / share, iterations * (fitting.length - index));
    const found = loopTurnOf(turn, previous, characters, prices);
    if (turn.origin !== "subagent") previous = turn;
    return found;
  });
  return headItems(turns.reverse(), ANSWER_BYTES * share, jsonBytes);
}

export function readLoopNotes(
  db: Database,
  conversationId: string,
  user: string | undefined,
  share: number,
): LoopNote[] {
  const where = whereAll({
    "conversation_subject = ?": subjectOf("conversation_id", conversationId),
    "user_subject = ?": user && subjectOf("user", user),
  });
  const rows = db.all<Sized & Pick<Note, "type">>(
    `SELECT id, bytes, type FROM notes INDEXED BY notes_by_conversation WHERE ${where.sql} ORDER BY at DESC LIMIT ?`,
    ...[...where.values, LIMITS.loopNotes],
  );
  const answers = rows.filter(({ type }) => type === "iteration").length;
  const notes = headItems(rows, READ_BYTES, ({ bytes }) => bytes).flatMap(({ id }, index) => {
    const note = readNote(db, id);
    return note ? loopNoteOf(note, answerLength(answers / share, index)) : [];
  });
  return headItems(notes, ANSWER_BYTES, jsonBytes).reverse();
}

type Sized = { id: string; bytes: number };

function answerLength(answers: number, placeFromEnd: number): number {
  const most = LIMITS.loopAnswerCharacters;
  return placeFromEnd <= LAST_ANSWERS ? most : Math.min(most, Math.ceil(ANSWERS_CHARACTERS / answers));
}
