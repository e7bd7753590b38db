import fs from "node:fs";
import { join } from "node:path";
import { removeFile, unlessMissing } from "../system/disk/files.ts";
import { type Entry, entriesIn, firstOf, nameOf } from "./entry.ts";
import { isActivity, isDetails } from "./event-kinds.ts";
import type { Spool } from "./layout.ts";
import { recordDrop } from "./record.ts";
import { removeRefused } from "./refusals.ts";

/** A heavy month, of 3,000 turns with ten edits each, takes about an eighth of this. */
export const SPOOL_LIMIT_BYTES = 2 * 1024 ** 3;
/** Trimming leaves some room, or each new event would cost a scan of the whole spool. */
const TRIMMED_BYTES = 0.95 * SPOOL_LIMIT_BYTES;
const BLOCK_BYTES = 4096;
const DROP_ORDER = ["activity", "refused", "turn"] as const;

type Candidate = { entry: Entry; folder: string; kind: (typeof DROP_ORDER)[number]; bytes: number };

/** Counting whole blocks bounds the number of files too. */
export function bytesOnDisk(size: number): number {
  return Math.max(1, Math.ceil(size / BLOCK_BYTES)) * BLOCK_BYTES;
}

/** Drops events, the least valuable and oldest first, if the spool is past its bound. Returns its size. */
export function trim(spool: Spool): number {
  let total = 0;
  for (const { bytes } of candidatesIn(spool)) total += bytes;
  if (total <= SPOOL_LIMIT_BYTES) return total;
  for (;;) {
    const { first } = firstOf(candidatesIn(spool), 10_000, byWorth);
    const dropped = new Map<Candidate["kind"], number>();
    for (const { entry, folder, kind, bytes } of first) {
      if (total <= TRIMMED_BYTES) break;
      if (kind === "refused") removeRefused(spool, entry);
      else removeFile(join(folder, nameOf(entry)));
      total -= bytes;
      dropped.set(kind, (dropped.get(kind) ?? 0) + 1);
    }
    for (const [kind, count] of dropped) recordDrop(spool, kind, count);
    if (total <= TRIMMED_BYTES || first.length === 0) return total;
  }
}

function* candidatesIn(spool: Spool): Generator<Candidate> {
  for (const folder of [spool.queue, spool.refused, spool.held, spool.pending]) {
    for (const entry of entriesIn(folder)) {
      const size = unlessMissing(() => fs.statSync(join(folder, nameOf(entry))).size) ?? 0;
      // A back-fill can read details again.
      const isMinor = folder === spool.pending || isDetails(entry) || isActivity(entry);
      const kind = folder === spool.refused ? "refused" : isMinor ? "activity" : "turn";
      yield { entry, folder, kind, bytes: bytesOnDisk(size) };
    }
  }
}

function byWorth(a: Candidate, b: Candidate): number {
  return DROP_ORDER.indexOf(a.kind) - DROP_ORDER.indexOf(b.kind) || a.entry.capturedAt - b.entry.capturedAt;
}
