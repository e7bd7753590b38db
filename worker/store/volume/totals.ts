// Totals are kept by the hour, so that a day can begin in any zone, and at three grains, so that a question reads few rows.
import type { Grouping } from "../../../schema/api/totals.ts";
import { USAGE_COUNTERS } from "../../../schema/event.ts";
import { DAY, HOUR } from "../../core/text/time.ts";
import { seqRange, type TimeRange } from "../position.ts";
import { type Database, whereAll } from "../sqlite.ts";
import type { Row } from "./tables.ts";

const DIMENSIONS = ["user", "model", "project", "agent"] as const;
type Dimension = (typeof DIMENSIONS)[number];

export const SUMS = ["exchanges", ...USAGE_COUNTERS] as const;

/** What each grain tells apart. A question uses the first that has all it needs. */
const GRAINS: Record<string, readonly (Dimension | "hour")[]> = {
  all: DIMENSIONS,
  hour: ["hour", "model"],
  cell: ["hour", ...DIMENSIONS],
};

export type TotalsFilters = Partial<Record<Dimension, string | undefined>> & TimeRange;

/** A day's key is its number since 1970. An unknown name is empty. */
export type Group = { key: string | number } & Record<(typeof SUMS)[number], number>;

const ADD = `INSERT INTO totals VALUES (?, ?, ${[...DIMENSIONS, ...SUMS].map(() => "?")})
  ON CONFLICT DO UPDATE SET ${SUMS.map((name) => `${name} = ${name} + excluded.${name}`)}`;
const REMOVE_EMPTY = `DELETE FROM totals
  WHERE (grain, hour, ${DIMENSIONS}) = (?, ?, ${DIMENSIONS.map(() => "?")}) AND exchanges = 0`;

export function countInTotals(db: Database, row: Omit<Row, "ledger">, sign: 1 | -1): void {
  const sums = [sign, ...USAGE_COUNTERS.map((name) => sign * row[name])];
  for (const [grain, parts] of Object.entries(GRAINS)) {
    const hour = parts.includes("hour") ? Math.floor(row.started_at / HOUR) : 0;
    const key = [grain, hour, ...DIMENSIONS.map((name) => (parts.includes(name) ? (row[name] ?? "") : ""))];
    db.run(ADD, ...key, ...sums);
    if (sign < 0) db.run(REMOVE_EMPTY, ...key);
  }
}

/** Whole hours come from the running totals, and the part-hours at the ends from the exchanges. A key can come twice. */
export function readTotals(db: Database, grouping: Grouping, filters: TotalsFilters): Group[] {
  const { since = 0, until = Number.MAX_SAFE_INTEGER } = filters;
  const named = whereAll(Object.fromEntries(DIMENSIONS.map((name) => [`${name} = ?`, filters[name]])));
  const fromExchanges = (range: TimeRange): Group[] => {
    const { from, to } = seqRange(range);
    return db.all(
      `SELECT ${grouping === "day" ? `started_at / ${DAY}` : `coalesce(${grouping}, '')`} AS key,
         count(*) AS exchanges, ${USAGE_COUNTERS.map((name) => `total(${name}) AS ${name}`)}
       FROM exchanges WHERE seq BETWEEN ? AND ? AND started_at BETWEEN ? AND ? AND ${named.sql} GROUP BY 1`,
      ...[from, to, range.since, range.until, ...named.values],
    );
  };
  const [firstHour, endHour] = [Math.ceil(since / HOUR), Math.floor((until + 1) / HOUR)];
  if (firstHour > endHour) return fromExchanges({ since, until });

  const isByTime = grouping === "day" || filters.since !== undefined || filters.until !== undefined;
  const needed = DIMENSIONS.filter((name) => name === grouping || filters[name] !== undefined);
  const [grain] = Object.entries(GRAINS).find(
    ([, parts]) => parts.includes("hour") === isByTime && needed.every((name) => parts.includes(name)),
  ) ?? ["cell"];
  const wholeHours = db.all<Group>(
    `SELECT ${grouping === "day" ? "hour / 24" : grouping} AS key, ${SUMS.map((name) => `total(${name}) AS ${name}`)}
     FROM totals WHERE grain = ? AND hour >= ? AND hour < ? AND ${named.sql} GROUP BY 1`,
    ...[grain, firstHour, endHour, ...named.values],
  );
  return [
    ...wholeHours,
    ...fromExchanges({ since, until: firstHour * HOUR - 1 }),
    ...fromExchanges({ since: endHour * HOUR, until }),
  ];
}

export function countExchanges(db: Database): number {
  return db.first<{ count: number }>("SELECT total(exchanges) AS count FROM totals WHERE grain = 'all'")?.count ?? 0;
}
