// Which of a turn's fingerprints leave the laptop: those of files in the turn's repository that git does not ignore.
// Lines with secrets never had one (schema/lines/fingerprint.ts).
import fs from "node:fs";
import { posix } from "node:path";
import { LIMITS } from "../../schema/limits.ts";
import { secretRules } from "../../schema/lines/fingerprint.ts";
import { stampOfMasks } from "../../schema/lines/masks.ts";
import { type FileRuns, fitRuns, joinRuns } from "../../schema/lines/runs.ts";
import type { Checkout, Fingerprints } from "../../schema/turn-details.ts";
import type { Change } from "../agents/kit/edits.ts";
import { WrittenCode } from "../agents/kit/written-code.ts";
import type { Checkouts } from "./checkouts.ts";
import type { HookEvent } from "./hook-event.ts";
import type { Turn } from "./link.ts";
import type { HookedEdits } from "./log.ts";

const LARGEST_READ_BYTES = 2 * 1024 * 1024;
const CONTEXT_LINES = 3;

/** What a turn's hooks told of its edits, and what its history did. */
type Written = { hooked: HookedEdits | undefined; read?: WrittenCode | undefined };

export function writtenBy({ logged, read }: Turn): Written {
  return { hooked: logged.hooks?.written, read: read?.turn.written };
}

/** Null if there are none. The hooks' edits are preferred, since a history may also list edits that failed. */
export async function fingerprintsOf(
  { hooked, read }: Written,
  checkout: Checkout | null,
  checkouts: Checkouts,
  masks: readonly string[],
): Promise<Fingerprints | null> {
  if (!checkout) return null;
  const byFolder = new Map<string, Map<string, string>>();
  for (const [file, runs] of hooked?.files ?? read?.fingerprints(secretRules(masks)) ?? []) {
    const place = await checkouts.placeOf(file, checkout);
    if (!place) continue;
    const paths = byFolder.get(place.folder) ?? new Map<string, string>();
    byFolder.set(place.folder, paths.set(place.path, joinRuns([paths.get(place.path) ?? "", runs])));
  }
  const files: FileRuns[] = [];
  for (const [folder, paths] of byFolder) {
    for (const path of await checkouts.unignored(folder, [...paths.keys()])) files.push([path, paths.get(path) ?? ""]);
  }
  if (files.length === 0) return null;
  const source = hooked ? "hooks" : "transcript";
  return { source, masks: hooked?.masks ?? stampOfMasks(masks), files: fitRuns(files, LIMITS.fingerprintCharacters) };
}

/** Adds the fingerprints of an edit event to its turn. Adding the same event twice changes nothing. */
export function noteWritten(turn: { written?: HookedEdits }, { edit }: HookEvent, masks: readonly string[]): void {
  if (!edit) return;
  const code = new WrittenCode();
  const text = readCode(edit.path);
  code.add(
    edit.path,
    edit.changes.map((change) => inContext(change, text)),
  );
  const stamp = stampOfMasks(masks);
  const files = new Map(turn.written?.masks === stamp ? turn.written.files : []);
  for (const [path, runs] of code.fingerprints(secretRules(masks))) {
    files.set(path, joinRuns([...new Set(`${files.get(path) ?? ""} ${runs}`.split(" "))]));
  }
  turn.written = { masks: stamp, files: fitRuns([...files], LIMITS.fingerprintCharacters) };
}

/**
 * A replacement can begin and end in mid-line, and only whole lines have fingerprints. This widens it with the text
 * around it in the file, which has only just been edited.
 */
function inContext(change: Change, text: string): Change {
  const after = change.after.replaceAll("\r\n", "\n");
  const at = after === "" ? -1 : text.indexOf(after);
  if (at === -1 || text.includes(after, at + 1)) return change;
  const head = text
    .slice(0, at)
    .split("\n")
    .slice(-CONTEXT_LINES - 1)
    .join("\n");
  const tail = text
    .slice(at + after.length)
    .split("\n", CONTEXT_LINES + 1)
    .join("\n");
  return { before: head + change.before + tail, after: head + after + tail };
}

function readCode(path: string): string {
  try {
    const stats = fs.statSync(path);
    const isReadable = posix.isAbsolute(path.replace(/^\w:/, "")) && stats.isFile() && stats.size <= LARGEST_READ_BYTES;
    return isReadable ? fs.readFileSync(path, "utf8").replaceAll("\r\n", "\n") : "";
  } catch {
    return "";
  }
}
