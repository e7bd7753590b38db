import type { VolumeEntry } from "./directory.ts";
import { comparePositions, type Order, type Position, type SeqRange, seqRange, type Walk } from "./position.ts";
import type { Matches } from "./volume/find.ts";

const WAVE_GROWTH = 4;

export type Positioned<Item> = Item & { position: Position };

/**
 * The first `limit` items of all volumes together. Spans of time overlap, since old history can arrive late. So this asks
 * the volume that reaches furthest toward the start of the list, and then others in growing waves, until no volume that
 * is left can have anything that belongs on the page. If a volume ran out of budget, the page ends at `stoppedAt`.
 */
export async function mergeVolumes<Item extends { seq: number }>(
  volumes: readonly VolumeEntry[],
  { order, limit, rangeIn }: { order: Order; limit: number; rangeIn: (volume: number) => SeqRange },
  ask: (volume: number, walk: Walk) => Promise<Matches<Item>>,
): Promise<{ items: Positioned<Item>[]; stoppedAt: Position | null }> {
  const compare = (a: Position, b: Position): number => (order === "asc" ? 1 : -1) * comparePositions(a, b);
  let waiting = volumes
    .flatMap(({ number, first_at, last_at }) => {
      const [span, wanted] = [seqRange({ since: first_at, until: last_at }), rangeIn(number)];
      const range = { from: Math.max(span.from, wanted.from), to: Math.min(span.to, wanted.to) };
      const reach: Position = [order === "asc" ? range.from : range.to, number];
      return range.from <= range.to ? { number, range, reach } : [];
    })
    .sort((a, b) => compare(a.reach, b.reach));
  let items: Positioned<Item>[] = [];
  let stoppedAt: Position | null = null;

  for (let size = 1; waiting.length > 0; size *= WAVE_GROWTH) {
    const wave = waiting
      .slice(0, size)
      .map(async ({ number, range }) => ({ number, ...(await ask(number, { range, order, limit })) }));
    for (const answer of await Promise.all(wave)) {
      items.push(...answer.items.map((item) => ({ ...item, position: [item.seq, answer.number] satisfies Position })));
      const stop: Position | null = answer.stoppedAt === null ? null : [answer.stoppedAt, answer.number];
      if (stop && (!stoppedAt || compare(stop, stoppedAt) < 0)) stoppedAt = stop;
    }
    const isWithin = (position: Position, end: Position | null): boolean => !end || compare(position, end) <= 0;
    items = items
      .filter(({ position }) => isWithin(position, stoppedAt))
      .sort((a, b) => compare(a.position, b.position))
      .slice(0, limit);
    const end = items[limit - 1]?.position ?? stoppedAt;
    waiting = waiting.slice(size).filter(({ reach }) => isWithin(reach, end));
  }
  return { items, stoppedAt };
}
