import type { VNode } from "preact";
import type { Grouping, Totals } from "../../../schema/api/totals.ts";
import { localZone } from "../../../schema/time.ts";
import type { Api } from "../api/client.ts";
import { useRequest } from "../api/use-request.ts";
import { changeParams, FACET_NAMES, FilterBar } from "../filters/filter-bar.tsx";
import { CALENDAR_PERIODS, type Periods, ReversedDates } from "../filters/period.tsx";
import { type Choice, Pill } from "../filters/pill.tsx";
import { isReversed, localToday, rangeOf } from "../filters/range.ts";
import { type CurrentRoute, hrefOf, pickParams } from "../route.ts";
import { useSession } from "../session/session.ts";
import { DownloadButton } from "../ui/download-button.tsx";
import { Page } from "../ui/page.tsx";
import { Empty, Failure, Loading } from "../ui/states.tsx";
import { Breakdown, exchangesHref, GROUPINGS, statsPath } from "./breakdown.tsx";
import { Chart } from "./chart.tsx";
import { CostNote } from "./cost-note.tsx";
import { bucketsOf } from "./days.ts";
import { figureOf, figureText, MEASURE_NAMES, MEASURES, type Measure } from "./measures.ts";

const PERIODS: Periods = {
  unset: ["Last 30 days", "Last 30 days"],
  choices: [
    ...CALENDAR_PERIODS,
    ["7d", "Last 7 days"],
    ["90d", "Last 90 days"],
    ["365d", "Last 365 days"],
    ["all", "All time"],
  ],
};

const GROUPING_NAMES = Object.keys(GROUPINGS) as Grouping[];

type Shared = { measure: Measure; query: Record<string, string>; route: CurrentRoute };

export function UsagePage({ route }: { route: CurrentRoute }): VNode {
  const { params } = route;
  const { identity } = useSession();
  const range = rangeOf(params.since || params.until ? params : { since: "30d" });
  const query: Shared["query"] = {
    ...pickParams(params, [...FACET_NAMES, "branch"]),
    ...pickParams(range, ["since", "until"]),
    tz: localZone(),
  };
  const measure = MEASURE_NAMES.find((name) => name === params.measure) ?? "exchanges";
  const shared = { measure, query, route };
  const { data, error, isLoading, retry } = useRequest<Totals>(statsPath(["day"], query));

  function content(): VNode {
    if (isReversed(range)) return <ReversedDates route={route} />;
    if (error) return <Failure error={error} retry={retry} />;
    if (!data) return <Loading what="the totals" />;
    if (data.groups.length === 0) return <NoUse route={route} />;
    return (
      <>
        <div class="card overview" aria-busy={isLoading}>
          <Tiles totals={data} measure={measure} route={route} />
          <Chart
            buckets={bucketsOf(data.groups, measure, range, localToday())}
            measure={measure}
            hrefOf={({ since, until }) => exchangesHref({ ...query, since, until })}
          />
          <CostNote totals={data} />
        </div>
        <div class="card-grid">
          {(["user", "project", "model", "agent"] as const).map((facet) => (
            <Breakdown key={facet} by={[facet]} {...shared} />
          ))}
        </div>
        <ChosenBreakdown {...shared} />
        <p class="footnote">
          Input includes the cache. <a href={exchangesHref(query)}>Show these exchanges</a>
        </p>
      </>
    );
  }

  return (
    <Page>
      <div class="sheet usage">
        <FilterBar route={route} filters={[...FACET_NAMES, "branch"]} periods={PERIODS} />
        {!identity.can.includes("totals_all") && <p class="callout">Only your own exchanges are counted here.</p>}
        {content()}
      </div>
    </Page>
  );
}

function Tiles({ totals, measure, route }: { totals: Totals; measure: Measure; route: CurrentRoute }): VNode {
  return (
    <nav class="tiles" aria-label="What the chart shows">
      {MEASURE_NAMES.map((name) => (
        <a
          key={name}
          href={hrefOf({ ...route, params: { ...route.params, measure: name } })}
          aria-current={name === measure ? "true" : undefined}
        >
          {MEASURES[name]} <strong>{figureText(figureOf(totals.groups, name), name)}</strong>
        </a>
      ))}
    </nav>
  );
}

/** The table whose groupings the reader chooses, and can download. */
function ChosenBreakdown({ measure, query, route }: Shared): VNode {
  const first = GROUPING_NAMES.find((name) => name === route.params.group_by) ?? "day";
  const others = GROUPING_NAMES.filter((name) => name !== first);
  const by: [Grouping, ...Grouping[]] = [first, ...others.filter((name) => name === route.params.then_by)];
  const choices = (names: Grouping[], lead: string): Choice[] =>
    names.map((name) => [name, `${lead} ${GROUPINGS[name].toLowerCase()}`]);
  // `Response.text()` drops the byte order mark, by which a spreadsheet knows UTF-8, so it is put back.
  const readCsv = async (api: Api): Promise<Blob> =>
    new Blob(["\ufeff", (await api.text(statsPath(by, { ...query, format: "csv" }))).text], { type: "text/csv" });
  return (
    <Breakdown by={by} measure={measure} query={query} route={route}>
      <div class="filters">
        <Pill
          label="Group by"
          unset={["By day", "By day"]}
          value={first === "day" ? "" : first}
          choices={choices(GROUPING_NAMES.slice(1), "By")}
          onChange={(group_by) => changeParams({ group_by })}
        />
        <Pill
          label="Then by"
          unset={["Then by", "No second grouping"]}
          value={by[1]}
          choices={choices(others, "Then by")}
          onChange={(then_by) => changeParams({ then_by })}
        />
        <DownloadButton
          label="Download CSV"
          title="Download every row of this table"
          name={`${["turnlog-usage-by", ...by, query.since, query.until].filter(Boolean).join("-")}.csv`}
          read={readCsv}
        />
      </div>
    </Breakdown>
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
