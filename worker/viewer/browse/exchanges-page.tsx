import type { ComponentChildren, VNode } from "preact";
import type { ExchangePage, ExchangeSummary } from "../../../schema/api/exchange.ts";
import { isSentence } from "../../../schema/search/sentence.ts";
import { localZone } from "../../../schema/time.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/use-pages.ts";
import { changeParams, FilterBar, hasFilters } from "../filters/filter-bar.tsx";
import { Pill } from "../filters/pill.tsx";
import { rangeOf } from "../filters/range.ts";
import { OriginBadge, OutcomeBadge } from "../reader/badges.tsx";
import { ExchangeReader } from "../reader/exchange-reader.tsx";
import { type CurrentRoute, FILTER_NAMES, hrefOf, pickParams } from "../route.ts";
import { linesOf } from "../text/excerpt.tsx";
import { NoMatch, NothingYet } from "./nothing.tsx";
import { asYouType } from "./query.ts";
import { ROWS_PER_STEP, type Row, Rows } from "./rows.tsx";
import { Split } from "./split.tsx";

const BEST = "Best match first";
const NEWEST = "Newest first, with all of the words";

export function ExchangesPage({ route }: { route: CurrentRoute }): VNode {
  const { params } = route;
  const q = asYouType(params.q ?? "");
  // A sentence is ranked and keywords are listed by time, unless the URL asks for the other order.
  const isRankedByDefault = isSentence(params.q ?? "");
  const otherSort = isRankedByDefault ? "time" : "relevance";
  const usesOtherSort = params.sort === otherSort;
  const isRanked = usesOtherSort ? !isRankedByDefault : isRankedByDefault;
  const sort = q && isRanked ? "relevance" : undefined;
  const { since, until } = rangeOf(params);
  const status = params.status ?? "all";
  const query = pickParams({ ...params, q, sort, since, until, status }, ["q", "sort", ...FILTER_NAMES]);
  const path = withQuery("/v1/exchanges?view=summary", { ...query, tz: localZone() });
  const paged = usePages<ExchangePage<ExchangeSummary>>(
    path,
    (fetched) => fetched.flatMap((page) => page.exchanges).length >= ROWS_PER_STEP,
    (pages) => (q && !sort && pages.every((page) => page.exchanges.length === 0) ? `${path}&sort=relevance` : null),
  );
  const rows = paged.pages.flatMap((page) => page.exchanges).map((exchange) => rowOf(exchange, route));
  const isEmpty = rows.length === 0 && paged.isWhole;
  if (isEmpty && !q && !hasFilters(params) && route.id === undefined) return <NothingYet />;

  const list = (
    <>
      <FilterBar
        route={route}
        filters={["user", "project", "model", "agent", "shared"]}
        more={["file", "path", "repo", "branch", "origin", "status"]}
      >
        {q && (
          <Pill
            label="Order"
            unset={isRankedByDefault ? [BEST, BEST] : [paged.isFallback ? BEST : "Newest first", NEWEST]}
            value={usesOtherSort ? otherSort : undefined}
            choices={[[otherSort, isRankedByDefault ? NEWEST : BEST]]}
            onChange={(order) => changeParams({ sort: order })}
          />
        )}
      </FilterBar>
      <Rows
        rows={rows}
        paged={paged}
        noun="exchange"
        empty={<NoMatch route={route} noun="exchange" />}
        isByTime={!sort && !paged.isFallback}
        note={noteOf(paged.isFallback, params.path ?? params.file)}
      />
    </>
  );
  return <Split route={route} list={list} reader={route.id && <ExchangeReader id={route.id} query={{ q, sort }} />} />;
}

function noteOf(isFallback: boolean, file: string | undefined): ComponentChildren {
  if (isFallback) return "Nothing has all of these words. These are the best matches for any of them.";
  return (
    file && (
      <>
        Turns that edited or attached <code>{file}</code>. Edits by hand or by a shell command are not seen, and an
        earlier name of the file has a history of its own.
      </>
    )
  );
}

function rowOf(exchange: ExchangeSummary, route: CurrentRoute): Row {
  const { id } = exchange;
  return {
    href: hrefOf({ ...route, id }),
    isOpen: id === route.id,
    at: exchange.started_at,
    ...linesOf(exchange),
    facts: [...(exchange.paths ?? []), exchange.user, exchange.project, exchange.agent, exchange.branch],
    badge: (
      <>
        <OriginBadge origin={exchange.origin} />
        <OutcomeBadge exchange={exchange} />
      </>
    ),
  };
}
