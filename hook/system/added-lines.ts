import { diffArrays } from "diff";
import { withoutSpacing } from "../../schema/match.ts";

/** A diff takes time by the square of its length. A text that has been shuffled more than this counts as all new. */
const LONGEST_DIFF = 2000;

/** For each line of `after`, whether it is new. White space changes nothing, and a blank line is never new. */
export function addedLines(before: string, after: string): boolean[] {
  const [old = [], present = []] = [before, after].map((text) => text.split("\n").map(withoutSpacing));
  const [inOld, inPresent] = [new Set(old), new Set(present)];
  const added = present.map((line) => line !== "");
  // Only lines that both texts have need comparing, so a rewrite is as quick as a small change.
  const shared = present.flatMap((line, index) => (line !== "" && inOld.has(line) ? index : []));
  const changes = diffArrays(
    old.filter((line) => line !== "" && inPresent.has(line)),
    shared.map((index) => present[index] ?? ""),
    { maxEditLength: LONGEST_DIFF },
  );
  let position = 0;
  for (const { added: isAdded, removed, count } of changes ?? []) {
    if (removed) continue;
    for (const index of shared.slice(position, position + count)) added[index] = isAdded;
    position += count;
  }
  return added;
}
