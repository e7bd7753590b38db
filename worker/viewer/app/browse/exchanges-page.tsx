import type { VNode } from "preact";
import type { ExchangePage, ExchangeSummary } from "../../../../schema/api/exchange.ts";
import { withQuery } from "../api/client.ts";
import { usePages } from "../api/use-pages.ts";
import { FACET_NAMES, FilterBar, hasFilters } from "../filters/filter-bar.tsx";
import { ExchangeReader } from "../reader/exchange-reader.tsx";
import { OutcomeBadge } from "../reader/outcome-badge.tsx";
import { type CurrentRoute, FILTER_NAMES, hrefOf, pickParams } from "../route.ts";
import { excerptOf, Snippet } from "./excerpt.tsx";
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
  const isEmpty = rows.length === 0 && !paged.isLoading && !paged.error && !paged.hasMore;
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
  const { id, prompt_preview, response_preview, snippet } = exchange;
  const response = response_preview && excerptOf(response_preview);
  return {
    href: hrefOf({ ...route, id }),
    isOpen: id === route.id,
    at: exchange.started_at,
    title: prompt_preview ?? response,
    excerpt: snippet ? <Snippet text={snippet} /> : prompt_preview !== null && response,
    facts: [exchange.user, exchange.project, exchange.agent],
    badge: <OutcomeBadge exchange={exchange} />,
  };
}
