// A spool keeps a copy of the globs that it is being filled under, since its events can outlive the config.
import { join } from "node:path";
import { asJsonFile, readIfPossible, removeFile, replaceFile } from "../system/disk/files.ts";
import { entriesIn, nameOf } from "./entry.ts";
import { exclusionFor } from "./exclude.ts";
import { arrivalsIn } from "./incoming.ts";
import { noteHookCall } from "./last-call.ts";
import type { Spool } from "./layout.ts";
import { isProbe } from "./probe.ts";
import { recordDrop } from "./record.ts";

export function readGlobs(spool: Spool): string[] {
  try {
    return JSON.parse(String(readIfPossible(spool.globs))).filter((glob: unknown) => typeof glob === "string");
  } catch {
    return [];
  }
}

export function writeGlobs(spool: Spool, globs: readonly string[]): void {
  if (globs.length > 0) replaceFile(spool.globs, asJsonFile(globs));
  else removeFile(spool.globs);
}

/** Deletes the events that the spool's globs, or the config's, exclude. Call it before either is given up. */
export function sweep(spool: Spool, configuredGlobs: readonly string[]): void {
  const globs = [...readGlobs(spool), ...configuredGlobs];
  if (globs.length === 0) return;
  const exclusion = exclusionFor(spool, globs);
  for (const { path, agent } of eventsIn(spool)) {
    const bytes = readIfPossible(path);
    const cause = bytes && exclusion(bytes, agent);
    if (!cause) continue;
    for (const suffix of ["", ".ready", ".cause"]) removeFile(path + suffix);
    if (!path.startsWith(spool.pending)) recordDrop(spool, cause);
  }
}

function* eventsIn(spool: Spool): Generator<{ path: string; agent: string }> {
  for (const arrival of arrivalsIn(spool)) {
    if (isProbe(arrival)) continue;
    noteHookCall(spool, arrival.agent, arrival.writtenAt);
    yield arrival;
  }
  for (const folder of [spool.queue, spool.refused, spool.pending]) {
    for (const entry of entriesIn(folder)) yield { path: join(folder, nameOf(entry)), agent: entry.agent };
  }
}
