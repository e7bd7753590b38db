// Asks the server which turns wrote some lines. Only their fingerprints are sent, each with the time of its commit,
// since a later turn cannot have written it. Lines are looked for in the file itself, under any name that it has had;
// what is left, in the files that git says it was moved from; and last in any file that was edited shortly before.
import { addedLines } from "../../../hook/system/added-lines.ts";
import { ignoredAmong } from "../../../hook/system/git/ignored.ts";
import type { AskedFile, Author, LinesAnswer } from "../../../schema/api/lines.ts";
import { LIMITS } from "../../../schema/limits.ts";
import {
  fingerprintLines,
  type Line,
  SHORTEST_MOVED_CHARACTERS,
  secretRules,
} from "../../../schema/lines/fingerprint.ts";
import type { Checkout } from "./checkout.ts";
import { type Commit, endOfSecond } from "./git-history.ts";
import { type Blamed, blameLines, changedTexts } from "./git-lines.ts";
import type { Reader } from "./reader.ts";

/** A search in any file costs the server far more than one in a named file. */
const SEARCHES_IN_ANY_FILE = 5;
/** Keeps git's command line short. */
const MOST_MOVED_RANGES = 200;

/** `path` is the file in which the turn wrote the line. */
export type Claim = { author: Author; path: string };

/**
 * `until` is the time by which the line had been written: null if it is not committed, and 0 if it is not asked about.
 */
type Question = { paths: string[]; lines: readonly Line[]; until: (index: number) => number | null };
type Claims = (Claim | undefined)[];

export type FileAuthors = { lines: Line[]; blamed: Blamed[]; claims: Claims; isIgnored: boolean };
/** `claims` has one entry for each line that was added, blank ones aside. */
export type AddedAuthors = { path: string; claims: Claims };

export class LineAuthors {
  /** The turns that have fingerprints in the files asked about, whether or not any matched. */
  readonly compared = new Set<string>();
  isPartial = false;
  readonly #reader: Reader;
  readonly #checkout: Checkout;

  constructor(reader: Reader, checkout: Checkout) {
    this.#reader = reader;
    this.#checkout = checkout;
  }

