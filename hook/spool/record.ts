import { asObject } from "../agents/kit/values.ts";
import { asJsonFile, readJson, replaceFile, tryToWrite } from "../system/disk/files.ts";
import type { Spool } from "./layout.ts";

/** Why an event left the spool unstored: three for its bound, three for privacy, and one for the server's retention. */
export type DropCause = "activity" | "refused" | "turn" | "excluded" | "unknown_workspace" | "paused" | "expired";

/** `record.json`: what the sender leaves for `doctor` and for the next sender. */
export type SpoolRecord = {
  /** The latest failure, until the queue has emptied. `not_before` is the server's `Retry-After`. */
  failure: { cause: string; at: string; not_before: string | null } | null;
  dropped: Partial<Record<DropCause, { count: number; last_at: string }>>;
};

export function readRecord(spool: Spool): SpoolRecord {
  const { failure = null, dropped } = asObject(readJson(spool.record)) as Partial<SpoolRecord>;
  return { failure, dropped: dropped ?? {} };
}

/** How much longer the server asked not to be tried. It is never more than was asked, though the clock be set back. */
export function readAskedWaitMs(spool: Spool): number {
  const { at = "", not_before } = readRecord(spool).failure ?? {};
  return Math.max(0, Date.parse(not_before ?? "") - Math.max(Date.now(), Date.parse(at))) || 0;
}

export function recordFailure(spool: Spool, failure: SpoolRecord["failure"]): void {
  const record = readRecord(spool);
  if (failure || record.failure) write(spool, { ...record, failure });
}

export function recordDrop(spool: Spool, cause: DropCause, count = 1): void {
  const record = readRecord(spool);
  record.dropped[cause] = { count: (record.dropped[cause]?.count ?? 0) + count, last_at: new Date().toISOString() };
  write(spool, record);
}

function write(spool: Spool, record: SpoolRecord): void {
  tryToWrite(() => replaceFile(spool.record, asJsonFile(record), { isDurable: false }));
}
