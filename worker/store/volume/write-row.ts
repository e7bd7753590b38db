// Writes or removes one exchange's row, and keeps its texts, the search index and the totals in step.
import { tableOf } from "../../../schema/agents/index.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { jsonBytes, utf8Bytes } from "../../../schema/measure.ts";
import { sumUsage } from "../../../schema/model-usage.ts";
import { responseShape } from "../../../schema/stall.ts";
import { tokensOf } from "../../core/costs/charges.ts";
import { promptDigestOf } from "../../core/loops/repeats.ts";
import { toExchange } from "../../core/merge/exchange.ts";
import { toLedger } from "../../core/merge/ledger.ts";
import { spanOf } from "../../core/merge/span.ts";
import type { Turn } from "../../core/merge/turn.ts";
import { modelsOf } from "../../core/search/document.ts";
import { FACETS } from "../../core/search/facets.ts";
import { pathsOf } from "../../core/search/paths.ts";
import { digest } from "../../core/text/digest.ts";
import { twinOf } from "../../core/twins/sketch.ts";
import { SEQS_PER_MS } from "../position.ts";
import type { Database } from "../sqlite.ts";
import { deflate } from "./compression.ts";
import { countInConversation } from "./conversations.ts";
import { chargesColumnOf, countInTotals } from "./counting.ts";
import { mayHaveDelegations } from "./delegations.ts";
import { type StoredTurn, TEXTS } from "./rows.ts";
import { reindexPrevious, removeFromIndex, writeIndex } from "./search-index.ts";
import type { Row } from "./tables.ts";

/** Writes a turn over what was stored of it. `arrivedAt` is given for what a laptop sent. */
export function writeTurn(
  db: Database,
  turn: Turn,
  stored: StoredTurn | undefined,
  arrivedAt = 0,
): Omit<Row, "ledger"> {
  const exchange = toExchange(turn);
  const earlier = stored && toExchange(stored.turn);
  const isChanged = (name: keyof Exchange): boolean => exchange[name] !== earlier?.[name];
  const old = stored?.row;
  const ledger = JSON.stringify(toLedger(turn));
  const span = spanOf(exchange);
  const { id, agent, user, model, project, repo, branch, origin, stop_status, loop_count, usage, response } = exchange;
  const textColumn = (name: (typeof TEXTS)[number]): number | null =>
    old && !isChanged(name) ? old[name] : replaceText(db, old?.[name] ?? null, exchange[name]);
  const row: Omit<Row, "ledger"> = {
    seq: old && !isChanged("started_at") ? old.seq : freeSeq(db, span.started_at),
    ...{ id, ...span, agent, user, model, project, repo, branch, origin, stop_status, loop_count },
    ...tokensOf(sumUsage(exchange.usage_by_model)),
    charges: chargesColumnOf(exchange),
    with_usage: Number(usage !== null),
    files_edited: exchange.files_edited.length,
    response_shape: old && !isChanged("response") ? old.response_shape : response && responseShape(response, digest),
    prompt_digest: tableOf(agent)?.followUps === "repeated_prompt" ? promptDigestOf(turn) : null,
    iterations: turn.reading?.iterations?.length ?? 1,
    // An exported line holds the metadata twice: to read, and to merge.
    bytes: TEXTS.reduce((sum, name) => sum + jsonBytes(exchange[name]), 2 * utf8Bytes(ledger)),
    prompt: textColumn("prompt"),
    commentary: textColumn("commentary"),
    response: textColumn("response"),
    ...twinColumnsOf(turn),
  };

  const columns = Object.entries({ ...row, ledger: deflate(ledger) });
  const changed = columns.filter(([name, value]) => value !== old?.[name as keyof Row]);
  const [names, values] = [changed.map(([name]) => name), changed.map(([, value]) => value)];
  if (old) db.run(`UPDATE exchanges SET ${names.map((name) => `${name} = ?`)} WHERE seq = ?`, ...values, old.seq);
  else db.run(`INSERT INTO exchanges (${names}) VALUES (${names.map(() => "?")})`, ...values);

  const hasNewPaths = earlier && pathsOf(earlier).join() !== pathsOf(exchange).join();
  const hasNewModels = earlier && modelsOf(earlier).join() !== modelsOf(exchange).join();
  const hasNewFacets = row.seq !== old?.seq || FACETS.some(isChanged);
  // Which delegations are searched with a turn can depend on its end.
  const hasNewDelegations = old && row.ended_at !== old.ended_at && mayHaveDelegations(db, row);
  if (hasNewFacets || hasNewDelegations || hasNewModels || hasNewPaths || TEXTS.some(isChanged)) {
    if (old) removeFromIndex(db, old.seq);
    writeIndex(db, row, exchange);
  }
  if (hasNewFacets) for (const changed of old ? [old, row] : [row]) reindexPrevious(db, changed);
  countInTotals(db, row, old);
  if (row.seq !== old?.seq || isChanged("user") || isChanged("conversation_id")) {
    countInConversation(db, row, 1, arrivedAt);
    if (old) countInConversation(db, old, -1);
  }
  return row;
}

function twinColumnsOf(turn: Turn): Pick<Row, "pairing" | "history_id" | "twin"> {
  if (!tableOf(turn.agent)?.transcriptMatch) return { pairing: null, history_id: null, twin: null };
  const twin = twinOf(turn);
  return { pairing: twin.pairing, history_id: twin.historyId, twin: JSON.stringify(twin) };
}

/** The texts go first, which in a full volume frees the room that the rest needs. */
export function removeRow(db: Database, row: Row): void {
  for (const name of TEXTS) replaceText(db, row[name], null);
  db.run("DELETE FROM exchanges WHERE seq = ?", row.seq);
  removeFromIndex(db, row.seq);
  reindexPrevious(db, row);
  countInTotals(db, undefined, row);
  countInConversation(db, row, -1);
}

function replaceText(db: Database, oldId: number | null, text: string | null): number | null {
  if (oldId !== null) db.run("DELETE FROM texts WHERE id = ?", oldId);
  if (text === null) return null;
  return db.first<{ id: number }>("INSERT INTO texts (deflated) VALUES (?) RETURNING id", deflate(text))?.id ?? null;
}

/** The next row number at this start, or in the first later millisecond that has room. */
function freeSeq(db: Database, startedAt: number): number {
  for (let first = startedAt * SEQS_PER_MS; ; first += SEQS_PER_MS) {
    const last = first + SEQS_PER_MS - 1;
    const sql = "SELECT seq FROM exchanges WHERE seq BETWEEN ? AND ? ORDER BY seq DESC LIMIT 1";
    const taken = db.first<{ seq: number }>(sql, first, last)?.seq ?? first - 1;
    if (taken < last) return taken + 1;
  }
}
