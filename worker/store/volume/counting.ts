// Keeps the running totals. Each sums charges by the hour, the day or the month in UTC, so that a question reads few rows,
// and each both for all names and for models alone.
//
// A turn changes several times in its first minutes, and its neighbours add to the same sums. So only the rows before a
// mark are counted, which trails the latest exchange by an hour or two. A question reads the rest from `exchanges`.
import type { Exchange } from "../../../schema/api/exchange.ts";
import { HOUR } from "../../../schema/time.ts";
import { type Charge, COUNTERS, chargesOf, NO_USAGE, PLAIN, TOKENS } from "../../core/costs/charges.ts";
import { SEQS_PER_MS } from "../position.ts";
import type { Database } from "../sqlite.ts";
import type { Row } from "./tables.ts";

/** What totals tell apart, besides time, models and their terms. */
export const NAMES = ["user", "project", "repo", "branch", "agent"] as const;

/** The largest is first. Each gives the start of the unit that holds an hour, or of a later one, in hours since 1970. */
export const UNITS = {
  month: (hour: number, later = 0): number => {
    const date = new Date(hour * HOUR);
    return Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + later) / HOUR;
  },
  day: (hour: number, later = 0): number => (Math.floor(hour / 24) + later) * 24,
  hour: (hour: number, later = 0): number => hour + later,
};

export function grainOf(unit: string, hasNames: boolean): string {
  return hasNames ? unit : `model ${unit}`;
}

/** The columns that totals are made from. */
const COUNTED = ["seq", "started_at", ...NAMES, "model", "with_usage", "charges", ...TOKENS] as const;
type Counted = Pick<Row, (typeof COUNTED)[number]>;

/** One row of `exchanges`, or the sum of several that have the same `model`, `with_usage` and `charges`. */
export type Alike = Pick<Row, "model" | "with_usage" | "charges" | (typeof TOKENS)[number]> & { exchanges?: number };
export const ALIKE = "model, with_usage, charges";
export const SUM_OF_ALIKE = `${ALIKE}, count(*) AS exchanges, ${TOKENS.map((name) => `total(${name}) AS ${name}`)}`;

/** How far the mark moves in one transaction. */
const STEP_ROWS = 1000;

const KEY = ["grain", "hour", "model", "terms", ...NAMES];
const ADD = `INSERT INTO totals (${KEY}, ${COUNTERS}) VALUES (${[...KEY, ...COUNTERS].map(() => "?")})
  ON CONFLICT DO UPDATE SET ${COUNTERS.map((name) => `${name} = ${name} + excluded.${name}`)}`;
const REMOVE_EMPTY = `DELETE FROM totals
  WHERE (${KEY}) = (${KEY.map(() => "?")}) AND ${COUNTERS.map((name) => `${name} = 0`).join(" AND ")}`;

/** The column `charges`. It is null where the other columns say it all: for plain calls of the exchange's own model. */
export function chargesColumnOf(exchange: Exchange): string | null {
  const charges = chargesOf(exchange);
  const isPlain = charges.every(({ model, terms }) => model === (exchange.model ?? "") && terms === PLAIN);
  if (isPlain && charges.length <= 1) return null;
  return JSON.stringify(charges.map((charge) => [charge.model, charge.terms, ...COUNTERS.map((name) => charge[name])]));
}

export function chargesIn(row: Alike): Charge[] {
  const { model, with_usage, charges, exchanges = 1 } = row;
  if (charges === null) {
    const terms = with_usage ? PLAIN : NO_USAGE;
    return [{ ...row, model: model ?? "", terms, exchanges, with_usage: with_usage * exchanges, agent_nanos: 0 }];
  }
  return (JSON.parse(charges) as [string, string, ...number[]][]).map(([model, terms, ...counts]) => {
    const counters = COUNTERS.map((name, index) => [name, (counts[index] ?? 0) * exchanges]);
    return { model, terms, ...Object.fromEntries(counters) };
  });
}

/** The rows before this number are in the totals. */
export function readMark(db: Database): number {
  return db.column<number>("SELECT seq FROM totals_mark")[0] ?? 0;
}

/** For every row that is written or removed. */
export function countInTotals(db: Database, row: Counted | undefined, old: Counted | undefined): void {
  if (COUNTED.every((name) => row?.[name] === old?.[name])) return;
  const tally = db.gather(Tally);
  if (old) tally.change(old, -1);
  if (row) tally.change(row, 1);
  if (row) tally.moveMark((Math.floor(row.started_at / HOUR) - 1) * HOUR * SEQS_PER_MS);
}

export function countThrough(db: Database, seq: number): void {
  db.gather(Tally).moveMark(seq + 1);
}

/** What one transaction adds to the totals, so that it writes each of their rows once. */
class Tally {
  readonly #db: Database;
  readonly #mark: number;
  readonly #sums = new Map<string, { key: unknown[]; counters: number[] }>();
  #wantedMark = 0;

  constructor(db: Database) {
    this.#db = db;
    this.#mark = readMark(db);
  }

  change(row: Counted, sign: 1 | -1): void {
    if (row.seq < this.#mark) this.#add(row, sign);
  }

  moveMark(seq: number): void {
    this.#wantedMark = Math.max(this.#wantedMark, seq);
  }

  finish(): void {
    const db = this.#db;
    if (this.#wantedMark > this.#mark) {
      const sql = `SELECT ${COUNTED} FROM exchanges WHERE seq >= ? AND seq < ? ORDER BY seq LIMIT ?`;
      const rows = db.all<Counted>(sql, this.#mark, this.#wantedMark, STEP_ROWS + 1);
      for (const row of rows.slice(0, STEP_ROWS)) this.#add(row, 1);
      db.run("UPDATE totals_mark SET seq = ?", rows[STEP_ROWS]?.seq ?? this.#wantedMark);
    }
    for (const { key, counters } of this.#sums.values()) {
      if (counters.some((count) => count !== 0)) db.run(ADD, ...key, ...counters);
      if (counters.some((count) => count < 0)) db.run(REMOVE_EMPTY, ...key);
    }
  }

  #add(row: Counted, sign: 1 | -1): void {
    const hour = Math.floor(row.started_at / HOUR);
    for (const charge of chargesIn(row)) {
      for (const [unit, startOf] of Object.entries(UNITS)) {
        for (const hasNames of [true, false]) {
          const names = NAMES.map((name) => (hasNames && row[name]) || "");
          const key = [grainOf(unit, hasNames), startOf(hour), charge.model, charge.terms, ...names];
          const id = JSON.stringify(key);
          const known = this.#sums.get(id)?.counters;
          const counters = COUNTERS.map((name, index) => (known?.[index] ?? 0) + sign * charge[name]);
          this.#sums.set(id, { key, counters });
        }
      }
    }
  }
}
