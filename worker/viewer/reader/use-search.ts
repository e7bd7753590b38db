import { useMemo } from "preact/hooks";
import type { ExchangePage, ExchangeSummary } from "../../../schema/api/exchange.ts";
import { piecesOf, readClause } from "../../../schema/search/clauses.ts";
import { type Finder, finderOf } from "../../../schema/search/matches.ts";
import { withoutFiller } from "../../../schema/search/sentence.ts";
import { type ApiError, withQuery } from "../api/client.ts";
import { usePages } from "../api/use-pages.ts";
import { markedIn } from "../text/excerpt.tsx";

export type Query = { q: string; sort?: string | undefined };

/** What to mark, and the exchanges to mark it in, oldest first. They need not be loaded. */
export type Search = {
  finders: Finder[];
  hits: Pick<ExchangeSummary, "id" | "started_at">[];
  /** The request that gives the hits with their whole texts. */
  wholePath: string | null;
  failure: SearchFailure | null;
};

export type SearchFailure = { error: ApiError; retry: () => void };

/** The list's search, asked again of one conversation or exchange. Null until it has answered. */
export function useSearch({ q, sort }: Query, scope: Record<string, string>): Search | null {
  const path = withQuery("/v1/exchanges?limit=200", { ...scope, q });
  const byRelevance = `${path}&sort=relevance`;
  const { pages, isStale, isFallback, error, loadMore } = usePages<ExchangePage<ExchangeSummary>>(
    q ? `${sort === "relevance" ? byRelevance : path}&view=summary` : null,
    () => false,
    (all) =>
      sort !== "relevance" && all.every((page) => page.exchanges.length === 0) ? `${byRelevance}&view=summary` : null,
  );
  return useMemo(() => {
    if (!q) return { finders: [], hits: [], wholePath: null, failure: null };
    if (isStale) return null;
    const hits = pages.flatMap((page) => page.exchanges).sort((a, b) => a.started_at.localeCompare(b.started_at));
    // Only the server knows which words of a question count, and in which forms. Its snippets show them.
    const words = hits.flatMap(({ snippet }) => markedIn(snippet ?? "")).map((word) => word.toLowerCase());
    const isRanked = isFallback || sort === "relevance";
    const clauses = (isRanked ? [...new Set(words)] : piecesOf(q)).flatMap((piece) => readClause(piece));
    const finders = withoutFiller(clauses).map(finderOf);
    return { finders, hits, wholePath: isRanked ? byRelevance : path, failure: error && { error, retry: loadMore } };
  }, [q, pages, isStale, error]);
}
