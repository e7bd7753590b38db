// Keeps the search index in step with the exchanges, and with the delegations that are searched as part of them.
import type { Note } from "../../../schema/api/conversation.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { isErased, turnSubjects } from "../../core/erasures.ts";
import { toExchange } from "../../core/merge/exchange.ts";
import { documentOf, type Searchable } from "../../core/search/document.ts";
import { readErasures } from "../erasure-table.ts";
import { SEQS_PER_MS } from "../position.ts";
import type { Database } from "../sqlite.ts";
import { findDelegations, findNeighbour, mayHaveDelegations, readDelegatedText, type TurnRow } from "./delegations.ts";
import { readTurn, type StoredTurn } from "./rows.ts";

export function searchableOf(db: Database, { row, turn }: StoredTurn): Searchable {
  return { ...toExchange(turn), delegated: readDelegatedText(db, row) };
}

export function readSearchable(db: Database, id: string): Searchable | undefined {
  const stored = readTurn(db, id);
  return stored && searchableOf(db, stored);
}

/** Numbers are bound as floats, and FTS5 takes only an integer as a row number. */
export function writeIndex(db: Database, row: TurnRow, exchange: Exchange): void {
  const document = documentOf({ ...exchange, delegated: readDelegatedText(db, row) });
  db.run("INSERT INTO search (rowid, document) VALUES (CAST(? AS INTEGER), ?)", row.seq, document);
}

export function removeFromIndex(db: Database, seq: number): void {
  db.run("DELETE FROM search WHERE rowid = CAST(? AS INTEGER)", seq);
}

/** Indexes an exchange again as the transaction ends. */
export function reindex(db: Database, id: string): void {
  db.gather(Reindexing).ids.add(id);
}

/** For a note that is written or removed: indexes again the turn that it is searched with, if it is a delegation. */
export function reindexTurnOf(db: Database, note: Note): void {
  if (note.type !== "delegation") return;
  const turn = findNeighbour(db, note, (Date.parse(note.at) + 1) * SEQS_PER_MS, "before");
  if (turn) reindex(db, turn.id);
}

/** For a row that is written or removed: the turn before it may thereby lose or gain the delegations around it. */
export function reindexPrevious(db: Database, row: TurnRow): void {
  const previous = mayHaveDelegations(db, row) && findNeighbour(db, row, row.seq, "before");
  if (!previous) return;
  const from = Math.min(previous.ended_at + 1, row.started_at);
  const to = findNeighbour(db, row, row.seq, "after")?.started_at ?? Number.MAX_SAFE_INTEGER;
  if (findDelegations(db, row, from, to).length > 0) reindex(db, previous.id);
}

class Reindexing {
  readonly ids = new Set<string>();
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  finish(): void {
    const db = this.#db;
    for (const id of this.ids) {
      const stored = readTurn(db, id);
      if (!stored) continue;
      // An erasure removes a turn just after its notes, and a full volume has no room to index it in between.
      const subjects = turnSubjects(stored.turn);
      if (isErased(readErasures(db, subjects), subjects, stored.turn.started_at)) continue;
      removeFromIndex(db, stored.row.seq);
      writeIndex(db, stored.row, toExchange(stored.turn));
    }
  }
}