  /** The authors of a working file's lines. With `only`, just that line is also looked for in other files. */
  async ofFile(path: string, text: string, only?: number): Promise<FileAuthors> {
    const { root, history, hasCommits } = this.#checkout;
    const [blamed, past, ignored] = await Promise.all([
      hasCommits ? blameLines(root, path) : [],
      hasCommits ? history.follow(path) : null,
      ignoredAmong(root, [path]),
    ]);
    const lines = fingerprintLines(text, secretRules([]));
    if (ignored?.has(path)) return { lines, blamed, claims: [], isIgnored: true };
    const origins = byLine(blamed);
    const until = (index: number): number | null => (origins[index]?.commit ? endOfSecond(origins[index].at) : null);
    const paths = [path, ...[...blamed, ...(past?.formerNames ?? [])].map((one) => one.path)];
    const [claims = []] = await this.#ask([{ paths, lines, until }]);

    const isUnclaimed = (index: number): boolean =>
      !claims[index] && lines[index]?.fingerprint !== "" && (only === undefined || index === only - 1);
    const open = blamed.filter(({ from, to }) =>
      lines.slice(from - 1, to).some((_, step) => isUnclaimed(from - 1 + step)),
    );
    const moved = await this.beforeMoves(path, lines, open);
    fill(claims, moved.claims);
    Object.assign(origins, byLine(moved.moves));

    const weights = new Map<number | null, number>();
    for (const [index, { characters }] of lines.entries()) {
      if (isUnclaimed(index)) weights.set(until(index), (weights.get(until(index)) ?? 0) + characters);
    }
    const searches = mostUnclaimed(weights, only === undefined).map((time) => ({
      paths: [],
      lines,
      until: (index: number) => (until(index) === time && !claims[index] ? time : 0),
    }));
    for (const found of await this.#ask(searches)) fill(claims, found);
    return { lines, blamed, claims, isIgnored: false };
  }

  /**
   * For those of these lines that their commits only moved or copied: where they came from, and who wrote them there.
   */
  async beforeMoves(path: string, lines: Line[], within: Blamed[]): Promise<{ moves: Blamed[]; claims: Claims }> {
    const longest = within.toSorted((a, b) => b.to - b.from - (a.to - a.from)).slice(0, MOST_MOVED_RANGES);
    const commits = byLine(within);
    const traced = await blameLines(this.#checkout.root, path, longest);
    const moves = traced.filter(({ from, commit }) => commit !== null && commit !== commits[from - 1]?.commit);
    const origins = byLine(moves);
    const until = (index: number): number => (origins[index] ? endOfSecond(origins[index].at) : 0);
    const [claims = []] = await this.#ask([{ paths: moves.map((move) => move.path), lines, until }]);
    return { moves, claims };
  }

  /** Of the lines that `tip` has and `base` lacks. */
  async ofChanges(base: Commit | null, tip: Commit): Promise<AddedAuthors[]> {
    const { root, history } = this.#checkout;
    const renames = await history.renamesBetween(base, tip);
    const [baseAt = 0, tipAt = 0] = [base, tip].map((one) =>
      endOfSecond(Math.max(one?.committedAt ?? 0, one?.authoredAt ?? 0)),
    );
    const files: (AddedAuthors & { lines: Line[]; added: boolean[] })[] = [];
    for await (const texts of changedTexts(root, base?.id ?? null, tip.id)) {
      const asked = texts.map(({ path, formerPath, before, after }) => {
        const added = addedLines(before, after);
        const paths = new Set([path, formerPath ?? path]);
        for (const name of paths) for (const former of renames.get(name) ?? []) paths.add(former);
        const until = (index: number): number => (added[index] ? tipAt : baseAt);
        return { path, added, paths: [...paths], lines: fingerprintLines(after, secretRules([])), until };
      });
      const answers = await this.#ask(asked);
      files.push(...asked.map((file, index) => ({ ...file, claims: answers[index] ?? [] })));
    }

    const isUnclaimed = ({ added, claims }: (typeof files)[number], index: number): boolean =>
      added[index] === true && !claims[index];
    const weightOf = (file: (typeof files)[number]): number =>
      file.lines.reduce((sum, { characters }, index) => sum + (isUnclaimed(file, index) ? characters : 0), 0);
    const searched = mostUnclaimed(new Map(files.map((file) => [file, weightOf(file)])), true);
    const found = await this.#ask(
      searched.map((file) => ({
        paths: [],
        lines: file.lines,
        until: (index: number) => (isUnclaimed(file, index) ? tipAt : 0),
      })),
    );
    // Code that was only moved here is the work of an earlier range.
    const ifNew = (claim: Claim | undefined): Claim | undefined =>
      claim && Date.parse(claim.author.started_at) > baseAt ? claim : undefined;
    for (const [index, { claims }] of searched.entries()) fill(claims, found[index]?.map(ifNew) ?? []);
    return files.map(({ path, added, claims }) => ({
      path,
      claims: added.flatMap((isAdded, index) => (isAdded ? [claims[index]] : [])),
    }));
  }

  /** In as few requests as the server's limits allow. */
  async #ask(questions: readonly Question[]): Promise<Claims[]> {
    const { files: mostFiles, lines: mostLines, paths: mostPaths } = LIMITS.askedLines;
    const all = questions.map((): Claims => []);
    const batches: { file: AskedFile; claims: Claims; offset: number }[][] = [];
    for (const [index, { paths, lines, until }] of questions.entries()) {
      for (let offset = 0; offset < lines.length; offset += mostLines) {
        const file: AskedFile = {
          paths: [...new Set(paths)].slice(0, mostPaths),
          lines: lines
            .slice(offset, offset + mostLines)
            .map((line, step) => [line.fingerprint, line.characters, until(offset + step)]),
        };
        if (file.lines.every(([, , time]) => time === 0)) continue;
        const last = batches.at(-1) ?? [];
        const size = last.reduce((sum, part) => sum + part.file.lines.length, file.lines.length);
        if (last.length === 0 || last.length === mostFiles || size > mostLines) batches.push([]);
        batches.at(-1)?.push({ file, claims: all[index] ?? [], offset });
      }
    }
    for (const batch of batches) {
      const { repos, project } = this.#checkout;
      const question = { repos, project, files: batch.map(({ file }) => file) };
      const answer = await this.#reader.post<LinesAnswer>("/v1/lines", question, "matches");
      const authors = new Map(answer.exchanges.map((author) => [author.id, author]));
      for (const { file, from, to, exchange_id, path } of answer.matches) {
        const [part, author] = [batch[file], authors.get(exchange_id)];
        for (let line = from; part && author && line <= to; line++)
          part.claims[part.offset + line - 1] = { author, path };
      }
      for (const id of answer.compared) this.compared.add(id);
      this.isPartial ||= answer.is_partial;
    }
    return all;
  }
}

/** Each turn once, the oldest first. */
export function authorsOf(claims: Claims): Author[] {
  const byId = new Map(claims.flatMap((claim) => (claim ? [[claim.author.id, claim.author] as const] : [])));
  return [...byId.values()].sort((a, b) => a.started_at.localeCompare(b.started_at));
}

/** By the line's index. */
export function byLine(blamed: readonly Blamed[]): (Blamed | undefined)[] {
  const origins: Blamed[] = [];
  for (const one of blamed) for (let line = one.from; line <= one.to; line++) origins[line - 1] = one;
  return origins;
}

function fill(claims: Claims, more: Claims): void {
  for (const [index, claim] of more.entries()) claims[index] ??= claim;
}

/**
 * The few keys with the most characters that no turn has claimed. With `mustFill`, only those with enough for a match.
 */
function mostUnclaimed<Key>(weights: Map<Key, number>, mustFill: boolean): Key[] {
  const enough = [...weights].filter(([, characters]) => !mustFill || characters >= SHORTEST_MOVED_CHARACTERS);
  return enough
    .sort((a, b) => b[1] - a[1])
    .slice(0, SEARCHES_IN_ANY_FILE)
    .map(([key]) => key);
}
