import type { ImportResult } from "../../schema/api/outcomes.ts";
import { Problem } from "../../schema/problem.ts";
import { missingFrom } from "../core/import/plain-turn.ts";
import type { ImportedLines, ImportedTurn } from "../core/import/read-lines.ts";
import { mergeTurns } from "../core/merge/merge.ts";
import type { Turn } from "../core/merge/turn.ts";
import { exchangeIdOf } from "../core/text/digest.ts";
import { isErased, readErasures, recordErasures, turnSubjects } from "./erasures.ts";
import { writeNotes } from "./notes.ts";
import { revisionOf } from "./row.ts";
import { readRevisions, readTurns, type TurnWrite, writeTurns } from "./turns.ts";

type Outcome = keyof ImportResult;
type LinesById = Map<string, ImportedTurn[]>;

/** Two rounds of 20 queries, and the notes' 6, stay within the free plan's 50. */
const ROUNDS = 2;
/** Stored exchanges that one import may hold in memory to merge with. */
const MERGING_BYTES = 24_000_000;

export async function importLines(
  db: D1Database,
  { turns, notes }: ImportedLines,
  cutoff: number,
): Promise<ImportResult> {
  const result: ImportResult = { imported: 0, unchanged: 0, erased: 0, expired: 0 };
  const left: LinesById = Map.groupBy(turns, ({ turn }) => exchangeIdOf(turn.agent, turn.generation_id));
  for (let round = 0; round < ROUNDS && left.size > 0; round++) {
    for (const [id, outcome] of await importRound(db, left, cutoff)) {
      result[outcome] += left.get(id)?.length ?? 0;
      left.delete(id);
    }
  }
  if (left.size > 0)
    throw new Problem("unavailable", "Some of these turns are still being written to. Send the lines again.", 1);

  const kept = notes.filter(({ at }) => Date.parse(at) >= cutoff);
  const outcomes = await writeNotes(db, kept);
  const names = { recorded: "imported", duplicate: "unchanged", erased: "erased" } as const;
  for (const { id } of kept) result[names[outcomes.get(id) ?? "duplicate"]]++;
  result.expired += notes.length - kept.length;
  return result;
}

/** Returns what became of each turn, but for those whose row changed meanwhile. */
async function importRound(db: D1Database, linesById: LinesById, cutoff: number): Promise<Map<string, Outcome>> {
  const outcomes = new Map<string, Outcome>();
  const existing = await readRevisions(db, [...linesById.keys()]);
  for (const { id, revision } of existing) {
    if (linesById.get(id)?.every(({ turn }) => revisionOf(turn) === revision)) outcomes.set(id, "unchanged");
  }
  const differing = existing.filter(({ id }) => !outcomes.has(id));
  if (differing.reduce((sum, { bytes }) => sum + bytes, 0) > MERGING_BYTES) {
    throw new Problem(
      "too_large",
      "These lines merge with more stored text than one request can hold. Send fewer at a time.",
    );
  }
  const stored = await readTurns(
    db,
    differing.map(({ id }) => id),
  );

  const writes = new Map<string, TurnWrite>();
  for (const [id, lines] of linesById) {
    const known = stored.get(id);
    const turn = outcomes.has(id) ? undefined : lines.reduce(addLine, known?.turn);
    if (!turn) continue;
    const subjects = [...new Set([turn, ...lines.map((line) => line.turn)].flatMap(turnSubjects))];
    writes.set(id, { turn, over: known?.row ?? null, subjects });
  }
  const erasures = await readErasures(
    db,
    [...writes.values()].flatMap(({ subjects }) => subjects),
  );
  for (const [id, { turn, over, subjects }] of writes) {
    if (isErased(erasures, subjects, turn.started_at)) outcomes.set(id, "erased");
    else if ((turn.started_at ?? 0) < cutoff) outcomes.set(id, "expired");
    else if (over?.revision === revisionOf(turn)) outcomes.set(id, "unchanged");
  }
  // A replay without its capture time would look like a new turn, so the ids themselves are erased.
  const refused = [...outcomes].flatMap(([id, outcome]) => (outcome === "erased" && !stored.has(id) ? id : []));
  if (refused.length > 0) await recordErasures(db, refused).run();
  const due = [...writes].filter(([id]) => !outcomes.has(id)).map(([, write]) => write);
  for (const id of await writeTurns(db, due)) outcomes.set(id, "imported");
  return outcomes;
}

function addLine(known: Turn | undefined, { turn, hasMergingData }: ImportedTurn): Turn {
  return known ? mergeTurns(known, hasMergingData ? turn : missingFrom(known, turn)) : turn;
}
