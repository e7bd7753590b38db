// The D1 database in which the first release kept everything. Nothing else in the Worker reads or writes it.
import type { Note } from "../../../schema/api/conversation.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { headItemsOrOne } from "../../../schema/measure.ts";
import type { Jurisdiction } from "../../../schema/settings.ts";
import { isoTime } from "../../../schema/time.ts";
import type { Erasures } from "../../core/erasures.ts";
import { fromLedger } from "../../core/merge/ledger.ts";
import type { TurnWrite } from "../volume/put.ts";

/** D1 does not tell a Worker its jurisdiction, only its region. A database there may be bound to these. */
const JURISDICTION_OF_REGION: Record<string, Jurisdiction> = { WEUR: "eu", EEUR: "eu", WNAM: "us", ENAM: "us" };

/** A row's `version` changes whenever the first release writes to it. */
export type Versioned<Item> = { key: string | number; version: string; item: Item };

export type Table<Item> = {
  /** The rows after a key, in order, as many as one page holds. */
  read(db: D1Database, after: string | number | null, limit: number): Promise<Versioned<Item>[]>;
  /** Deletes these rows, but for any that have changed since they were read. */
  remove(db: D1Database, rows: Versioned<Item>[]): Promise<void>;
};

export const EXCHANGES = table(
  { name: "exchanges", key: "seq", version: "revision" },
  (row: { ledger: string; prompt: string | null; response: string | null }): TurnWrite => ({
    turn: fromLedger(JSON.parse(row.ledger), row),
    source: "store",
  }),
);

export const NOTES = table(
  { name: "notes", key: "id", version: "json_array(id, at, user) || ''" },
  ({ body, user, at }: { body: string; user: string | null; at: number }): Note => ({
    ...JSON.parse(body),
    user,
    at: isoTime(at),
  }),
);

/** Null if the first release never used this database. */
export async function inspect(db: D1Database): Promise<{ rows: number; likelyJurisdiction: Jurisdiction } | null> {
  if (!(await db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'exchanges'").first())) return null;
  const sql = "SELECT (SELECT count(*) FROM exchanges) + (SELECT count(*) FROM notes) AS rows";
  const { results, meta } = await db.prepare(sql).all<{ rows: number }>();
  return {
    rows: results[0]?.rows ?? 0,
    likelyJurisdiction: JURISDICTION_OF_REGION[meta.served_by_region ?? ""] ?? "none",
  };
}

/**
 * Changes when the record of erasures does. An id that is on record while its exchange is still there was only claimed by
 * an erased user's event, and that exchange must be moved like any other, so such entries are dropped first.
 */
export async function fingerprintErasures(db: D1Database): Promise<string> {
  const [, found] = await db.batch([
    db.prepare("DELETE FROM erasures WHERE EXISTS (SELECT 1 FROM exchanges WHERE id = subject)"),
    db.prepare("SELECT count(*), total(through % 1000000007) FROM erasures"),
  ]);
  return JSON.stringify(found?.results);
}

export async function readErasures(
  db: D1Database,
  after: string | number | null,
  limit: number,
): Promise<{ erasures: Erasures; last: string | null }> {
  const sql = `SELECT subject, through FROM erasures
    WHERE subject > ? AND NOT EXISTS (SELECT 1 FROM exchanges WHERE id = subject) ORDER BY subject LIMIT ?`;
  const rows = await db
    .prepare(sql)
    .bind(after ?? "", limit)
    .raw<[string, number]>();
  return { erasures: Object.fromEntries(rows), last: rows.at(-1)?.[0] ?? null };
}

/** Without the trigger that keeps the index and the totals in step, deleting a row is a fraction of the billed writes. */
export async function prepareToEmpty(db: D1Database): Promise<void> {
  await db.prepare("DROP TRIGGER IF EXISTS exchange_deleted").run();
}

/** The tables stay, and so does the record of erasures, which holds no text: the first release's objects still use both. */
export async function emptyDerivedTables(db: D1Database): Promise<void> {
  const statements = [
    "INSERT INTO search (search) VALUES ('delete-all')",
    "DELETE FROM totals",
    "DELETE FROM conversations",
  ];
  await db.batch(statements.map((sql) => db.prepare(sql)));
}

function table<Row, Item>(
  { name, key, version }: Record<"name" | "key" | "version", string>,
  itemOf: (row: Row) => Item,
): Table<Item> {
  type Keyed = Omit<Versioned<Item>, "item">;
  return {
    async read(db, after, limit): Promise<Versioned<Item>[]> {
      const from = `FROM ${name} WHERE ${key} > ?1`;
      const sizes = await db
        .prepare(`SELECT bytes ${from} ORDER BY ${key} LIMIT ?2`)
        .bind(after ?? -1, limit)
        .raw<[number]>();
      const { length } = headItemsOrOne(sizes, LIMITS.pageBytes, ([bytes]) => bytes);
      if (length === 0) return [];
      const sql = `SELECT *, ${key} AS key, ${version} AS version ${from} ORDER BY ${key} LIMIT ?2`;
      const { results } = await db
        .prepare(sql)
        .bind(after ?? -1, length)
        .all<Row & Keyed>();
      return results.map((row) => ({ key: row.key, version: row.version, item: itemOf(row) }));
    },
    async remove(db, rows): Promise<void> {
      if (rows.length === 0) return;
      const sql = `DELETE FROM ${name} WHERE ${key} BETWEEN ? AND ? AND ${version} IN (SELECT value FROM json_each(?))`;
      await db
        .prepare(sql)
        .bind(rows[0]?.key, rows.at(-1)?.key, JSON.stringify(rows.map((row) => row.version)))
        .run();
    },
  };
}
