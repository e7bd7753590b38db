import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Paged } from "../api/use-pages.ts";
import { counted, dayName } from "../ui/format.ts";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { Time } from "../ui/time.tsx";
import { useOnScreen } from "../ui/use-on-screen.ts";

/** What either list says about an item. */
export type Row = {
  href: string;
  isOpen: boolean;
  at: string;
  title: ComponentChildren;
  excerpt?: ComponentChildren;
  facts: (string | null)[];
  badge?: ComponentChildren;
};

/** Enough rows to fill a screen. A step of paging goes on until it has them. */
export const ROWS_PER_STEP = 10;

type Props = {
  rows: Row[];
  paged: Paged<{ next_cursor: string | null; searched_back_to?: string }>;
  noun: string;
  empty: ComponentChildren;
  /** The rows are in the order of their times, so they stand under their days. */
  isByTime: boolean;
  /** What to know of the rows, if there are any. */
  note?: ComponentChildren;
};

export function Rows({ rows, paged, noun, empty, isByTime, note }: Props): VNode {
  const { error, isLoading, isStale, hasMore, loadMore } = paged;
  const reached = paged.pages.at(-1)?.searched_back_to;
  const scroller = useRef<HTMLDivElement>(null);
  const end = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scroller.current?.scrollTo(0, 0), [paged.pages[0]]);
  // A page that ended early used up the server's budget of work, so only the reader asks for the next.
  useOnScreen(end, () => rows.length > 0 && !error && !reached && loadMore(), `${isStale} ${rows.length}`);
  // Tab passes the list in one step, since a list that grows as one moves down it would have no end.
  const tabStop = rows.find((row) => row.isOpen) ?? rows[0];
  const days = Map.groupBy(rows, (row) => (isByTime ? dayName(row.at) : ""));

  function ending(): ComponentChildren {
    if (error) return <Failure error={error} retry={loadMore} />;
    if (isLoading) return <Loading what={`${noun}s`} rows={rows.length > 0 ? 1 : 6} />;
    if (!hasMore) return rows.length === 0 && empty;
    const button = (
      <button type="button" class="button" onClick={loadMore}>
        {isByTime ? "Look further back" : "Show more"}
      </button>
    );
    const extent = reached && (
      <p>
        The search has looked back to <Time at={reached} as="moment" />. Older {noun}s may match too.
      </p>
    );
    if (rows.length > 0)
      return (
        <div class="state">
          {extent}
          {button}
        </div>
      );
    return (
      <Empty icon="search" title="Nothing so far">
        {extent ?? <p>The newest part of the store has no match, and there is more to search.</p>}
        {button}
      </Empty>
    );
  }

  return (
    <div ref={scroller} class="rows" aria-busy={isStale}>
      {note && rows.length > 0 && (
        <p class="list-note" role="status">
          {note}
        </p>
      )}
      {[...days].map(([day, ofDay]) => (
        <div key={day}>
          {day && <h2 class="day">{day}</h2>}
          <ul>
            {ofDay.map((row) => (
              <RowLink key={row.href.split("?")[0]} row={row} isTabStop={row === tabStop} isByTime={isByTime} />
            ))}
          </ul>
        </div>
      ))}
      <div ref={end}>{ending()}</div>
      <p class={rows.length > 0 && !hasMore ? "tally" : "visually-hidden"} role="status">
        {isLoading || error ? "" : `${counted(rows.length, noun)}${hasMore ? " so far" : ""}`}
      </p>
    </div>
  );
}

function RowLink({ row, isTabStop, isByTime }: { row: Row; isTabStop: boolean; isByTime: boolean }): VNode {
  return (
    <li>
      <a class="row" href={row.href} tabIndex={isTabStop ? 0 : -1} aria-current={row.isOpen ? "true" : undefined}>
        <span class="row-title" dir="auto">
          {row.title}
        </span>
        <Time at={row.at} as={isByTime ? "clock" : "date"} />
        {row.excerpt && (
          <span class="row-excerpt" dir="auto">
            {row.excerpt}
          </span>
        )}
        <span class="row-facts">
          {row.badge}
          <span>{row.facts.filter(Boolean).join(" · ")}</span>
        </span>
      </a>
    </li>
  );
}
