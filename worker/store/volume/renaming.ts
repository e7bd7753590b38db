// Renames the rows that release 0.2.0 stored under an id that would confirm a guess at a masked secret.
import { mergeTurns } from "../../core/merge/merge.ts";
import { idOfTurn, type Turn } from "../../core/merge/turn.ts";
import { exchangeIdOf } from "../../core/text/digest.ts";
import { withIds } from "../../core/twins/hidden-id.ts";
import type { Alias } from "../directory.ts";
import type { Database } from "../sqlite.ts";
import { readTurn } from "./rows.ts";
import { sketchConversation } from "./twins.ts";
import { removeRow, writeTurn } from "./write-row.ts";

/** `from` and `to` are generation ids. */
export type Rename = { agent: string; from: string; to: string };

/** The rows that have any of these ids as their own or as their history's, each with the id that it is to get. */
export function findRenamed(db: Database, conversationId: string | null, renames: readonly Rename[]): Alias[] {
  if (conversationId !== null) sketchConversation(db, conversationId, renames[0]?.agent ?? "");
  const ids = db.column<string>(
    `SELECT id FROM exchanges WHERE id IN (SELECT value FROM json_each(?1))
     UNION SELECT id FROM exchanges WHERE conversation_id = ?2 AND history_id IN (SELECT value FROM json_each(?3))`,
    JSON.stringify(renames.map(({ agent, from }) => exchangeIdOf(agent, from))),
    conversationId,
    JSON.stringify(renames.map(({ from }) => from)),
  );
  return ids.flatMap((id) => {
    const turn = readTurn(db, id)?.turn;
    return turn ? { id, target: idOfTurn(renamed(turn, renames)), at: turn.started_at ?? 0 } : [];
  });
}

/** A row keeps its place in every list. */
export function renameRows(db: Database, ids: readonly string[], renames: readonly Rename[]): void {
  for (const stored of ids.flatMap((id) => readTurn(db, id) ?? [])) {
    const turn = renamed(stored.turn, renames);
    const there = idOfTurn(turn) === stored.row.id ? undefined : readTurn(db, idOfTurn(turn));
    if (there) removeRow(db, stored.row);
    writeTurn(db, there ? mergeTurns(there.turn, turn) : turn, there ?? stored);
  }
}

function renamed(turn: Turn, renames: readonly Rename[]): Turn {
  return withIds(turn, (id) => renames.find(({ from }) => from === id)?.to ?? id);
}
