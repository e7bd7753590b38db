// One record for each exchange that a target has failed to take and that will be tried again. A counter would drift
// for good whenever a report was lost. A record is renewed at every failed attempt, and otherwise runs out by itself.
import type { ReportItem } from "./report-kinds.ts";

const PREFIX = "waiting_forward:";

export function keepWaiting(kv: SyncKvStorage, items: Record<string, ReportItem<"waiting_forward">>): void {
  for (const [key, item] of Object.entries(items)) {
    if (item.until === null) kv.delete(PREFIX + key);
    else kv.put(PREFIX + key, item);
  }
}

/** How many wait, by target. */
export function countWaiting(kv: SyncKvStorage, now: number): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const [key, { target, until }] of [...kv.list<{ target: string; until: number }>({ prefix: PREFIX })]) {
    if (until < now) kv.delete(key);
    else counts[target] = (counts[target] ?? 0) + 1;
  }
  return counts;
}
