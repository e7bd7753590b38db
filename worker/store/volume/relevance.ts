// A volume's part of a search by relevance, whose steps read-relevant.ts explains.
import { meetsPathFilters } from "../../core/search/paths.ts";
import { expressionOf, guessScore, scoreOf, type Word } from "../../core/search/relevance.ts";
import type { View } from "../../core/view.ts";
import { seqRange } from "../position.ts";
import type { Database } from "../sqlite.ts";
import { type ExchangeFilters, filterTerms, type Key } from "./find.ts";
import { readSearchable } from "./search-index.ts";
import { viewTerms } from "./view.ts";

/** Of a word that more exchanges have, only the newest make candidates. It still counts in every candidate's score. */
const MOST_MATCHES = 20_000;

/** Only the matches whose words weigh most have their length looked up. */
const MOST_MEASURED = 1500;
/** The usual length is that of so many of the newest. */
const SAMPLE_EXCHANGES = 200;

/** A text's length is its deflated size, which SQLite knows without reading it, and which repeats do not add to. */
const TEXT_BYTES = `(SELECT total(length(deflated)) FROM texts WHERE texts.id IN (prompt, commentary, response))`;

/** The words of a question, with the weights and the usual length that the whole store gives them. */
export type Question = { words: Word[]; weights: number[]; usualBytes: number };

/** A `length` of 1 is the usual one. */
export type Candidate = Key & { conversation_id: string | null; length: number; score: number };

export function usualTextBytes(db: Database, view: View | undefined): number {
  const newest = view
    ? "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?"
    : "SELECT seq FROM exchanges ORDER BY seq DESC LIMIT ?";
  const sql = `SELECT avg(${TEXT_BYTES}) FROM exchanges WHERE seq IN (${newest})`;
  return db.column<number | null>(sql, ...viewTerms(view), SAMPLE_EXCHANGES)[0] ?? 0;
}

/** How many exchanges have each word. Where it is very common, that is judged by the newest. */
export function countMatches(db: Database, words: Word[], total: number): number[] {
  return words.map((word) => {
    const sql =
      "SELECT count(*) AS count, min(rowid) AS oldest FROM (SELECT rowid FROM search WHERE search MATCH ? ORDER BY rowid DESC LIMIT ?)";
    const { count = 0, oldest = 0 } =
      db.first<{ count: number; oldest: number }>(sql, expressionOf(word), MOST_MATCHES) ?? {};
    if (count < MOST_MATCHES) return count;
    const among = db.first<{ count: number }>(
      "SELECT count(*) AS count FROM (SELECT 1 FROM exchanges WHERE seq >= ? LIMIT ?)",
      oldest,
      5 * MOST_MATCHES,
    );
    return Math.round((total * count) / (among?.count ?? count));
  });
}

/** The same among the newest turns of a view, so that no other turn's words bear on the order of its results. */
export function countMatchesInView(db: Database, words: Word[], view: View): { matches: number[]; exchanges: number } {
  const count = (terms: string[], from: number): { count: number; oldest: number | null } =>
    db.first(
      `SELECT count(*) AS count, min(rowid) AS oldest FROM
       (SELECT rowid FROM search WHERE search MATCH ? AND rowid >= CAST(? AS INTEGER) ORDER BY rowid DESC LIMIT ?)`,
      ...[[...viewTerms(view), ...terms].join(" AND "), from, MOST_MATCHES],
    ) ?? { count: 0, oldest: null };
  const all = count([], 0);
  return { matches: words.map((word) => count([expressionOf(word)], all.oldest ?? 0).count), exchanges: all.count };
}

/** The exchanges whose words weigh most for their length, and among equals the newest. */
export function findCandidates(
  db: Database,
  filters: ExchangeFilters,
  { words, weights, usualBytes }: Question,
  limit: number,
): Candidate[] {
  const { from, to } = seqRange(filters, 0);
  const scores = new Map<number, number>();
  for (const [index, word] of words.entries()) {
    const matches = db.column<number>(
      `SELECT rowid FROM search WHERE search MATCH ? AND rowid >= CAST(? AS INTEGER) AND rowid <= CAST(? AS INTEGER)
       ORDER BY rowid DESC LIMIT ?`,
      ...[[...filterTerms(filters), expressionOf(word)].join(" AND "), from, to, MOST_MATCHES],
    );
    for (const seq of matches) scores.set(seq, (scores.get(seq) ?? 0) + (weights[index] ?? 0));
  }
  const heaviest = [...scores].sort(([seqA, a], [seqB, b]) => b - a || seqB - seqA).slice(0, MOST_MEASURED);
  const measured = db.all<Omit<Candidate, "score">>(
    `SELECT seq, exchanges.id, bytes, conversation_id, ${TEXT_BYTES} / ? AS length
     FROM json_each(?) CROSS JOIN exchanges ON seq = value`,
    ...[usualBytes, JSON.stringify(heaviest.map(([seq]) => seq))],
  );
  return measured
    .map((row) => ({ ...row, score: guessScore(scores.get(row.seq) ?? 0, row.length) }))
    .sort((a, b) => b.score - a.score || b.seq - a.seq)
    .slice(0, limit);
}

/** Each exchange's score from its own text. It is 0 for one that does not match after all. */
export function scoreExchanges(
  db: Database,
  candidates: Pick<Candidate, "id" | "length">[],
  filters: ExchangeFilters,
  { words, weights }: Question,
): [id: string, score: number][] {
  return candidates.map(({ id, length }) => {
    const exchange = readSearchable(db, id);
    const isMatch = exchange && meetsPathFilters(exchange, filters);
    return [id, isMatch ? scoreOf(exchange, length, words, weights) : 0];
  });
}
