// Rewrites what release 0.2.0 stored, where an id or a digest would confirm a guess at a masked secret. It also
// gives those rows their branch, counts them in the totals, and indexes them again where that has changed.
import { toExchange } from "../../core/merge/exchange.ts";
import { withMaskedDigests } from "../../core/merge/masked-digests.ts";
import { mergeTurns } from "../../core/merge/merge.ts";
import { isPlaceholder } from "../../core/merge/placeholder.ts";
import { idOfTurn, type Turn } from "../../core/merge/turn.ts";
import { pathsOf } from "../../core/search/paths.ts";
import { exchangeIdOf } from "../../core/text/digest.ts";
import { exposedIds, withIds } from "../../core/twins/hidden-id.ts";
import type { Alias } from "../directory.ts";
import type { Database } from "../sqlite.ts";
import { countInTotals, countThrough } from "./counting.ts";
import { readDelegatedText } from "./delegations.ts";
import { readLedger, readTurn } from "./rows.ts";
import { reindex } from "./search-index.ts";
import type { Row } from "./tables.ts";
import { sketchConversation } from "./twins.ts";
import { removeRow, writeTurn } from "./write-row.ts";

const STEP_ROWS = 500;

/** Of a generation's id. */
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

/** Mends one step's rows. Gives those of them whose ids are exposed, and where to go on, if anywhere. */
export function mendRows(db: Database, after: number): { exposed: Turn[]; next: number | null } {
  const rows = db.all<Row>("SELECT * FROM exchanges WHERE seq > ? ORDER BY seq LIMIT ?", after, STEP_ROWS);
  const exposed = rows.flatMap((row) => {
    const ledger = readLedger(row);
    const empty = (entries: typeof ledger.prompts): Turn["prompts"] => entries.map((entry) => ({ ...entry, text: "" }));
    const outline = {
      ...ledger,
      prompts: empty(ledger.prompts),
      responses: empty(ledger.responses),
      commentary: empty(ledger.commentary ?? []),
    };
    const stored = withMaskedDigests(outline) === outline ? undefined : readTurn(db, row.id);
    const branch = ledger.checkout?.value.branch ?? null;
    if (stored) writeTurn(db, stored.turn, stored);
    else if (branch !== row.branch) {
      db.run("UPDATE exchanges SET branch = ? WHERE seq = ?", branch, row.seq);
      countInTotals(db, { ...row, branch }, row);
    }
    const hasCapitals = [row.project ?? "", ...pathsOf(toExchange(outline))].some(
      (name) => name !== name.toLowerCase(),
    );
    if (hasCapitals || isPlaceholder(outline) || readDelegatedText(db, row) !== null) reindex(db, row.id);
    countThrough(db, row.seq);
    return exposedIds(outline).length > 0 ? { ...outline, details: [] } : [];
  });
  return { exposed, next: rows.length < STEP_ROWS ? null : (rows.at(-1)?.seq ?? null) };
}

function renamed(turn: Turn, renames: readonly Rename[]): Turn {
  return withIds(turn, (id) => renames.find(({ from }) => from === id)?.to ?? id);
}
