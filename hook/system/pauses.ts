// While the file `paused` exists, hooks capture nothing. Agents go on writing their transcripts, so each pause is also
// kept in a record, by which the turns of that time stay on the laptop. The file's own age tells when a pause began.
import fs from "node:fs";
import { join } from "node:path";
import { readText, removeFile, replaceFile, unlessMissing } from "./disk/files.ts";
import type { Home } from "./home.ts";

/** In milliseconds. A pause that goes on ends at infinity. */
export type Pause = { from: number; to: number };

/** Moves the current pause, if there is one, into the record. */
export function endPause(home: Home): void {
  const from = pausedSince(home);
  if (from === null) return;
  const line = [from, Math.max(from, Date.now())].map((time) => new Date(time).toISOString()).join(" ");
  replaceFile(pauseRecord(home), `${readText(pauseRecord(home)) ?? ""}\n${line}`.trimStart());
  removeFile(home.paused);
}

/** A line for each pause that has ended: its start and its end. `uninstall` leaves it. */
export function pauseRecord(home: Home): string {
  return join(home.root, "pauses");
}

/** Whether capture was paused at any moment from one time to another. */
export function wasPaused(home: Home, fromMs: number, toMs: number): boolean {
  return readPauses(home).some(({ from, to }) => from <= toMs && fromMs <= to);
}

export function readPauses(home: Home): Pause[] {
  // In this order, a pause that ends between the two readings is in one of them.
  const since = pausedSince(home);
  const lines = readText(pauseRecord(home))?.split("\n") ?? [];
  const ended = lines.flatMap((line) => {
    const [from = NaN, to = NaN] = line.trim().split(" ").map(Date.parse);
    return from <= to ? { from, to } : [];
  });
  return since === null ? ended : [...ended, { from: since, to: Infinity }];
}

/** The first release wrote the file again at each `pause`, so its creation counts where the disk keeps that. */
function pausedSince(home: Home): number | null {
  const stats = unlessMissing(() => fs.statSync(home.paused));
  return stats && Math.floor(Math.min(stats.mtimeMs, stats.birthtimeMs || Infinity));
}
