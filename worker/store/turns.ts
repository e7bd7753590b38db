// Reading and writing whole turns. Every write checks the row's revision and the record of erasures in its own statement.
import type { Exchange } from "../../schema/api/exchange.ts";
import { toExchange } from "../core/merge/exchange.ts";
import { toLedger } from "../core/merge/ledger.ts";
import type { Turn } from "../core/merge/turn.ts";
import { facetTerms, indexedTexts } from "../core/search/document.ts";
import { type Erasures, erasedSql } from "./erasures.ts";
import {
  activityColumns,
  indexedColumns,
  indexKeyOf,
  type RowState,
  revisionOf,
  SEQS_PER_MS,
  type TurnColumns,
  turnOfRow,
} from "./row.ts";
import { forRows, rowsOf } from "./sql.ts";

export type StoredTurn = { turn: Turn; row: RowState };

export type TurnWrite = {
  turn: Turn;
  /** The row that `turn` was merged with, or null if there was none. */
  over: RowState | null;
  /** Whose erasure would forbid this write. */
  subjects: readonly string[];
};

type Prepared = {
  exchange: Exchange;
  columns: string[];
  head: string;
  ledger: string;
  row: RowState;
  isNew: boolean;
  /** It has only the columns that a stop or an edit can change. */
  isLight: boolean;
};
type RevisionColumns = TurnColumns & { revision: string };

/** Rows of one statement pick their numbers before any is inserted, so each adds its place among them. */
const ROWS_PER_STATEMENT = 25;

/** The next free row number at `started_at`, or in the first later millisecond that has room. */
const NEXT_SEQ = `(
  WITH RECURSIVE slot(base) AS (
    SELECT (head ->> 'started_at') * ${SEQS_PER_MS}
    UNION ALL
    SELECT base + ${SEQS_PER_MS} FROM slot WHERE EXISTS (
      SELECT 1 FROM exchanges WHERE seq BETWEEN base + ${SEQS_PER_MS - ROWS_PER_STATEMENT} AND base + ${SEQS_PER_MS - 1}))
  SELECT coalesce((SELECT max(seq) + 1 FROM exchanges WHERE seq BETWEEN base AND base + ${SEQS_PER_MS - 1}), base)
  FROM slot ORDER BY base DESC LIMIT 1) + (head ->> 'place')`;

const IS_ERASED = erasedSql("head -> 'subjects'", "head ->> 'started_at'");

/** One turn and what has been erased of its subjects, in one query: every turn's first event waits for this. */
export async function lookUpTurn(
  db: D1Database,
  id: string,
  subjects: readonly string[],
): Promise<{ stored: StoredTurn | null; erasures: Erasures }> {
  const [found] = await rowsOf<{ erasures: string } & (RevisionColumns | { revision: null })>(
    db,
    `SELECT erasures, revision, ledger, prompt, response
     FROM (SELECT json_group_object(subject, through) AS erasures FROM json_each(?) CROSS JOIN erasures ON subject = value)
     LEFT JOIN exchanges ON id = ?`,
    JSON.stringify(subjects),
    id,
  );
  return { stored: found?.revision ? storedTurnOf(found) : null, erasures: JSON.parse(found?.erasures ?? "{}") };
}

export function readRevisions(
  db: D1Database,
  ids: string[],
): Promise<{ id: string; revision: string; bytes: number }[]> {
  const sql = "SELECT id, revision, bytes FROM exchanges WHERE id IN (SELECT value FROM json_each(?))";
  return rowsOf(db, sql, JSON.stringify(ids));
}

export async function readTurns(db: D1Database, ids: string[]): Promise<Map<string, StoredTurn>> {
  const sql =
    "SELECT id, revision, ledger, prompt, response FROM exchanges WHERE id IN (SELECT value FROM json_each(?))";
  const rows = ids.length === 0 ? [] : await rowsOf<RevisionColumns & { id: string }>(db, sql, JSON.stringify(ids));
  return new Map(rows.map((row) => [row.id, storedTurnOf(row)]));
}

/** Returns the row as it now is, or null if it had changed since it was read, or is erased. */
export async function writeTurn(db: D1Database, write: TurnWrite): Promise<RowState | null> {
  const prepared = prepare(write, 0, true);
  const written = prepared.isLight ? await updateMetadata(db, prepared) : await upsert(db, [prepared]);
  return written.size > 0 ? prepared.row : null;
}

