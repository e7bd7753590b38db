// Answers a question of totals. Its time is cut into periods, each of which lies in one day or month of the asker's zone,
// if they group by that, and has one price for a model. A period is read from the largest running totals that fit in it.
import type { Grouping, Sums } from "../../../schema/api/totals.ts";
import { addSums } from "../../../schema/sums.ts";
import { HOUR } from "../../../schema/time.ts";
import { type Charge, COUNTERS } from "../../core/costs/charges.ts";
import type { Prices } from "../../core/costs/prices.ts";
import { periodAt } from "../../core/text/zone.ts";
import { SEQS_PER_MS, seqRange, type TimeRange } from "../position.ts";
import { type Database, equalsInAnyCase, whereAll } from "../sqlite.ts";
import { ALIKE, type Alike, chargesIn, grainOf, NAMES, readMark, SUM_OF_ALIKE, UNITS } from "./counting.ts";

type Name = (typeof NAMES)[number];

export type TotalsFilters = Partial<Record<Name | "model", string | undefined>> & TimeRange;

/** Up to two groupings, and the zone in which days and months are read. */
export type TotalsQuestion = { groupings: Grouping[]; zone: string; filters: TotalsFilters };

/** `keys` has one for each grouping. An unknown name is empty. */
export type Group = { keys: string[]; sums: Sums };
export type VolumeTotals = { groups: Group[]; unpricedModels: string[] };

/** `end` is not in it. `key` is its day or month. */
type Period = { key: string; start: number; end: number };

/** `period` is an index. */
type Place = Record<Name, string> & { period: number };

const END_OF_TIME = Date.UTC(2200, 0);
/** After so many days or months, the list skips ahead to the next exchange, so that empty years cost nothing. */
const PERIODS_IN_A_RUN = 32;
/** One statement reads so many. Its rows are all held at once, and there are far more of them by name. */
const PERIODS_AT_ONCE = { alone: 400, byName: 4 };

export function readTotals(db: Database, { groupings, zone, filters }: TotalsQuestion, prices: Prices): VolumeTotals {
  const names = NAMES.filter((name) => groupings.includes(name));
  const unit = (["day", "month"] as const).find((name) => groupings.includes(name));
  const unpricedModels = new Set<string>();

  const readGroups = (periods: Period[]): Group[] =>
    [...Map.groupBy(readCharges(db, periods, names, filters), ({ model }) => model)].flatMap(([model, charges]) => {
      const changes = changesOf(charges, prices);
      const pieces = changes.length > 0 ? periods.flatMap((period) => cut(period, changes)) : periods;
      // Few models ever change their price, so it is quicker to read those again than to find the models first.
      const isCut = pieces.length > periods.length;
      return (isCut ? readCharges(db, pieces, names, { ...filters, model }) : charges).map((charge) => {
        const { key = "", start = 0 } = pieces[charge.period] ?? {};
        const sums = prices.sumsOf(charge, start);
        if (sums.unpriced > 0) unpricedModels.add(prices.nameOf(charge));
        const keyOf = (name: Grouping): string =>
          name === "day" ? key : name === "month" ? key.slice(0, 7) : charge[name];
        return { keys: groupings.map(keyOf), sums };
      });
    });

  const periods = unit ? listPeriods(db, periodOf(filters), unit, zone) : [periodOf(filters)];
  const size = names.length > 0 ? PERIODS_AT_ONCE.byName : PERIODS_AT_ONCE.alone;
  const groups = Array.from({ length: Math.ceil(periods.length / size) }, (_, index) =>
    mergeGroups(readGroups(periods.slice(index * size, (index + 1) * size))),
  );
  return { groups: groups.flat(), unpricedModels: [...unpricedModels] };
}

function changesOf(charges: Charge[], prices: Prices): number[] {
  const kinds = new Map(charges.map((charge) => [charge.terms, charge]));
  return [...new Set([...kinds.values()].flatMap((kind) => prices.changesOf(kind)))].sort((a, b) => a - b);
}

/** Adds up the groups that have the same keys. */
export function mergeGroups(groups: readonly Group[]): Group[] {
  const byKeys = Map.groupBy(groups, ({ keys }) => (keys.length === 1 ? keys[0] : JSON.stringify(keys)));
  return Array.from(byKeys.values(), (same) => ({
    keys: same[0]?.keys ?? [],
    sums: addSums(same.map(({ sums }) => sums)),
  }));
}

/** All of them, or those that started from a time on. */
export function countExchanges(db: Database, since?: number): number {
  return readCharges(db, [periodOf({ since })], [], {}).reduce((sum, { exchanges }) => sum + exchanges, 0);
}

function periodOf({ since = 0, until = END_OF_TIME }: TimeRange): Period {
  return { key: "", start: Math.min(since, END_OF_TIME), end: Math.min(until + 1, END_OF_TIME) };
}

