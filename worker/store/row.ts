import type { Exchange } from "../../schema/api/exchange.ts";
import { USAGE_COUNTERS } from "../../schema/event.ts";
import { responseShape } from "../../schema/stall.ts";
import { toExchange } from "../core/merge/exchange.ts";
import { fromLedger, toLedger } from "../core/merge/ledger.ts";
import type { Turn } from "../core/merge/turn.ts";
import { FACETS } from "../core/search/document.ts";
import { digest } from "../core/text/digest.ts";
import { jsonBytes, utf8Bytes } from "../core/text/measure.ts";

/** Row numbers for each millisecond. More exchanges than that spill into the next. */
export const SEQS_PER_MS = 1024;

/** How far spilling can have moved a row: a million exchanges that start at once. */
export const SPILL_MS = 1000;

export type TurnColumns = { ledger: string; prompt: string | null; response: string | null };

/** What a writer must know of the row that it changes. */
export type RowState = {
  /** A digest of the ledger, which pins the texts too. Equal turns have equal revisions. */
  revision: string;
  /** Changes when the search index or the totals must. */
  indexKey: string;
};

export function startOfSeq(seq: number): number {
  return Math.floor(seq / SEQS_PER_MS);
}

export function turnOfRow({ ledger, prompt, response }: TurnColumns): Turn {
  return fromLedger(JSON.parse(ledger), prompt, response);
}

/** A turn is never changed in place, and its object asks for this several times an event. */
const revisions = new WeakMap<Turn, string>();

export function revisionOf(turn: Turn): string {
  const revision = revisions.get(turn) ?? digest(JSON.stringify(toLedger(turn)));
  revisions.set(turn, revision);
  return revision;
}

export function indexKeyOf(turn: Turn, exchange: Exchange = toExchange(turn)): string {
  const texts = [turn.prompts, turn.responses].map((half) =>
    half.map((text) => [text.digest, text.bytes, text.text.length]),
  );
  return digest(JSON.stringify([texts, turn.started_at, exchange.usage, FACETS.map((name) => exchange[name])]));
}

/** Where and when a turn ran, as its row has it. */
export type TurnSpan = { conversation_id: string | null; status: string; started_at: number; ended_at: number };

export function spanOf({ conversation_id, status, started_at, prompted_at, responded_at }: Exchange): TurnSpan {
  const times = [started_at, prompted_at, responded_at].map((time) => Date.parse(time ?? started_at));
  return { conversation_id, status, started_at: Date.parse(started_at), ended_at: Math.max(...times) };
}

export type Columns = Record<string, string | number | null>;

// The short columns are derived from the ledger, so that SQL can group and order by them.

/** Those that a stop or an edit can change. No index or trigger watches them. */
export function activityColumns(exchange: Exchange, ledger: string): Columns {
  const { stop_status, loop_count, prompt, response } = exchange;
  return {
    ended_at: spanOf(exchange).ended_at,
    stop_status,
    loop_count,
    files_edited: exchange.files_edited.length,
    // An exported line holds the metadata twice: to read, and to merge.
    bytes: jsonBytes(prompt) + jsonBytes(response) + 2 * utf8Bytes(ledger),
  };
}

/** Those that change only when `indexKey` does. */
export function indexedColumns(exchange: Exchange): Columns {
  const { status, agent, conversation_id, user, model, project, response } = exchange;
  return {
    started_at: Date.parse(exchange.started_at),
    ...{ status, agent, conversation_id, user, model, project },
    ...Object.fromEntries(USAGE_COUNTERS.map((name) => [name, exchange.usage?.[name] ?? 0])),
    response_shape: response === null ? null : digest(responseShape(response)),
  };
}