/** One transaction. Returns the ids that were written. */
export async function writeTurns(db: D1Database, writes: readonly TurnWrite[]): Promise<Set<string>> {
  return writes.length === 0
    ? new Set()
    : upsert(
        db,
        writes.map((write, index) => prepare(write, index, false)),
      );
}

function storedTurnOf(columns: RevisionColumns): StoredTurn {
  const turn = turnOfRow(columns);
  return { turn, row: { revision: columns.revision, indexKey: indexKeyOf(turn) } };
}

function prepare({ turn, over, subjects }: TurnWrite, index: number, mayBeLight: boolean): Prepared {
  const exchange = toExchange(turn);
  const ledger = JSON.stringify(toLedger(turn));
  const row = { revision: revisionOf(turn), indexKey: indexKeyOf(turn, exchange) };
  const isLight = mayBeLight && row.indexKey === over?.indexKey;
  const derived = {
    revision: row.revision,
    ...activityColumns(exchange, ledger),
    ...(!isLight && indexedColumns(exchange)),
  };
  const conditions = { expected: over?.revision, subjects, place: index % ROWS_PER_STATEMENT };
  // The short values travel as one parameter, so that a statement has room for many rows.
  const head = JSON.stringify({ id: exchange.id, ...derived, ...conditions });
  return { exchange, columns: Object.keys(derived), head, ledger, row, isNew: over === null, isLight };
}

async function upsert(db: D1Database, writes: readonly Prepared[]): Promise<Set<string>> {
  const derived = writes[0]?.columns ?? [];
  const columns = [...derived, "ledger", "prompt", "response"];
  // Left out where it cannot apply, since compiling its triggers costs more than running the insert.
  const updates = ["seq", ...columns].map((name) => `${name} = excluded.${name}`);
  const rows = forRows(
    db,
    writes.map(({ head, ledger, exchange }) => [head, ledger, exchange.prompt, exchange.response]),
    (values) => `
      WITH incoming(head, ledger, prompt, response) AS (${values})
      INSERT INTO exchanges (seq, id, ${columns.join(", ")})
      SELECT
        coalesce((SELECT seq FROM exchanges WHERE id = head ->> 'id' AND started_at = head ->> 'started_at'), ${NEXT_SEQ}),
        head ->> 'id', ${derived.map((name) => `head ->> '${name}'`).join(", ")}, ledger, prompt, response
      FROM incoming
      WHERE (SELECT revision FROM exchanges WHERE id = head ->> 'id') IS head ->> 'expected' AND NOT ${IS_ERASED}
      ${writes.every(({ isNew }) => isNew) ? "" : `ON CONFLICT (id) DO UPDATE SET ${updates.join(", ")}`}
      RETURNING id`,
  );
  const index = forRows(
    db,
    writes.map(({ exchange, row }) => [
      JSON.stringify([exchange.id, row.revision, facetTerms(exchange).join(" ")]),
      ...indexedTexts(exchange),
    ]),
    (values) => `
      WITH incoming(head, prompt, response, parts) AS (${values})
      INSERT OR REPLACE INTO search (rowid, prompt, response, identifier_parts, facets)
      SELECT seq, incoming.prompt, incoming.response, parts, head ->> 2
      FROM incoming CROSS JOIN exchanges ON id = head ->> 0 AND revision = head ->> 1`,
  );
  const results = await db.batch<{ id: string }>([...rows, ...index]);
  return new Set(results.flatMap((result) => result.results.map(({ id }) => id)));
}

/** The texts are neither sent nor indexed again, and no trigger runs. */
async function updateMetadata(db: D1Database, { columns, head, ledger }: Prepared): Promise<Set<string>> {
  const rows = await rowsOf<{ id: string }>(
    db,
    `UPDATE exchanges SET ${columns.map((name) => `${name} = ?1 ->> '${name}'`).join(", ")}, ledger = ?2
     WHERE id = ?1 ->> 'id' AND revision = ?1 ->> 'expected' AND NOT ${erasedSql("?1 -> 'subjects'", "started_at")}
     RETURNING id`,
    head,
    ledger,
  );
  return new Set(rows.map(({ id }) => id));
}