function listPeriods(db: Database, whole: Period, unit: "day" | "month", zone: string): Period[] {
  const [last = -1] = db.column<number>("SELECT coalesce(max(seq), -1) FROM exchanges");
  const until = Math.min(whole.end - 1, last / SEQS_PER_MS);
  const periods: Period[] = [];
  for (let time = whole.start; time <= until; ) {
    if (periods.length % PERIODS_IN_A_RUN === 0) time = firstStartFrom(db, time);
    if (time > until) break;
    const { key, end } = periodAt(time, unit, zone);
    // Where clocks are put back across midnight, a day can begin twice.
    const next = Math.min(end > time ? end : time + HOUR, whole.end);
    periods.push({ key, start: time, end: next });
    time = next;
  }
  return periods;
}

function firstStartFrom(db: Database, time: number): number {
  const sql = "SELECT started_at FROM exchanges WHERE seq >= ? AND started_at >= ? ORDER BY seq LIMIT 1";
  return db.column<number>(sql, time * SEQS_PER_MS, time)[0] ?? END_OF_TIME;
}

function cut({ key, start, end }: Period, times: number[]): Period[] {
  const starts = [start, ...times.filter((time) => time > start && time < end)];
  return starts.map((from, index) => ({ key, start: from, end: starts[index + 1] ?? end }));
}

/** Whole hours come from the running totals. Part-hours, and what is not counted yet, come from the exchanges. */
function readCharges(db: Database, periods: Period[], names: Name[], filters: TotalsFilters): (Charge & Place)[] {
  const hasNames = NAMES.some((name) => names.includes(name) || filters[name] !== undefined);
  const mark = readMark(db);
  const counted: [period: number, grain: string, first: number, end: number][] = [];
  const uncounted: [period: number, firstSeq: number, lastSeq: number, start: number, end: number][] = [];
  for (const [period, { start, end }] of periods.entries()) {
    const addRows = (since: number, before: number, firstSeq: number, lastSeq: number): void => {
      const { from, to } = seqRange({ since, until: before - 1 });
      const seqs = [Math.max(from, firstSeq), Math.min(to, lastSeq)] as const;
      if (since < before && seqs[0] <= seqs[1]) uncounted.push([period, ...seqs, since, before]);
    };
    const firstHour = Math.ceil(start / HOUR);
    const endHour = Math.max(firstHour, Math.floor(end / HOUR));
    for (const [unit, ...hours] of cover(firstHour, endHour)) counted.push([period, grainOf(unit, hasNames), ...hours]);
    addRows(start, Math.min(firstHour * HOUR, end), 0, mark - 1);
    addRows(endHour * HOUR, end, 0, mark - 1);
    addRows(start, end, mark, Number.POSITIVE_INFINITY);
  }

  const named = whereAll({
    ...Object.fromEntries(NAMES.filter((name) => name !== "project").map((name) => [`${name} = ?`, filters[name]])),
    ...equalsInAnyCase("project", filters.project),
  });
  const ofModel = whereAll({ "model = ?": filters.model });
  const place = ["period", ...names].join();
  const columns = ["period", ...names, "model", "terms"].map((name) => `'${name}', ${name}`);
  // Each row comes back as one JSON text, since converting its columns one by one takes longer than the query.
  const sums = db.column<string>(
    `WITH spans (period, span_grain, first_hour, end_hour) AS MATERIALIZED
       (SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3 FROM json_each(?))
     SELECT json_object(${columns}, ${COUNTERS.map((name) => `'${name}', sum(${name})`)})
     FROM spans CROSS JOIN totals ON grain = span_grain AND hour >= first_hour AND hour < end_hour
     WHERE ${named.sql} AND ${ofModel.sql} GROUP BY ${place}, model, terms`,
    ...[JSON.stringify(counted), ...named.values, ...ofModel.values],
  );
  const rows = db.all<Alike & Place>(
    `WITH spans (period, first_seq, last_seq, since, until) AS MATERIALIZED
       (SELECT value ->> 0, value ->> 1, value ->> 2, value ->> 3, value ->> 4 FROM json_each(?))
     SELECT ${["period", ...names.map((name) => `coalesce(${name}, '') AS ${name}`)]}, ${SUM_OF_ALIKE}
     FROM spans CROSS JOIN exchanges ON seq BETWEEN first_seq AND last_seq AND started_at >= since AND started_at < until
     WHERE ${named.sql} GROUP BY ${place}, ${ALIKE}`,
    ...[JSON.stringify(uncounted), ...named.values],
  );
  const charges = rows.flatMap((row) => chargesIn(row).map((charge) => ({ ...row, ...charge })));
  const wanted = charges.filter(({ model }) => model === (filters.model ?? model));
  return [...JSON.parse(`[${sums}]`), ...wanted];
}

/** The fewest whole months, days and hours that make up these hours. */
function cover(
  first: number,
  end: number,
  units = Object.entries(UNITS),
): [unit: string, first: number, end: number][] {
  const [[unit, startOf] = [], ...smaller] = units;
  if (first >= end || !unit || !startOf) return [];
  const [from, to] = [startOf(first - 1, 1), startOf(end)];
  if (from >= to) return cover(first, end, smaller);
  return [...cover(first, from, smaller), [unit, from, to], ...cover(to, end, smaller)];
}
