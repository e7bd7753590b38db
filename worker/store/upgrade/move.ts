// The move of the first release's D1 database into volumes, one small step at a time. Every write merges, so a step that
// was cut short is simply done again.
//
// The record of erasures is copied first, then the exchanges and the notes. Then each row is given to the store once more,
// and deleted from D1 only if the store, having read its own copy back, finds nothing to add. That last stage also takes
// in whatever the first release's objects write later, so it is all that a later round needs.
import type { Outcome, Store } from "../store.ts";
import {
  EXCHANGES,
  emptyDerivedTables,
  fingerprintErasures,
  NOTES,
  prepareToEmpty,
  readErasures,
  type Table,
} from "./first-release-database.ts";

/** This is stored. */
export type Move = {
  stage: "starting" | "erasures" | "exchanges" | "notes" | "emptying" | "done";
  /** The last key that this stage has dealt with. */
  after: string | number | null;
  /** The fingerprint of the erasures that have been, or are being, copied. */
  erasures: string | null;
  /** Whether all rows have been copied once. */
  is_copied: boolean;
  /** Rows copied, and rows verified and deleted. */
  copied: number;
  emptied: number;
  /** Whether rows were deleted since D1's index and totals were last emptied. */
  has_leftovers: boolean;
};

export const NEW_MOVE: Move = {
  stage: "starting",
  after: null,
  erasures: null,
  is_copied: false,
  copied: 0,
  emptied: 0,
  has_leftovers: true,
};

export async function moveStep(db: D1Database, store: Store, move: Move, limit: number): Promise<Move> {
  const next = (stage: Move["stage"]): Move => ({ ...move, stage, after: null });
  const copy = async <Item>(table: Table<Item>, put: (items: Item[]) => Promise<unknown>): Promise<Move | null> => {
    const rows = await table.read(db, move.after, limit);
    await put(rows.map(({ item }) => item));
    const last = rows.at(-1);
    return last ? { ...move, after: last.key, copied: move.copied + rows.length } : null;
  };
  const empty = async <Item>(table: Table<Item>, put: (items: Item[]) => Promise<Outcome[]>): Promise<Move | null> => {
    const rows = await table.read(db, null, limit);
    if (rows.length === 0) return null;
    const outcomes = await put(rows.map(({ item }) => item));
    const verified = rows.filter((_, index) => outcomes[index] !== "created" && outcomes[index] !== "updated");
    await table.remove(db, verified);
    return { ...move, emptied: move.emptied + verified.length, has_leftovers: true };
  };

  switch (move.stage) {
    case "starting":
      return { ...next("erasures"), erasures: await fingerprintErasures(db) };
    case "erasures": {
      const { erasures, last } = await readErasures(db, move.after, limit);
      await store.eraseAll(erasures);
      return last === null ? next(move.is_copied ? "emptying" : "exchanges") : { ...move, after: last };
    }
    case "exchanges":
      return (await copy(EXCHANGES, (writes) => store.putTurns(writes))) ?? next("notes");
    case "notes": {
      const more = await copy(NOTES, (notes) => store.putNotes(notes));
      if (!more) await prepareToEmpty(db);
      return more ?? { ...next("emptying"), is_copied: true };
    }
    case "emptying":
    case "done": {
      const more =
        (await empty(EXCHANGES, (writes) => store.putTurns(writes))) ??
        (await empty(NOTES, (notes) => store.putNotes(notes)));
      if (more) return { ...more, stage: "emptying" };
      const erasures = await fingerprintErasures(db);
      if (erasures !== move.erasures) return { ...next("erasures"), erasures };
      if (move.has_leftovers) await emptyDerivedTables(db);
      return { ...next("done"), has_leftovers: false };
    }
  }
}
