import fs from "node:fs";
import { join } from "node:path";
import { namesIn, unlessMissing } from "../system/disk/files.ts";

/** Which registered hook took an event. */
export type HookSource = { agent: string; event: string };

/** A queued or refused event. Its file holds the raw bytes, and its name all the rest. */
export type Entry = HookSource & { capturedAt: number; id: string; failures: number };

const ENTRY_NAME = /^(\d+)-(\d+-\d+)\.([\w-]+)\.([\w-]+)\.(\d+)$/;

export function nameOf({ capturedAt, id, agent, event, failures }: Entry): string {
  return `${capturedAt}-${id}.${agent}.${event}.${failures}`;
}

export function* entriesIn(folder: string): Generator<Entry> {
  for (const name of namesIn(folder)) {
    const [, time, id = "", agent = "", event = "", failures] = ENTRY_NAME.exec(name) ?? [];
    if (time) yield { capturedAt: Number(time), id, agent, event, failures: Number(failures) };
  }
}

export function hasEntries(folder: string): boolean {
  for (const _ of entriesIn(folder)) return true;
  return false;
}

export function moveEntry(entry: Entry, from: string, to: string): void {
  unlessMissing(() => fs.renameSync(join(from, nameOf(entry)), join(to, nameOf(entry))));
}

/** The first `limit` items in the given order, and how many there were, in memory that does not grow with them. */
export function firstOf<Item>(
  items: Iterable<Item>,
  limit: number,
  compare: (a: Item, b: Item) => number,
): { first: Item[]; total: number } {
  const first: Item[] = [];
  let total = 0;
  for (const item of items) {
    total++;
    if (first.push(item) === 2 * limit) first.sort(compare).splice(limit);
  }
  return { first: first.sort(compare).slice(0, limit), total };
}

export function countOf(items: Iterable<unknown>): number {
  let total = 0;
  for (const _ of items) total++;
  return total;
}
