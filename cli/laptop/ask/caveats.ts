// What `why`, `blame` and `pr` say of how far an answer can be trusted.
import { counted, oneLine } from "../../../hook/system/wording.ts";
import type { Checkout } from "./checkout.ts";
import type { Reader } from "./reader.ts";

export const IGNORED_FILE = "Git ignores this file, so no fingerprints of it are kept.";

export const NO_MATCH_PROVES_NOTHING =
  "A line without a turn may still be an agent's: short edits, edits by a command such as sed, and turns that were " +
  "not captured leave no fingerprint.";

/** `lacksSome` says that some line had no matching turn, and `isPartial` that the server did not compare every turn. */
export type Coverage = { turns: readonly { repo: string | null }[]; lacksSome: boolean; isPartial: boolean };

/** What the answer may have missed, or taken in wrongly. */
export async function caveatsOf(reader: Reader, checkout: Checkout, coverage: Coverage): Promise<string[]> {
  const byName = coverage.turns.filter(({ repo }) => repo === null).length;
  const project = `the project's name, ${oneLine(checkout.project)}`;
  const isLimited = coverage.lacksSome && !(await reader.identity()).can.includes("read_all");
  return [
    isLimited && "You may read only your own turns and those shared with you, so a teammate's would not show.",
    coverage.isPartial && "There are more turns than one question compares, so the oldest were left out.",
    checkout.repos.length === 0
      ? `This repository has no remote, so turns were matched by ${project}.`
      : byName > 0 && `Matched by ${project}, for lack of a remote in the record: ${counted(byName, "turn")}.`,
    (await checkout.history.isShallow()) && "This clone is shallow, so older renames and changes are not known.",
  ].filter((note) => typeof note === "string");
}
