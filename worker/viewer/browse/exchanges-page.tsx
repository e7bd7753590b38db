import type { VNode } from "preact";
import type { ExchangePage, ExchangeSummary } from "../../../schema/api/exchange.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/use-pages.ts";
import { FACET_NAMES, FilterBar, hasFilters } from "../filters/filter-bar.tsx";
import { OriginBadge, OutcomeBadge } from "../reader/badges.tsx";
import { ExchangeReader } from "../reader/exchange-reader.tsx";
import { type CurrentRoute, FILTER_NAMES, hrefOf, pickParams } from "../route.ts";
import { linesOf } from "../text/excerpt.tsx";
import { NoMatch, NothingYet } from "./nothing.tsx";
import { asYouType } from "./query.ts";
import { ROWS_PER_STEP, type Row, Rows } from "./rows.tsx";
import { Split } from "./split.tsx";

export function ExchangesPage({ route }: { route: CurrentRoute }): VNode {
  const { params } = route;
  const q = asYouType(params.q ?? "");
  const path = withQuery("/v1/exchanges?view=summary", pickParams({ ...params, q }, ["q", ...FILTER_NAMES]));
  const paged = usePages<ExchangePage<ExchangeSummary>>(
    path,
    (fetched) => fetched.flatMap((page) => page.exchanges).length >= ROWS_PER_STEP,
  );
  const rows = paged.pages.flatMap((page) => page.exchanges).map((exchange) => rowOf(exchange, route));
  const isEmpty = rows.length === 0 && paged.isWhole;
  if (isEmpty && !q && !hasFilters(params) && route.id === undefined) return <NothingYet />;

  const list = (
    <>
      <FilterBar route={route} facets={FACET_NAMES} hasStatus />
      <Rows rows={rows} paged={paged} noun="exchange" empty={<NoMatch route={route} noun="exchange" />} />
    </>
  );
  return <Split route={route} list={list} reader={route.id && <ExchangeReader id={route.id} q={q} />} />;
}

function rowOf(exchange: ExchangeSummary, route: CurrentRoute): Row {
  const { id } = exchange;
  return {
    href: hrefOf({ ...route, id }),
    isOpen: id === route.id,
    at: exchange.started_at,
    ...linesOf(exchange),
    facts: [exchange.user, exchange.project, exchange.agent],
    badge: (
      <>
        <OriginBadge origin={exchange.origin} />
        <OutcomeBadge exchange={exchange} />
      </>
    ),
  };
}
