// Merging into a volume. The caller's transaction makes the erasure check, the merge and the write one step.
import type { Note } from "../../../schema/api/conversation.ts";
import { isErased, noteSubjects, turnSubjects } from "../../core/erasures.ts";
import { missingFrom } from "../../core/import/plain-turn.ts";
import { isSameTurn, mergeNotes, mergeTurns } from "../../core/merge/merge.ts";
import { hooksPartOf } from "../../core/merge/reading.ts";
import { idOfTurn, isForeign, isSquatter, type Turn } from "../../core/merge/turn.ts";
import { readErasures } from "../erasure-table.ts";
import type { Database } from "../sqlite.ts";
import { readNote, writeNote } from "./notes.ts";
import { cutRepeats } from "./repeats.ts";
import { readTurn, writeTurn } from "./rows.ts";

export type TurnWrite = {
  turn: Turn;
  /** Users and conversations that the turn has had before, whose erasure also covers it. */
  earlierSubjects?: readonly string[];
  /** For a line without merging data, which cannot say which texts it joins: it adds only what the store lacks. */
  fillsOnly?: boolean;
  /** `refuse` leaves another user's exchange as it is. `replace` is for the object that held the turn before that user. */
  ifForeign?: "refuse" | "replace";
  /** It only adds to an exchange that is stored. */
  needsStored?: boolean;
  /** Its reading takes the place of one that is of another turn of the transcript. */
  evicts?: boolean;
  /** How far the laptop's clock is ahead now. It may have been so then too, which must not carry a turn past an erasure. */
  clockLeadMs?: number;
};

export type Outcome = "created" | "updated" | "unchanged" | "expired" | "erased" | "foreign" | "left_out";

export type Written = {
  outcome: Outcome;
  /**
   * What must follow a refusal as erased. The id is refused for good, since a replay without its capture time would look
   * new. What is already stored goes only if it names the erased itself: an event's claim alone must not delete it.
   */
  followUp?: "refuse_id" | "erase_stored";
};

export type Rules = {
  /** What started before this is not kept. */
  cutoff: number;
  /** Throws if the volume takes no new rows. */
  assertRoom: () => void;
};

export function putTurn(db: Database, write: TurnWrite, rules: Rules): Written & { turn: Turn } {
  const stored = readTurn(db, idOfTurn(write.turn));
  const added = stored && write.fillsOnly ? missingFrom(stored.turn, write.turn) : write.turn;
  if (stored && write.ifForeign === "refuse" && isForeign(stored.turn, added))
    return { outcome: "foreign", turn: stored.turn };
  const isReplaced = stored && write.ifForeign === "replace" && isSquatter(stored.turn, added);
  const isEvicted = write.evicts && added.reading && added.reading.id !== stored?.turn.reading?.id;
  const turn = stored && !isReplaced ? mergeTurns(isEvicted ? hooksPartOf(stored.turn) : stored.turn, added) : added;
  const storedSubjects = stored ? turnSubjects(stored.turn) : [];
  const subjects = [...(write.earlierSubjects ?? []), ...turnSubjects(write.turn), ...storedSubjects];
  const erasures = readErasures(db, subjects);
  const startedAt = turn.started_at && turn.started_at - (stored ? 0 : (write.clockLeadMs ?? 0));
  const covers = (some: string[]): boolean => isErased(erasures, some, startedAt);
  const result = (outcome: Outcome): Written & { turn: Turn } => ({ outcome, turn });

  if (covers(storedSubjects)) return { ...result("erased"), followUp: "erase_stored" };
  if (covers(subjects)) return stored ? result("erased") : { ...result("erased"), followUp: "refuse_id" };
  if (!stored && write.needsStored) return result("left_out");
  if (turn.started_at === null || turn.started_at < rules.cutoff) return result("expired");
  if (stored && isSameTurn(stored.turn, turn)) return result("unchanged");
  if (!stored) rules.assertRoom();
  return { outcome: stored ? "updated" : "created", turn: cutRepeats(db, turn, writeTurn(db, turn, stored)) };
}

export function putNote(db: Database, added: Note, rules: Rules): Written {
  const [subjects, at] = [noteSubjects(added), Date.parse(added.at)];
  const stored = readNote(db, added.id);
  if (isErased(readErasures(db, subjects), subjects, at))
    return stored ? { outcome: "erased" } : { outcome: "erased", followUp: "refuse_id" };
  if (at < rules.cutoff) return { outcome: "expired" };
  const note = stored ? mergeNotes(stored, added) : added;
  if (note.at === stored?.at && note.user === stored.user) return { outcome: "unchanged" };
  if (!stored) rules.assertRoom();
  writeNote(db, note);
  return { outcome: stored ? "updated" : "created" };
}
