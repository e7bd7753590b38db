// While the file `paused` exists, hooks capture nothing. Agents go on writing their histories, so each pause is also
// kept in the file `pauses`, by which the turns of that time stay on the laptop. It has a line for each, its start and
// its end:
//
//   2026-03-02T10:00:00.000Z 2026-03-02T10:45:00.000Z
//
// Release 0.1.0 recorded none. A line with `unrecorded` for its start says until when that release was installed.
import fs from "node:fs";
import { isoTime } from "../../schema/time.ts";
import { readIfPossible, removeFile, replaceFile, unlessMissing } from "./disk/files.ts";
import type { Home } from "./home.ts";

/** In milliseconds. A pause that goes on ends at infinity. */
export type Pause = { from: number; to: number };

export type Pauses = {
  known: Pause[];
  /** A turn from before this may have run during a pause. */
  unrecordedUntil: number | null;
  /** If the record is damaged: when it was last written. A lost pause can be at any time before that. */
  damagedAt: number | null;
};

const TIME = String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?Z`;
const LINE = new RegExp(String.raw`^(unrecorded|${TIME})\s+(${TIME})$`);

export function readPauses(home: Home): Pauses {
  // In this order, a pause that ends between the two readings is in one of them.
  const since = pausedSince(home);
  const pauses: Pauses = {
    known: since === null ? [] : [{ from: since, to: Infinity }],
    unrecordedUntil: null,
    damagedAt: null,
  };
  const stats = unlessMissing(() => fs.lstatSync(home.pauses));
  for (const line of stats ? readRecord(home).split(/\s*[\r\n]\s*/) : []) {
    const [, start = "", end = ""] = LINE.exec(line) ?? [];
    const [from, to] = [Date.parse(start), Date.parse(end)];
    if (start === "unrecorded" && to) pauses.unrecordedUntil = to;
    else if (from <= to) pauses.known.push({ from, to });
    else pauses.damagedAt = stats?.mtimeMs ?? null;
  }
  return pauses;
}

export function describeDamage(home: Home): string {
  return (
    `${home.pauses} is damaged, so any turn from before its last change may have been paused, and stays here. ` +
    "Each line should be a pause's start and end, in ISO time. Mend it, or delete it to send those turns."
  );
}

/** Moves the current pause, if there is one, into the record. */
export function endPause(home: Home): void {
  const from = pausedSince(home);
  if (from === null) return;
  // The clock can have been set back meanwhile.
  addLine(home, [Math.min(from, Date.now()), Math.max(from, Date.now())].map(isoTime).join(" "));
  removeFile(home.paused);
}

export function noteUnrecorded(home: Home, until: number): void {
  if (readPauses(home).unrecordedUntil === null) addLine(home, `unrecorded ${isoTime(until)}`);
}

/** An existing file that is empty has lost its pauses. The line "damaged" keeps that visible to `readPauses`. */
function addLine(home: Home, line: string): void {
  const earlier = fs.existsSync(home.pauses) ? `${readRecord(home) || "damaged"}\n` : "";
  replaceFile(home.pauses, `${earlier}${line}\n`);
}

function readRecord(home: Home): string {
  return String(readIfPossible(home.pauses) ?? "").trim();
}

/** Release 0.1.0 wrote the file again at each `pause`, so its creation counts where the disk keeps that. */
function pausedSince(home: Home): number | null {
  const stats = unlessMissing(() => fs.statSync(home.paused));
  return stats && Math.floor(Math.min(stats.mtimeMs, stats.birthtimeMs || Infinity));
}
