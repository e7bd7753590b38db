import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { whole } from "../ui/format.ts";
import { IconButton } from "../ui/icon.tsx";
import { reveal } from "../ui/reveal.ts";
import { useKeys } from "../ui/use-keys.ts";
import {
  currentExchange,
  elementIdOf,
  exchangeIdOf,
  keepPlace,
  readerPane,
  scrollToPlace,
  tabFromPlace,
} from "./place.ts";
import { type Matches, useMatches } from "./use-matches.ts";
import type { Search } from "./use-search.ts";
import type { ReaderWindow } from "./use-window.ts";

/** The place is saved in the history entry, and Safari refuses more than 100 changes of that in 10 seconds. */
const KEEP_AFTER_MS = 110;

/**
 * The bar that shows the reader's position and matches. It also does all scrolling: for its buttons, the keys, and each
 * `Landing`.
 */
export function Navigator({ window, search }: { window: ReaderWindow; search: Search }): VNode | null {
  const { view, thread, landing, goTo, extend } = window;
  const { exchanges, offset } = thread;
  const total = thread.summary?.exchanges ?? exchanges.length;
  const matches = useMatches(search, window);
  const [currentId, setCurrentId] = useState<string>();
  const indexOf = (id: string | undefined): number => exchanges.findIndex((exchange) => exchange.id === id);
  const idInView = (): string | undefined => {
    const exchange = currentExchange();
    return exchange && exchangeIdOf(exchange);
  };

  useLayoutEffect(() => {
    land(window, matches);
    setCurrentId(idInView());
  }, [landing]);

  useLayoutEffect(() => {
    const listening = new AbortController();
    let timer: number | undefined;
    function follow(): void {
      setCurrentId(idInView());
      clearTimeout(timer);
      timer = setTimeout(() => keepPlace(view), KEEP_AFTER_MS);
    }
    for (const event of ["scroll", "focusin", "click"]) readerPane().addEventListener(event, follow, listening);
    readerPane().addEventListener("keydown", tabFromPlace, listening);
    addEventListener("hashchange", () => clearTimeout(timer), listening);
    return () => {
      listening.abort();
      clearTimeout(timer);
    };
  }, [view]);

  function step(by: 1 | -1): void {
    const next = exchanges[indexOf(idInView()) + by];
    if (next) reveal(elementIdOf(next.id));
    else extend(by === 1 ? "later" : "earlier", true);
  }

  const toStart = (): void => goTo({ at: "start" });
  const toEnd = (): void => goTo({ at: "end" });
  useKeys({ Home: toStart, End: toEnd }, ".reader-pane");
  useKeys({
    n: () => step(1),
    p: () => step(-1),
    g: toStart,
    G: toEnd,
    m: () => matches.step(1),
    M: () => matches.step(-1),
  });

  const hasMatches = !matches.failure && matches.count > 0;
  if (total < 2 && !hasMatches && !matches.failure) return null;
  return (
    <nav class="navigator" aria-label="In this conversation">
      {total > 1 && (
        <div>
          <IconButton icon="top" label="Go to the start" onClick={toStart} />
          <span class="position">
            {whole(offset + Math.max(indexOf(currentId), 0) + 1)} of {whole(total)}
          </span>
          <IconButton icon="bottom" label="Go to the end" onClick={toEnd} />
        </div>
      )}
      {matches.failure && (
        <div role="alert" title={matches.failure.error.message}>
          <span class="match-count">The search failed</span>
          <IconButton icon="refresh" label="Search again" onClick={matches.failure.retry} />
        </div>
      )}
      {hasMatches && (
        <div>
          <IconButton icon="up" label="Previous match" onClick={() => matches.step(-1)} />
          <span class="match-count" role="status">
            {matchLabel(matches)}
          </span>
          <IconButton icon="down" label="Next match" onClick={() => matches.step(1)} />
        </div>
      )}
    </nav>
  );
}

function matchLabel({ count, position, hasMore }: Matches): string {
  const all = `${whole(count)}${hasMore ? "+" : ""}`;
  return position > 0 ? `Match ${whole(position)} of ${all}` : `${all} ${all === "1" ? "match" : "matches"}`;
}

function land({ landing, thread }: ReaderWindow, matches: Matches): void {
  const pane = readerPane();
  // The focus follows only if it was in the reader. Someone who moves down the list keeps it there.
  const hasFocus = pane.contains(document.activeElement) || document.activeElement === document.body;
  if (landing.at === "place") scrollToPlace(landing);
  else if (landing.at === "exchange") reveal(landing.elementId ?? elementIdOf(landing.exchangeId));
  else if (landing.at === "match") {
    const { exchangeId, which } = landing;
    const exchange = document.getElementById(elementIdOf(exchangeId));
    if (thread.offset === 0 && exchangeId === thread.exchanges[0]?.id) pane.scrollTo(0, 0);
    else exchange?.scrollIntoView({ block: "start" });
    if (which !== "best" && !document.activeElement?.closest(".navigator")) exchange?.focus({ preventScroll: true });
    matches.land(exchangeId, which);
  } else if (landing.at === "end") reveal(elementIdOf(thread.exchanges.at(-1)?.id ?? ""));
  else {
    if (hasFocus) pane.focus();
    pane.scrollTo(0, 0);
  }
}
