import { fingerprintLines, SHORTEST_RUN_CHARACTERS } from "../../../schema/lines/fingerprint.ts";
import { type FileRuns, joinRuns, type RunLine, writeRun } from "../../../schema/lines/runs.ts";
import type { Rule } from "../../../schema/redact/rule.ts";
import { addedLines } from "../../system/added-lines.ts";
import type { Change } from "./edits.ts";

/** What one turn may hold of its edits' text. It is several times what the server keeps the fingerprints of. */
const CODE_CHARACTERS = 4_000_000;

/** What a turn's edits wrote. The code goes in, and only its fingerprints come out. */
export class WrittenCode {
  readonly #changes = new Map<string, Change[]>();
  #characters = 0;

  get characters(): number {
    return this.#characters;
  }

  add(path: string, changes: readonly Change[]): void {
    if (!this.#changes.has(path)) this.#changes.set(path, []);
    for (const change of changes) {
      const characters = this.#characters + change.before.length + change.after.length;
      if (characters > CODE_CHARACTERS) continue;
      this.#characters = characters;
      this.#changes.get(path)?.push(change);
    }
  }

  /** By the paths that were given. A line in which `rules` find a secret is left out. */
  fingerprints(rules: readonly Rule[]): FileRuns[] {
    return Array.from(this.#changes, ([path, changes]) => [
      path,
      joinRuns(changes.flatMap((change) => runsOf(change, rules))),
    ]);
  }
}

/**
 * A run that is too short to be evidence is not kept. That also protects a password that an edit replaced all by
 * itself, where no name beside it tells the rules that it is one.
 */
function runsOf({ before, after }: Change, rules: readonly Rule[]): string[] {
  const added = addedLines(before, after);
  if (!added.includes(true)) return [];
  const lines = fingerprintLines(after, rules)
    .map((line, index) => ({ ...line, isAdded: added[index] === true }))
    .filter(({ characters }) => characters > 0);
  const runs: (RunLine & { characters: number })[][] = [[]];
  for (const [index, line] of lines.entries()) {
    const isKept = line.fingerprint !== "" && (line.isAdded || lines[index - 1]?.isAdded || lines[index + 1]?.isAdded);
    if (isKept) runs.at(-1)?.push(line);
    else if (runs.at(-1)?.length) runs.push([]);
  }
  return runs
    .filter((run) => run.some(({ isAdded }) => isAdded))
    .filter((run) => run.reduce((sum, { characters }) => sum + characters, 0) >= SHORTEST_RUN_CHARACTERS)
    .map(writeRun);
}
