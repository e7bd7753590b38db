// A volume's share of a search by relevance, whose steps read-relevant.ts explains.
import { toExchange } from "../../core/merge/exchange.ts";
import { meetsPathFilters } from "../../core/search/paths.ts";
import { expressionOf, scoreOf, type Word } from "../../core/search/relevance.ts";
import type { View } from "../../core/view.ts";
import { seqRange } from "../position.ts";
import type { Database } from "../sqlite.ts";
import { type ExchangeFilters, filterTerms, type Key } from "./find.ts";
import { readTurn } from "./rows.ts";
import { viewTerms } from "./view.ts";

/** Of a word that more exchanges have, only the newest make candidates. It still counts in every candidate's score. */
const MOST_MATCHES = 20_000;

export type Candidate = Key & { score: number };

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

/** The exchanges whose words weigh most together, and among equals the newest. */
export function findCandidates(
  db: Database,
  filters: ExchangeFilters,
  words: Word[],
  weights: number[],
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
  const best = [...scores].sort(([seqA, a], [seqB, b]) => b - a || seqB - seqA).slice(0, limit);
  return best.flatMap(([seq, score]) => {
    const key = db.first<Key>("SELECT seq, id, bytes FROM exchanges WHERE seq = ?", seq);
    return key ? { ...key, score } : [];
  });
}

/** Each exchange's score from its own text. It is 0 for one that does not match after all. */
export function scoreExchanges(
  db: Database,
  ids: string[],
  filters: ExchangeFilters,
  words: Word[],
  weights: number[],
): [id: string, score: number][] {
  return ids.map((id) => {
    const turn = readTurn(db, id)?.turn;
    const exchange = turn && toExchange(turn);
    const isMatch = exchange && meetsPathFilters(exchange, filters);
    return [id, isMatch ? scoreOf(exchange, words, weights) : 0];
  });
}
