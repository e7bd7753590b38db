import type { Grouping, Totals } from "../../schema/api/totals.ts";
import { USAGE_COUNTERS } from "../../schema/event.ts";
import { LIMITS } from "../../schema/limits.ts";
import { Problem } from "../../schema/problem.ts";
import { DAY, isoTime } from "../core/text/time.ts";
import { seqRange } from "./exchanges.ts";
import { rowsOf, type Where, whereAll } from "./sql.ts";

const DIMENSIONS = ["user", "model", "project", "agent"] as const;

export type TotalsFilters = Partial<Record<(typeof DIMENSIONS)[number], string | undefined>> & {
  since?: number | undefined;
  until?: number | undefined;
};

type GroupRow = Omit<Totals["groups"][number], "key"> & { key: string | number | null; scanned: number };

const COUNTERS = USAGE_COUNTERS.join(", ");
const LAST_DAY = 10_000_000;

/** Whole days come from the running totals, and only the part-days at the ends from the exchanges themselves. */
export async function readTotals(db: D1Database, grouping: Grouping, filters: TotalsFilters): Promise<Totals> {
  const sources = sourcesFor(grouping, filters);
  const filter = whereAll(Object.fromEntries(DIMENSIONS.map((name) => [`${name} = ?`, filters[name]])));
  // The filter is applied outside the limit, so that the limit counts every row that is read.
  const rows = await rowsOf<GroupRow>(
    db,
    `SELECT ${grouping} AS key, count(*) AS scanned,
       ${["exchanges", ...USAGE_COUNTERS].map((name) => `total(${name} * wanted) AS ${name}`).join(", ")}
     FROM (SELECT *, ${filter.sql} AS wanted FROM (${sources.map(({ sql }) => sql).join(" UNION ALL ")}) LIMIT ?)
     GROUP BY 1`,
    ...filter.values,
    ...sources.flatMap(({ values }) => values),
    LIMITS.totalsRows + 1,
  );
  if (rows.reduce((sum, { scanned }) => sum + scanned, 0) > LIMITS.totalsRows) {
    const detail = `These totals would read more than ${LIMITS.totalsRows} rows. Narrow since and until, to whole days.`;
    throw new Problem("invalid_parameter", detail);
  }
  const groups = rows
    .filter(({ exchanges }) => exchanges > 0)
    .map(({ key, scanned: _, ...sums }) => ({
      key: typeof key === "number" ? isoTime(key * DAY).slice(0, 10) : key || null,
      ...sums,
    }));
  return { groups: grouping === "day" ? groups : groups.sort((a, b) => b.exchanges - a.exchanges) };
}

/** How much the store holds, and how much of it came in lately. */
export async function readStoreSize(
  db: D1Database,
  recentFrom: number,
): Promise<{ bytes: number; exchanges: number; recent: number; firstDay: number | null }> {
  const { results, meta } = await db
    .prepare(
      `SELECT total(exchanges) AS exchanges, total(exchanges * (day >= ?)) AS recent, min(day) AS firstDay
       FROM totals WHERE grain = 'day'`,
    )
    .bind(Math.floor(recentFrom / DAY))
    .all<{ exchanges: number; recent: number; firstDay: number | null }>();
  return { exchanges: 0, recent: 0, firstDay: null, ...results[0], bytes: meta.size_after };
}

function sourcesFor(grouping: Grouping, { since, until, ...filters }: TotalsFilters): Where[] {
  const isFiltered = DIMENSIONS.some((name) => filters[name] !== undefined);
  if (since === undefined && until === undefined && grouping !== "day") return [runningTotals("all", 0, 1)];
  const firstDay = Math.ceil((since ?? 0) / DAY);
  const endDay = until === undefined ? LAST_DAY : Math.floor((until + 1) / DAY);
  if (firstDay > endDay) return [exchangesBetween(since ?? 0, until ?? 0)];
  return [
    runningTotals(grouping === "day" && !isFiltered ? "day" : "cell", firstDay, endDay),
    ...(since !== undefined && since < firstDay * DAY ? [exchangesBetween(since, firstDay * DAY - 1)] : []),
    ...(until !== undefined && until >= endDay * DAY ? [exchangesBetween(endDay * DAY, until)] : []),
  ];
}

function runningTotals(grain: string, firstDay: number, endDay: number): Where {
  const sql = `SELECT day, ${DIMENSIONS.join(", ")}, exchanges, ${COUNTERS} FROM totals WHERE grain = ? AND day >= ? AND day < ?`;
  return { sql, values: [grain, firstDay, endDay] };
}

function exchangesBetween(since: number, until: number): Where {
  const { from, to } = seqRange(since, until);
  const sql = `SELECT started_at / ${DAY} AS day, ${DIMENSIONS.map((name) => `coalesce(${name}, '') AS ${name}`).join(", ")},
      1 AS exchanges, ${COUNTERS}
    FROM exchanges WHERE seq BETWEEN ? AND ? AND started_at BETWEEN ? AND ?`;
  return { sql, values: [from, to, since, until] };
}
