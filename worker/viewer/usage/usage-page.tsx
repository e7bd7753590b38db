import type { VNode } from "preact";
import type { Totals } from "../../../schema/api/totals.ts";
import { withQuery } from "../api/client.ts";
import { useRequest } from "../api/use-request.ts";
import { FACET_NAMES, FilterBar } from "../filters/filter-bar.tsx";
import type { Periods } from "../filters/period.tsx";
import { type CurrentRoute, hrefOf, pickParams } from "../route.ts";
import { compact, whole } from "../ui/format.ts";
import { Page } from "../ui/page.tsx";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { Breakdown } from "./breakdown.tsx";
import { Chart } from "./chart.tsx";
import { bucketsOf, MEASURES, type Measure, type Range, rangeOf } from "./days.ts";

const PERIODS: Periods = {
  unset: ["Last 30 days", "Last 30 days"],
  choices: [
    ["7d", "Last 7 days"],
    ["90d", "Last 90 days"],
    ["365d", "Last 365 days"],
    ["all", "All time"],
  ],
};

const MEASURE_NAMES = Object.keys(MEASURES) as Measure[];

export function UsagePage({ route }: { route: CurrentRoute }): VNode {
  const { params } = route;
  const range = rangeOf(params, Date.now());
  const query = pickParams({ ...params, since: range.since }, [...FACET_NAMES, "since", "until"]);
  const measure = MEASURE_NAMES.find((name) => name === params.measure) ?? "exchanges";
  const { data, error, isLoading, retry } = useRequest<Totals>(withQuery("/v1/stats?group_by=day", query));
  // Totals count every status, so the list must too.
  const listHref = ({ since, until }: Range): string =>
    hrefOf({ page: "exchanges", params: { ...query, since, until, status: "all" } });

  function content(): VNode {
    if (error) return <Failure error={error} retry={retry} />;
    if (!data) return <Loading what="the totals" />;
    if (data.groups.length === 0) return <NoUse route={route} />;
    return (
      <>
        <div class="card overview" aria-busy={isLoading}>
          <Tiles totals={data} measure={measure} route={route} />
          <Chart
            buckets={bucketsOf(data.groups, measure, range, Date.now())}
            measureName={MEASURES[measure]}
            hrefOf={listHref}
          />
        </div>
        <div class="card-grid">
          {FACET_NAMES.map((facet) => (
            <Breakdown key={facet} facet={facet} measure={measure} query={query} route={route} />
          ))}
        </div>
        <p class="footnote">
          Tokens are counted where an agent reports them, and input includes the cache.{" "}
          <a href={listHref(range)}>Show these exchanges</a>
        </p>
      </>
    );
  }

  return (
    <Page>
      <div class="sheet">
        <FilterBar route={route} facets={FACET_NAMES} periods={PERIODS} />
        {content()}
      </div>
    </Page>
  );
}

function Tiles({ totals, measure, route }: { totals: Totals; measure: Measure; route: CurrentRoute }): VNode {
  return (
    <nav class="tiles" aria-label="What the chart shows">
      {MEASURE_NAMES.map((name) => {
        const sum = totals.groups.reduce((total, group) => total + group[name], 0);
        const href = hrefOf({ ...route, params: { ...route.params, measure: name } });
        return (
          <a key={name} href={href} title={whole(sum)} aria-current={name === measure ? "true" : undefined}>
            {MEASURES[name]} <strong>{sum < 100_000 ? whole(sum) : compact(sum)}</strong>
          </a>
        );
      })}
    </nav>
  );
}

function NoUse({ route }: { route: CurrentRoute }): VNode {
  const isAllTime = route.params.since === "all";
  const allTime = hrefOf({ ...route, params: { ...route.params, since: "all", until: undefined } });
  return (
    <Empty icon="chart" title={isAllTime ? "No exchanges to count" : "No exchanges in this period"}>
      <a class="button" href={isAllTime ? "#/exchanges" : allTime}>
        {isAllTime ? "Go to the exchanges" : "Show all time"}
      </a>
    </Empty>
  );
}
