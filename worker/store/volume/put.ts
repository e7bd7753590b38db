// Merging into a volume. The caller's transaction makes the checks of owner and erasure, the merge and the write one step.
import type { Note } from "../../../schema/api/conversation.ts";
import { type Erasures, erasedForever, isErased, noteSubjects, ownSubject, turnSubjects } from "../../core/erasures.ts";
import { missingFrom } from "../../core/import/plain-turn.ts";
import { isSameTurn, mergeNotes } from "../../core/merge/merge.ts";
import { hooksPartOf } from "../../core/merge/reading.ts";
import { idOfTurn, type Turn } from "../../core/merge/turn.ts";
import { applyVerdict, judge, placeNote, type Source } from "../../core/owners.ts";
import { arrivalSubjects, refusalTombstonesOf } from "../../core/tombstones.ts";
import { readErasures } from "../erasure-table.ts";
import type { Database } from "../sqlite.ts";
import { readNote, writeNote } from "./notes.ts";
import { cutRepeats } from "./repeats.ts";
import { readTurn } from "./rows.ts";
import { reindexTurnOf } from "./search-index.ts";
import { writeTurn } from "./write-row.ts";

export type TurnWrite = {
  turn: Turn;
  source: Source;
  /** Users and conversations that the turn has had before, whose erasure also covers it. */
  earlierSubjects?: readonly string[];
  /** For a line without merging data, which cannot say which texts it joins: it adds only what the store lacks. */
  fillsOnly?: boolean;
  /** It only adds to an exchange that is stored. */
  needsStored?: boolean;
  /** Its reading replaces a stored one that is of another turn of the transcript. */
  replacesReading?: boolean;
  /** The earliest that it can have started, if its clock is ahead or it has no time. Erasures are checked against this. */
  earliestStart?: number | undefined;
  /** It was erased under another id. */
  isErased?: boolean;
  /** It is another user's under another id. */
  isCopy?: boolean;
};

export type Outcome = "created" | "updated" | "unchanged" | "expired" | "erased" | "foreign" | "left_out";

export type Written = {
  outcome: Outcome;
  /** For a write that was refused as erased: what the directory is to record. */
  tombstones?: Erasures;
  /** A stored turn that an erasure turns out to cover, by its stored user or ids. What a write only claims deletes nothing. */
  toErase?: Turn;
};

export type Rules = {
  /** What started before this is not kept. */
  cutoff: number;
  /** Throws if the volume takes no new rows. */
  assertRoom: () => void;
};

export function putTurn(db: Database, write: TurnWrite, rules: Rules): Written & { turn: Turn } {
  const stored = readTurn(db, idOfTurn(write.turn));
  const verdict = stored ? judge(stored.turn, write.turn, write.source, write.source === "live") : "replace";
  if (verdict === "refuse" || write.isCopy) return { outcome: "foreign", turn: write.turn };
  const kept = verdict === "replace" ? undefined : stored?.turn;
  const added = kept && write.fillsOnly ? missingFrom(kept, write.turn) : write.turn;
  const isReadingReplaced = write.replacesReading && added.reading && added.reading.id !== kept?.reading?.id;
  const turn = kept ? applyVerdict(verdict, isReadingReplaced ? hooksPartOf(kept) : kept, added) : added;

  const keptSubjects = kept ? turnSubjects(kept) : [];
  const subjects = [
    ...(write.earlierSubjects ?? []),
    ...turnSubjects(write.turn),
    ...(kept ? [] : arrivalSubjects(turn)),
  ];
  const erasures = readErasures(db, [...subjects, ...keptSubjects]);
  const startedAt = kept ? turn.started_at : (write.earliestStart ?? turn.started_at);
  if (isErased(erasures, keptSubjects, startedAt)) return { outcome: "erased", turn, toErase: kept ?? turn };
  if (isErased(erasures, subjects, startedAt) || (write.isErased && !kept))
    return { outcome: "erased", turn, ...(!kept && { tombstones: refusalTombstonesOf(turn, Date.now()) }) };

  if (!kept && write.needsStored) return { outcome: "left_out", turn };
  if (turn.started_at === null || turn.started_at < rules.cutoff) return { outcome: "expired", turn };
  if (kept && isSameTurn(kept, turn)) return { outcome: "unchanged", turn };
  if (!stored) rules.assertRoom();
  const row = writeTurn(db, turn, stored, write.source === "live" || write.source === "backfill" ? Date.now() : 0);
  return { outcome: kept ? "updated" : "created", turn: cutRepeats(db, turn, row) };
}

export function putNote(db: Database, given: Note, rules: Rules): Written {
  const { added, stored } = placeNote(given, (id) => readNote(db, id));
  const [subjects, at] = [[...noteSubjects(given), ...noteSubjects(added)], Date.parse(added.at)];
  if (isErased(readErasures(db, subjects), subjects, at))
    return { outcome: "erased", ...(!stored && { tombstones: erasedForever([ownSubject(given.id, given.user)]) }) };
  if (at < rules.cutoff) return { outcome: "expired" };
  const note = stored ? mergeNotes(stored, added) : added;
  if (note.at === stored?.at && note.user === stored.user) return { outcome: "unchanged" };
  if (!stored) rules.assertRoom();
  writeNote(db, note);
  for (const changed of stored ? [stored, note] : [note]) reindexTurnOf(db, changed);
  return { outcome: stored ? "updated" : "created" };
}
