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

type Props = { rows: Row[]; paged: Paged<unknown>; noun: string; empty: ComponentChildren };

export function Rows({ rows, paged, noun, empty }: Props): VNode {
  const { error, isLoading, isStale, hasMore, loadMore } = paged;
  const scroller = useRef<HTMLDivElement>(null);
  const end = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => scroller.current?.scrollTo(0, 0), [paged.pages[0]]);
  useOnScreen(end, () => rows.length > 0 && !error && loadMore(), `${isStale} ${rows.length}`);
  // Tab passes the list in one step, since a list that grows as one moves down it would have no end.
  const tabStop = rows.find((row) => row.isOpen) ?? rows[0];
  const days = Map.groupBy(rows, (row) => dayName(row.at));

  function ending(): ComponentChildren {
    if (error) return <Failure error={error} retry={loadMore} />;
    if (isLoading) return <Loading what={`${noun}s`} rows={rows.length > 0 ? 1 : 6} />;
    if (!hasMore) return rows.length === 0 && empty;
    const button = (
      <button type="button" class="button" onClick={loadMore}>
        Look further back
      </button>
    );
    if (rows.length > 0) return <div class="state">{button}</div>;
    return (
      <Empty icon="search" title="Nothing so far">
        <p>The newest part of the store has no match, and there is more to search.</p>
        {button}
      </Empty>
    );
  }

  return (
    <div ref={scroller} class="rows" aria-busy={isStale}>
      {[...days].map(([day, ofDay]) => (
        <div key={day}>
          <h2 class="day">{day}</h2>
          <ul>
            {ofDay.map((row) => (
              <RowLink key={row.href.split("?")[0]} row={row} isTabStop={row === tabStop} />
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

function RowLink({ row, isTabStop }: { row: Row; isTabStop: boolean }): VNode {
  return (
    <li>
      <a class="row" href={row.href} tabIndex={isTabStop ? 0 : -1} aria-current={row.isOpen ? "true" : undefined}>
        <span class="row-title" dir="auto">
          {row.title}
        </span>
        <Time at={row.at} as="clock" />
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
