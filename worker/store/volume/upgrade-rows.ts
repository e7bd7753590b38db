// Brings the rows of release 0.2.0 up to date, a step at a time. It replaces digests that were taken before masking, fills in
// the branch, counts each row in the totals, and indexes again those that are now indexed differently.
import { toExchange } from "../../core/merge/exchange.ts";
import { withMaskedDigests } from "../../core/merge/masked-digests.ts";
import { isPlaceholder } from "../../core/merge/placeholder.ts";
import type { Turn } from "../../core/merge/turn.ts";
import { pathsOf } from "../../core/search/paths.ts";
import { exposedIds } from "../../core/twins/hidden-id.ts";
import type { Database } from "../sqlite.ts";
import { countInTotals, countThrough } from "./counting.ts";
import { readDelegatedText } from "./delegations.ts";
import { readLedger, readTurn } from "./rows.ts";
import { reindex } from "./search-index.ts";
import type { Row } from "./tables.ts";
import { writeTurn } from "./write-row.ts";

const STEP_ROWS = 500;

/** Returns the turns whose ids must still be hidden, and the row number to go on from, or null at the end. */
export function upgradeRows(db: Database, after: number): { exposed: Turn[]; next: number | null } {
  const rows = db.all<Row>("SELECT * FROM exchanges WHERE seq > ? ORDER BY seq LIMIT ?", after, STEP_ROWS);
  const exposed = rows.flatMap((row) => {
    const ledger = readLedger(row);
    const empty = (entries: typeof ledger.prompts): Turn["prompts"] => entries.map((entry) => ({ ...entry, text: "" }));
    const textless = {
      ...ledger,
      prompts: empty(ledger.prompts),
      responses: empty(ledger.responses),
      commentary: empty(ledger.commentary ?? []),
    };
    const stored = withMaskedDigests(textless) === textless ? undefined : readTurn(db, row.id);
    const branch = ledger.checkout?.value.branch ?? null;
    if (stored) writeTurn(db, stored.turn, stored);
    else if (branch !== row.branch) {
      db.run("UPDATE exchanges SET branch = ? WHERE seq = ?", branch, row.seq);
      countInTotals(db, { ...row, branch }, row);
    }
    const hasCapitals = [row.project ?? "", ...pathsOf(toExchange(textless))].some(
      (name) => name !== name.toLowerCase(),
    );
    if (hasCapitals || isPlaceholder(textless) || readDelegatedText(db, row) !== null) reindex(db, row.id);
    countThrough(db, row.seq);
    return exposedIds(textless).length > 0 ? { ...textless, details: [] } : [];
  });
  return { exposed, next: rows.length < STEP_ROWS ? null : (rows.at(-1)?.seq ?? null) };
}
