// A search by relevance has three steps. The volumes count each word's matches in the view, which gives the words their
// weights. They then offer the exchanges whose words weigh most, from the index alone. The best of all those are scored
// on their texts.
import { LIMITS } from "../../schema/limits.ts";
import { headItemsOrOne } from "../../schema/measure.ts";
import { weightOf, wordsOf } from "../core/search/relevance.ts";
import type { Positioned } from "./merge-volumes.ts";
import { askEach, type Objects } from "./objects.ts";
import { comparePositions, type Position, volumesWithin } from "./position.ts";
import { type Found, readFound } from "./read-exchanges.ts";
import type { ExchangeFilters } from "./volume/find.ts";
import type { Candidate } from "./volume/relevance.ts";

/** How much text is read to score the candidates. */
const SCORED_BYTES = 2 * LIMITS.pageBytes;

/** `next` is how many results the next page skips. */
export type RelevantPage = { found: Found[]; next: number | null };

export async function listRelevant(
  objects: Objects,
  filters: ExchangeFilters,
  { limit, skip }: { limit: number; skip: number },
): Promise<RelevantPage> {
  const words = wordsOf(filters.clauses ?? []);
  if (words.length === 0) return { found: [], next: null };
  const all = await objects.directory.volumes();
  const counts = await Promise.all(all.map(({ number }) => objects.volume(number).countMatches(words, filters.view)));
  const total = counts.reduce((sum, { exchanges }) => sum + exchanges, 0);
  const weights = words.map((_, index) =>
    weightOf(
      counts.reduce((sum, { matches }) => sum + (matches[index] ?? 0), 0),
      total,
    ),
  );

  const allBytes = counts.reduce((sum, { exchanges, usualBytes }) => sum + exchanges * usualBytes, 0);
  const question = { words, weights, usualBytes: allBytes / total || 1 };

  const best = (a: Positioned<Candidate>, b: Positioned<Candidate>): number =>
    b.score - a.score || comparePositions(b.position, a.position);
  const offered = await askEach(
    volumesWithin(all, filters),
    ({ number }) => number,
    async (number) => {
      const candidates = await objects.volume(number).findCandidates(filters, question, LIMITS.relevantResults);
      return candidates.map((candidate) => ({ ...candidate, position: [candidate.seq, number] satisfies Position }));
    },
  );
  const candidates = headItemsOrOne(offered.sort(best).slice(0, LIMITS.relevantResults), SCORED_BYTES, ({ bytes }) =>
    Math.min(bytes, SCORED_BYTES / 20),
  );
  const scores = new Map(
    await askEach(
      candidates,
      ({ position }) => position[1],
      (number, own) => objects.volume(number).scoreExchanges(own, filters, question),
    ),
  );
  const scored = candidates
    .map((candidate) => ({ ...candidate, score: scores.get(candidate.id) ?? 0 }))
    .filter(({ score }) => score > 0)
    .sort(best);
  // A conversation keeps to its subject, so its turns would fill a page. Each one's best comes before any other.
  const byConversation = Map.groupBy(scored, ({ conversation_id, id }) => conversation_id ?? id);
  const firsts = new Set(Array.from(byConversation.values(), ([first]) => first));
  const ranked = [...scored.filter((one) => firsts.has(one)), ...scored.filter((one) => !firsts.has(one))];
  const keys = headItemsOrOne(ranked.slice(skip, skip + limit), LIMITS.pageBytes, ({ bytes }) => bytes);
  return {
    found: await readFound(objects, keys, { ...filters, clauses: words.map(({ marked }) => marked) }),
    next: skip + keys.length < ranked.length ? skip + keys.length : null,
  };
}
