import type { Grouping, Totals } from "../../schema/api/totals.ts";
import { compareText } from "../core/text/measure.ts";
import { DAY, isoTime } from "../core/text/time.ts";
import type { Objects } from "./objects.ts";
import { type Group, SUMS, type TotalsFilters } from "./volume/totals.ts";

export type StoreSize = {
  bytes: number;
  volumes: number;
  exchanges: number;
  /** Exchanges that started at or after the time that was asked about. */
  recent: number;
  /** No later than the oldest exchange's start, or null if there is none. */
  firstAt: number | null;
};

export async function readTotals(objects: Objects, grouping: Grouping, filters: TotalsFilters): Promise<Totals> {
  const { since = 0, until = Number.POSITIVE_INFINITY } = filters;
  const volumes = (await objects.directory.volumes()).filter(
    ({ first_at, last_at }) => last_at >= since && first_at <= until,
  );
  const parts = await Promise.all(volumes.map(({ number }) => objects.volume(number).readTotals(grouping, filters)));
  const groups = [...Map.groupBy(parts.flat(), ({ key }) => key)].map(([key, rows]) => {
    const sums = SUMS.map((name) => [name, rows.reduce((sum, row) => sum + row[name], 0)]);
    return {
      key: typeof key === "number" ? isoTime(key * DAY).slice(0, 10) : key || null,
      ...(Object.fromEntries(sums) as Omit<Group, "key">),
    };
  });
  groups.sort((a, b) => (grouping === "day" ? 0 : b.exchanges - a.exchanges) || compareText(a.key ?? "", b.key ?? ""));
  return { groups };
}

export async function measureStore(objects: Objects, recentFrom: number): Promise<StoreSize> {
  const [volumes, directory] = await Promise.all([objects.directory.volumes(), objects.directory.size()]);
  const sizes = await Promise.all(volumes.map(({ number }) => objects.volume(number).measure(recentFrom)));
  const sum = (name: "bytes" | "exchanges" | "recent"): number => sizes.reduce((total, size) => total + size[name], 0);
  return {
    bytes: directory.bytes + sum("bytes"),
    volumes: volumes.length,
    exchanges: sum("exchanges"),
    recent: sum("recent"),
    firstAt: volumes.length > 0 ? Math.min(...volumes.map(({ first_at }) => first_at)) : null,
  };
}
