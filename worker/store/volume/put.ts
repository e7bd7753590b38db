// Merging into a volume. The caller's transaction makes the erasure check, the merge and the write one step.
import type { Note } from "../../../schema/api/conversation.ts";
import { isErased, noteSubjects, turnSubjects } from "../../core/erasures.ts";
import { missingFrom } from "../../core/import/plain-turn.ts";
import { isSameTurn, mergeNotes, mergeTurns } from "../../core/merge/merge.ts";
import { isSquatter } from "../../core/merge/transcript.ts";
import { idOfTurn, isForeign, type Turn } from "../../core/merge/turn.ts";
import { readErasures } from "../erasure-table.ts";
import type { Database } from "../sqlite.ts";
import { readNote, writeNote } from "./notes.ts";
import { readTurn, writeTurn } from "./rows.ts";

export type TurnWrite = {
  turn: Turn;
  /** Users and conversations that the turn has had before, whose erasure also covers it. */
  earlierSubjects?: readonly string[];
  /** For a line without merging data, which cannot say which texts it joins: it adds only what the store lacks. */
  fillsOnly?: boolean;
  /** `refuse` leaves another user's exchange as it is. `replace` is for the object that held the turn before that user. */
  ifForeign?: "refuse" | "replace";
  /** Its row number in the first release's database, which that release's cursors refer to. */
  firstReleaseSeq?: number;
};

export type Outcome = "created" | "updated" | "unchanged" | "expired" | "erased" | "foreign";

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
  const turn = stored && !isReplaced ? mergeTurns(stored.turn, added) : added;
  const storedSubjects = stored ? turnSubjects(stored.turn) : [];
  const subjects = [...(write.earlierSubjects ?? []), ...turnSubjects(write.turn), ...storedSubjects];
  const erasures = readErasures(db, subjects);
  const covers = (some: string[]): boolean => isErased(erasures, some, turn.started_at);
  const result = (outcome: Outcome): Written & { turn: Turn } => ({ outcome, turn });

  if (covers(storedSubjects)) return { ...result("erased"), followUp: "erase_stored" };
  if (covers(subjects)) return stored ? result("erased") : { ...result("erased"), followUp: "refuse_id" };
  if (turn.started_at === null || turn.started_at < rules.cutoff) return result("expired");
  if (stored && isSameTurn(stored.turn, turn)) return result("unchanged");
  if (!stored) rules.assertRoom();
  writeTurn(db, turn, stored, write.firstReleaseSeq);
  return result(stored ? "updated" : "created");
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
