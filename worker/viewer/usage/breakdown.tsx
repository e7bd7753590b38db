import type { ComponentChildren, VNode } from "preact";
import type { Grouping, Totals } from "../../../schema/api/totals.ts";
import { withQuery } from "../api/client.ts";
import { useRequest } from "../api/use-request.ts";
import { FACETS } from "../filters/filter-bar.tsx";
import { type CurrentRoute, hrefOf, type Params } from "../route.ts";
import { Bar } from "../ui/badge.tsx";
import { dateRange, monthName } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Failure, Loading } from "../ui/states.tsx";
import { useFirstRows } from "../ui/use-first-rows.tsx";
import { daysOf } from "./days.ts";
import { figureOf, figureText, MEASURE_NAMES, type Measure } from "./measures.ts";

export const GROUPINGS: Record<Grouping, string> = { day: "Day", month: "Month", ...FACETS, branch: "Branch" };

const FIRST_ROWS = 8;
const COLUMNS: Record<Measure, string> = {
  exchanges: "Exchanges",
  input_tokens: "Input",
  output_tokens: "Output",
  cost_usd: "Cost",
};

type Group = Totals["groups"][number];

/** `query` holds the page's filters as the API takes them. `children` stand above the table. */
type Props = {
  by: [Grouping, ...Grouping[]];
  measure: Measure;
  query: Record<string, string>;
  route: CurrentRoute;
  children?: ComponentChildren;
};

export function statsPath([group_by, then_by]: Props["by"], query: Props["query"]): string {
  return withQuery("/v1/stats", { group_by, ...(then_by && { then_by }), ...query });
}

/** Totals count every status, so the list must too. */
export function exchangesHref(filters: Params): string {
  return hrefOf({ page: "exchanges", params: { ...filters, status: "all" } });
}

/** Totals by one grouping or two. A row leads to its exchanges, and its funnel narrows the whole page to it. */
export function Breakdown({ by, measure, query, route, children }: Props): VNode {
  return (
    <div class="card breakdown">
      {children}
      <Table key={by.join()} by={by} measure={measure} query={query} route={route} />
    </div>
  );
}

function Table({ by, measure, query, route }: Props): VNode {
  const { data, error, isLoading, retry } = useRequest<Totals>(statsPath(by, query));
  const title = by
    .map((grouping) => GROUPINGS[grouping])
    .join(" and ")
    .toLowerCase();
  const size = (group: Group): number => group[measure] ?? 0;
  const [shown, toggle] = useFirstRows(inOrder(data?.groups ?? [], by, size), FIRST_ROWS);
  if (error) return <Failure error={error} retry={retry} />;
  if (!data) return <Loading what={`the totals by ${title}`} rows={2} />;
  const most = data.groups.reduce((highest, group) => Math.max(highest, size(group)), 0);
  return (
    <>
      <table aria-label={`Totals by ${title}`} aria-busy={isLoading}>
        <thead>
          <tr>
            <th scope="col">{title}</th>
            {MEASURE_NAMES.map((name) => (
              <th key={name} scope="col">
                {COLUMNS[name]}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {shown.map((group) => (
            <tr key={`${group.key} ${group.subkey}`}>
              <th scope="row">
                <GroupName group={group} by={by} query={query} route={route} />
                <Bar share={size(group) / most} />
              </th>
              {MEASURE_NAMES.map((name) => {
                const figure = figureOf([group], name);
                return (
                  <td key={name} class={figure.value === null ? "muted" : undefined}>
                    {figureText(figure, name)}
                  </td>
                );
              })}
            </tr>
          ))}
        </tbody>
      </table>
      {toggle}
    </>
  );
}

function isTime(grouping: Grouping | undefined): grouping is "day" | "month" {
  return grouping === "day" || grouping === "month";
}

/** The latest or the largest first, at either level. */
function inOrder(groups: Group[], by: Props["by"], size: (group: Group) => number): Group[] {
  const total = (some: Group[]): number => some.reduce((sum, group) => sum + size(group), 0);
  const arrange = (all: Group[], name: "key" | "subkey", grouping: Grouping | undefined): Group[][] =>
    [...Map.groupBy(all, (group) => group[name] ?? "")]
      .sort(([keyA, a], [keyB, b]) => (isTime(grouping) ? keyB.localeCompare(keyA) : total(b) - total(a)))
      .map(([, some]) => some);
  return arrange(groups, "key", by[0]).flatMap((some) => arrange(some, "subkey", by[1]).flat());
}

function GroupName({ group, by, query, route }: Omit<Props, "measure"> & { group: Group }): VNode {
  const filters: Params = {};
  const names = by.map((grouping, level) => {
    const key = level === 0 ? group.key : group.subkey;
    if (!key) return null;
    if (!isTime(grouping)) filters[grouping] = key;
    else Object.assign(filters, daysOf(key, { ...query, ...filters }));
    return grouping === "day" ? dateRange(key, key) : grouping === "month" ? monthName(key) : key;
  });
  const name = names.map((each) => each ?? "Not reported").join(" · ");
  // No filter finds the exchanges that lack a name.
  if (names.includes(null)) return <span class="muted">{name}</span>;
  return (
    <span class="group-name">
      <a href={exchangesHref({ ...query, ...filters })}>{name}</a>
      <a
        class="narrow"
        href={hrefOf({ ...route, params: { ...route.params, ...filters } })}
        title="Count only these"
        aria-label={`Count only ${name}`}
      >
        <Icon name="funnel" />
      </a>
    </span>
  );
}
