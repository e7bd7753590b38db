import type { Totals } from "../../schema/api/totals.ts";
import { compareText } from "../../schema/measure.ts";
import type { Objects } from "./objects.ts";
import { volumesWithin } from "./position.ts";
import { type Group, mergeGroups, type TotalsQuestion } from "./volume/totals.ts";

export type StoreSize = {
  bytes: number;
  volumes: number;
  exchanges: number;
  /** Exchanges that started at or after the time that was asked about. */
  recent: number;
  /** No later than the oldest exchange's start, or null if there is none. */
  firstAt: number | null;
};

export async function readTotals(objects: Objects, question: TotalsQuestion): Promise<Totals> {
  const volumes = volumesWithin(await objects.directory.volumes(), question.filters);
  const parts = await Promise.all(volumes.map(({ number }) => objects.volume(number).readTotals(question)));
  const groups = mergeGroups(parts.flatMap((part) => part.groups));
  const byKey = mergeGroups(groups.map(({ keys, sums }) => ({ keys: keys.slice(0, 1), sums })));
  const sizes = new Map(byKey.map(({ keys, sums }) => [keys[0], sums.exchanges]));
  const compareAt = (level: number, a: Group, b: Group): number => {
    const isPeriod = ["day", "month"].includes(question.groupings[level] ?? "");
    const sizeOf = ({ keys, sums }: Group): number =>
      isPeriod ? 0 : level === 0 ? (sizes.get(keys[0]) ?? 0) : sums.exchanges;
    return sizeOf(b) - sizeOf(a) || compareText(a.keys[level] ?? "", b.keys[level] ?? "");
  };
  return {
    groups: groups
      .sort((a, b) => compareAt(0, a, b) || compareAt(1, a, b))
      .map(({ keys: [key, subkey], sums }) => ({
        key: key || null,
        ...(subkey !== undefined && { subkey: subkey || null }),
        ...sums,
      })),
    unpriced_models: [...new Set(parts.flatMap((part) => part.unpricedModels))].sort().map((model) => model || null),
  };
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
