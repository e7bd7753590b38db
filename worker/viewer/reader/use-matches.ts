// Marks a search's matches with CSS highlights, which change no node, and steps through them.
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import type { Exchange, ExchangePage } from "../../../schema/api/exchange.ts";
import { usePages } from "../api/use-pages.ts";
import { bestMatch, countMatches, findMatches } from "./matches.ts";
import { elementIdOf, exchangeIdOf, readerPane, scrollToRange } from "./place.ts";
import type { Search, SearchFailure } from "./use-search.ts";
import type { ReaderWindow } from "./use-window.ts";

/** A match is known by its number in its exchange, since its range does not outlive a redraw. */
type Match = { exchangeId: string; number: number; range: Range };

export type Matches = {
  /** In the whole conversation, loaded or not. */
  count: number;
  /** From 1, or 0 before one has been shown. */
  position: number;
  /** Not all have been counted yet. */
  hasMore: boolean;
  failure: SearchFailure | null;
  step: (by: 1 | -1) => void;
  land: (exchangeId: string, which: "best" | "first" | "last") => void;
};

export function useMatches(search: Search, { thread, goTo }: ReaderWindow): Matches {
  const { finders, hits } = search;
  const [matches, setMatches] = useState<Match[]>([]);
  const [current, setCurrent] = useState<Omit<Match, "range"> | null>(null);
  const index = matches.findIndex((each) => each.exchangeId === current?.exchangeId && each.number === current.number);
  const loaded = new Set(thread.exchanges.map(({ id }) => id));
  const elsewhere = hits.filter(({ id }) => !loaded.has(id));
  const whole = usePages<ExchangePage<Exchange>>(elsewhere.length > 0 ? search.wholePath : null, () => false);
  const counts = useMemo(
    () => new Map(whole.pages.flatMap((page) => page.exchanges).map((hit) => [hit.id, countMatches(hit, finders)])),
    [whole.pages, finders],
  );
  const countIn = (some: Search["hits"]): number => some.reduce((sum, { id }) => sum + (counts.get(id) || 1), 0);

  useLayoutEffect(() => {
    if (finders.length === 0) return setMatches([]);
    const found = new WeakMap<Element, Range[]>();
    function find(changes: MutationRecord[]): void {
      for (const { target } of changes) found.delete((target as Element).closest(".exchange") ?? readerPane());
      const all = [...readerPane().querySelectorAll(".exchange.is-hit")].flatMap((exchange) => {
        const ranges = found.get(exchange) ?? findMatches(exchange, finders);
        found.set(exchange, ranges);
        return ranges.map((range, number) => ({ exchangeId: exchangeIdOf(exchange), number, range }));
      });
      setMatches(all);
    }
    find([]);
    // Pages arrive, code is coloured late, and long texts unfold.
    const observer = new MutationObserver(find);
    for (const chat of readerPane().querySelectorAll(".chat"))
      observer.observe(chat, { childList: true, subtree: true });
    return () => observer.disconnect();
  }, [finders]);

  useHighlight("match", matches);
  useHighlight("current-match", matches.slice(index, index + 1));

  function show({ exchangeId, number, range }: Match): void {
    scrollToRange(range);
    setCurrent({ exchangeId, number });
  }

  function land(exchangeId: string, which: "best" | "first" | "last"): void {
    const exchange = document.getElementById(elementIdOf(exchangeId));
    if (!exchange) return;
    const ranges = findMatches(exchange, finders);
    const best = which === "best" ? bestMatch(exchange, finders) : undefined;
    const isBest = (range: Range): boolean => best?.compareBoundaryPoints(Range.START_TO_START, range) !== -1;
    const number = which === "first" ? 0 : ranges.findLastIndex(isBest);
    const range = ranges[number];
    if (range) show({ exchangeId, number, range });
    else setCurrent(null);
  }

  /** Past the loaded matches it goes to the next exchange that has one, and past the last to the first. */
  function step(by: 1 | -1): void {
    const inOrder = <Item>(items: Item[]): Item[] => (by === 1 ? items : items.toReversed());
    const middle = readerPane().getBoundingClientRect().top + (by === 1 ? 0 : readerPane().clientHeight);
    const isAhead = ({ range }: Match): boolean => by * (range.getBoundingClientRect().top - middle) > 0;
    const next = index === -1 ? inOrder(matches).find(isAhead) : matches[index + by];
    const edge = inOrder(thread.exchanges).at(-1)?.started_at ?? "";
    const hit = inOrder(elsewhere).find(({ started_at }) => by * started_at.localeCompare(edge) >= 0);
    const far = hit ?? inOrder(elsewhere)[0];
    const near = next ?? (far ? undefined : inOrder(matches)[0]);
    // Another exchange may not be loaded or formatted yet, so `goTo` brings it up first.
    const exchangeId = near?.exchangeId ?? far?.id;
    if (near && near.exchangeId === current?.exchangeId) show(near);
    else if (exchangeId) goTo({ at: "match", exchangeId, which: by === 1 ? "first" : "last" });
  }

  const earlier = elsewhere.filter(({ started_at }) => started_at < (thread.exchanges[0]?.started_at ?? ""));
  return {
    count: matches.length + countIn(elsewhere),
    position: index === -1 ? 0 : countIn(earlier) + index + 1,
    hasMore: elsewhere.length > 0 && !whole.isWhole,
    failure: search.failure ?? (whole.error && { error: whole.error, retry: whole.loadMore }),
    step,
    land,
  };
}

function useHighlight(name: string, matches: Match[]): void {
  useLayoutEffect(() => {
    if (matches.length === 0 || !CSS.highlights) return undefined;
    const highlight = new Highlight();
    for (const { range } of matches) highlight.add(range);
    CSS.highlights.set(name, highlight);
    return () => void CSS.highlights.delete(name);
  });
}
