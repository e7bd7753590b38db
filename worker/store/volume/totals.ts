// Totals are kept by the hour, so that a day can begin in any zone, and at three grains, so that a question reads few rows.
// Every grain tells models apart, since cost is worked out as it is asked for.
import type { Grouping, Sums } from "../../../schema/api/totals.ts";
import { HOUR } from "../../../schema/time.ts";
import type { Prices } from "../../core/prices.ts";
import { addSums, COUNTERS, type Counters, priceCounters } from "../../core/sums.ts";
import { periodAt } from "../../core/text/zone.ts";
import { SEQS_PER_MS, seqRange, type TimeRange } from "../position.ts";
import { type Database, whereAll } from "../sqlite.ts";
import type { Row } from "./tables.ts";

export const DIMENSIONS = ["user", "model", "project", "repo", "agent"] as const;
type Dimension = (typeof DIMENSIONS)[number];

/** What each grain tells apart. A question uses the first that has all it needs. */
const GRAINS: Record<string, readonly (Dimension | "hour")[]> = {
  all: DIMENSIONS,
  hour: ["hour", "model"],
  cell: ["hour", ...DIMENSIONS],
};

export type TotalsFilters = Partial<Record<Dimension, string | undefined>> & TimeRange;

/** Up to two groupings, and the zone in which days and months are read. */
export type TotalsQuestion = { groupings: Grouping[]; zone: string; filters: TotalsFilters };

/** `keys` has one for each grouping. An unknown name is empty. */
export type Group = { keys: string[]; sums: Sums };
export type VolumeTotals = { groups: Group[]; unpricedModels: string[] };

type CountersRow = Counters & Record<Dimension, string>;

/** The counters of a set of rows of `exchanges`. */
export const SUM_OF_EXCHANGES = COUNTERS.map(
  (name) => `${name === "exchanges" ? "count(*)" : `total(${name})`} AS ${name}`,
).join();

const ADD = `INSERT INTO totals (grain, hour, ${DIMENSIONS}, ${COUNTERS}) VALUES (?, ?, ${[...DIMENSIONS, ...COUNTERS].map(() => "?")})
  ON CONFLICT DO UPDATE SET ${COUNTERS.map((name) => `${name} = ${name} + excluded.${name}`)}`;
const REMOVE_EMPTY = `DELETE FROM totals
  WHERE (grain, hour, ${DIMENSIONS}) = (?, ?, ${DIMENSIONS.map(() => "?")}) AND exchanges = 0`;

export function countInTotals(db: Database, row: Omit<Row, "ledger">, sign: 1 | -1): void {
  const counters = COUNTERS.map((name) => (name === "exchanges" ? sign : sign * row[name]));
  for (const [grain, parts] of Object.entries(GRAINS)) {
    const hour = parts.includes("hour") ? Math.floor(row.started_at / HOUR) : 0;
    const key = [grain, hour, ...DIMENSIONS.map((name) => (parts.includes(name) ? (row[name] ?? "") : ""))];
    db.run(ADD, ...key, ...counters);
    if (sign < 0) db.run(REMOVE_EMPTY, ...key);
  }
}

export function readTotals(db: Database, { groupings, zone, filters }: TotalsQuestion, prices: Prices): VolumeTotals {
  const names = DIMENSIONS.filter((name) => name === "model" || groupings.includes(name));
  const unit = (["day", "month"] as const).find((name) => groupings.includes(name));
  const groups: Group[] = [];
  const unpricedModels = new Set<string>();
  const addRange = (range: TimeRange, period: string): void => {
    const keyOf = (row: CountersRow, name: Grouping): string =>
      name === "day" ? period : name === "month" ? period.slice(0, 7) : row[name];
    const priced = readCounters(db, names, { ...filters, ...range }).map((row) => {
      const sums = priceCounters(row, prices);
      if (sums.unpriced > 0) unpricedModels.add(row.model);
      return { keys: groupings.map((name) => keyOf(row, name)), sums };
    });
    for (const group of mergeGroups(priced)) groups.push(group);
  };

  const { since = 0, until = Number.MAX_SAFE_INTEGER } = filters;
  if (!unit) addRange({}, "");
  for (let time = unit ? firstStartFrom(db, since) : null; unit && time !== null && time <= until; ) {
    const { key, start, end } = periodAt(time, unit, zone);
    // Where clocks are put back across midnight, a day can begin twice.
    const [from, to] = end > time ? [Math.max(since, start), end] : [time, time + HOUR];
    addRange({ since: from, until: Math.min(until, to - 1) }, key);
    time = firstStartFrom(db, to);
  }
  return { groups, unpricedModels: [...unpricedModels] };
}

/** Adds up the groups that have the same keys. */
export function mergeGroups(groups: readonly Group[]): Group[] {
  return [...Map.groupBy(groups, ({ keys }) => JSON.stringify(keys)).values()].map((same) => ({
    keys: same[0]?.keys ?? [],
    sums: addSums(same.map(({ sums }) => sums)),
  }));
}

/** All of them, or those that started from a time on. */
export function countExchanges(db: Database, since?: number): number {
  return readCounters(db, ["model"], { since }).reduce((sum, { exchanges }) => sum + exchanges, 0);
}

/** Whole hours come from the running totals, and the part-hours at the ends from the exchanges. Names can come twice. */
function readCounters(db: Database, names: Dimension[], filters: TotalsFilters): CountersRow[] {
  const { since = 0, until = Number.MAX_SAFE_INTEGER } = filters;
  const named = whereAll(Object.fromEntries(DIMENSIONS.map((name) => [`${name} = ?`, filters[name]])));
  const fromExchanges = (first: number, last: number): CountersRow[] => {
    if (first > last) return [];
    const { from, to } = seqRange({ since: first, until: last });
    return db.all(
      `SELECT ${names.map((name) => `coalesce(${name}, '') AS ${name}`)}, ${SUM_OF_EXCHANGES} FROM exchanges
       WHERE seq BETWEEN ? AND ? AND started_at BETWEEN ? AND ? AND ${named.sql} GROUP BY ${names}`,
      ...[from, to, first, last, ...named.values],
    );
  };
  const [firstHour, endHour] = [Math.ceil(since / HOUR), Math.floor((until + 1) / HOUR)];
  if (firstHour > endHour) return fromExchanges(since, until);

  const isByTime = filters.since !== undefined || filters.until !== undefined;
  const needed = DIMENSIONS.filter((name) => names.includes(name) || filters[name] !== undefined);
  const [grain] = Object.entries(GRAINS).find(
    ([, parts]) => parts.includes("hour") === isByTime && needed.every((name) => parts.includes(name)),
  ) ?? ["cell"];
  const wholeHours = db.all<CountersRow>(
    `SELECT ${names}, ${COUNTERS.map((name) => `total(${name}) AS ${name}`)} FROM totals
     WHERE grain = ? AND hour >= ? AND hour < ? AND ${named.sql} GROUP BY ${names}`,
    ...[grain, firstHour, endHour, ...named.values],
  );
  if (!isByTime) return wholeHours;
  return [...wholeHours, ...fromExchanges(since, firstHour * HOUR - 1), ...fromExchanges(endHour * HOUR, until)];
}

function firstStartFrom(db: Database, time: number): number | null {
  const sql = "SELECT started_at FROM exchanges WHERE seq >= ? AND started_at >= ? ORDER BY seq LIMIT 1";
  return db.column<number>(sql, time * SEQS_PER_MS, time)[0] ?? null;
}
