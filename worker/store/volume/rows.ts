// Reads one exchange's row, and the turn that it holds.
import { fromLedger, type Ledger } from "../../core/merge/ledger.ts";
import type { Turn } from "../../core/merge/turn.ts";
import type { Database } from "../sqlite.ts";
import { inflate } from "./compression.ts";
import type { Row } from "./tables.ts";

export type StoredTurn = { row: Row; turn: Turn };

export const TEXTS = ["prompt", "commentary", "response"] as const;

export function readRow(db: Database, id: string): Row | undefined {
  return db.first("SELECT * FROM exchanges WHERE id = ?", id);
}

export function readLedger(row: Row): Ledger {
  return JSON.parse(inflate(row.ledger));
}

export function readTurn(db: Database, id: string): StoredTurn | undefined {
  const row = readRow(db, id);
  if (!row) return undefined;
  const [prompt = null, commentary = null, response = null] = TEXTS.map((name) => {
    const text = db.first<{ deflated: ArrayBuffer }>("SELECT deflated FROM texts WHERE id = ?", row[name]);
    return text && inflate(text.deflated);
  });
  return { row, turn: fromLedger(readLedger(row), { prompt, commentary, response }) };
}
