// Finds which turn wrote each line of a file, in two steps. `RunFinder` lists the stretches that the file shares with a
// turn's runs. `chooseAuthors` then gives each line to the longest stretch that added it, since a long one is hardly chance.
import type { AskedFile, LineMatch } from "../../../schema/api/lines.ts";
import { SHORTEST_MOVED_CHARACTERS, SHORTEST_RUN_CHARACTERS } from "../../../schema/lines/fingerprint.ts";
import { type RunLine, readRuns } from "../../../schema/lines/runs.ts";

/** Lines such as `}` are followed through a stretch, but not looked up to begin one. That keeps the work linear. */
const MOST_OCCURRENCES = 32;

/** `isTextless` marks a turn with edits alone. Another turn may have the same edits and the prompt, and is then preferred. */
export type Writer = { id: string; startedAt: number; path: string; isTextless: boolean };

/** `added` pairs each line that the turn added, by its index in the file, with its place among the turn's runs. */
export type Stretch = Writer & {
  file: number;
  characters: number;
  first: number;
  last: number;
  added: [line: number, place: number][];
};

export class RunFinder {
  readonly #file: number;
  readonly #shortest: number;
  /** The lines that are not blank. */
  readonly #lines: { index: number; fingerprint: string; characters: number; until: number }[];
  readonly #byFingerprint: Map<string, number[]>;

  constructor({ paths, lines }: AskedFile, file: number) {
    this.#file = file;
    this.#shortest = paths.length > 0 ? SHORTEST_RUN_CHARACTERS : SHORTEST_MOVED_CHARACTERS;
    this.#lines = lines.flatMap(([fingerprint, characters, until], index) =>
      characters > 0 ? { index, fingerprint, characters, until: until ?? Infinity } : [],
    );
    this.#byFingerprint = Map.groupBy(this.#lines.keys(), (position) => this.#lines[position]?.fingerprint ?? "");
  }

  /** No turn that began after this can have written any of the lines. */
  get until(): number {
    return this.#lines.reduce((latest, { until }) => Math.max(latest, until), 0);
  }

  stretchesOf(writer: Writer, runs: string): Stretch[] {
    let offset = 0;
    return readRuns(runs).flatMap((run) => {
      offset += run.length;
      return this.#stretchesOfRun(writer, run, offset - run.length);
    });
  }

  #stretchesOfRun(writer: Writer, run: readonly RunLine[], offset: number): Stretch[] {
    const stretches: Stretch[] = [];
    /** For each shift between the run and the file, how far the run has been followed. */
    const reached = new Map<number, number>();
    for (const [seed, { fingerprint }] of run.entries()) {
      const positions = this.#byFingerprint.get(fingerprint) ?? [];
      for (const position of positions.length > MOST_OCCURRENCES ? [] : positions) {
        const shift = position - seed;
        if (seed < (reached.get(shift) ?? 0)) continue;
        const agrees = (at: number): boolean =>
          at in run && run[at]?.fingerprint === this.#lines[at + shift]?.fingerprint;
        let [start, end] = [seed, seed + 1];
        while (agrees(start - 1)) start--;
        while (agrees(end)) end++;
        reached.set(shift, end);
        const lines = this.#lines.slice(start + shift, end + shift);
        const characters = lines.reduce((sum, line) => sum + line.characters, 0);
        if (characters < this.#shortest) continue;
        const added = lines.flatMap(({ index, until }, step): Stretch["added"] =>
          run[start + step]?.isAdded && writer.startedAt <= until ? [[index, offset + start + step]] : [],
        );
        const [first = 0, last = 0] = [lines[0]?.index, lines.at(-1)?.index];
        if (added.length > 0) stretches.push({ ...writer, file: this.#file, characters, first, last, added });
      }
    }
    return stretches;
  }
}

/** Of equal stretches the latest turn's wins. A turn wrote each line once, so a copy that someone made is not its own. */
export function chooseAuthors(files: readonly AskedFile[], stretches: readonly Stretch[]): LineMatch[] {
  const best = stretches.toSorted(
    (a, b) => Number(a.isTextless) - Number(b.isTextless) || b.characters - a.characters || b.startedAt - a.startedAt,
  );
  const byFile = Map.groupBy(best, ({ file }) => file);
  return files.flatMap(({ lines }, file) => {
    const authors = new Array<Stretch | undefined>(lines.length);
    const used = new Set<string>();
    for (const stretch of byFile.get(file) ?? []) {
      for (const [line, place] of stretch.added) {
        const source = `${stretch.id} ${place} ${stretch.path}`;
        if (authors[line] || used.has(source)) continue;
        authors[line] = stretch;
        used.add(source);
      }
    }
    fillBlanks(lines, authors);
    return rangesOf(file, authors);
  });
}

/** A blank line within a stretch goes with the line after it, or else the one before, if it is of the same commit. */
function fillBlanks(lines: AskedFile["lines"], authors: (Stretch | undefined)[]): void {
  const indexes = [...lines.keys()];
  for (const step of [1, -1]) {
    for (const index of step === 1 ? indexes.toReversed() : indexes) {
      const [[, characters, until] = [], beside] = [lines[index], authors[index + step]];
      const isWithin = beside !== undefined && index > beside.first && index < beside.last;
      if (characters === 0 && isWithin && until === lines[index + step]?.[2]) authors[index] ??= beside;
    }
  }
}

function rangesOf(file: number, authors: readonly (Stretch | undefined)[]): LineMatch[] {
  const ranges: LineMatch[] = [];
  for (const [index, author] of authors.entries()) {
    if (!author) continue;
    const last = ranges.at(-1);
    if (last?.to === index && last.exchange_id === author.id && last.path === author.path) last.to++;
    else ranges.push({ file, from: index + 1, to: index + 1, exchange_id: author.id, path: author.path });
  }
  return ranges;
}
