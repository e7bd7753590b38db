import type { VNode } from "preact";
import type { Totals } from "../../../schema/api/totals.ts";
import { withQuery } from "../api/client.ts";
import { useRequest } from "../api/use-request.ts";
import { FACETS, type Facet } from "../filters/filter-bar.tsx";
import { type CurrentRoute, hrefOf } from "../route.ts";
import { Bar } from "../ui/badge.tsx";
import { compact, whole } from "../ui/format.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { useFirstRows } from "../ui/use-first-rows.tsx";
import type { Measure } from "./days.ts";

const FIRST_ROWS = 8;

type Props = { facet: Facet; measure: Measure; query: Record<string, string>; route: CurrentRoute };

/** Totals by user, project, model or agent. Choosing one narrows the whole page to it. */
export function Breakdown({ facet, measure, query, route }: Props): VNode {
  const { data, error, isLoading, retry } = useRequest<Totals>(withQuery(`/v1/stats?group_by=${facet}`, query));
  const groups = data?.groups.toSorted((a, b) => b[measure] - a[measure]) ?? [];
  const [shown, toggle] = useFirstRows(groups, FIRST_ROWS);
  if (error) return <Failure error={error} retry={retry} />;
  if (!data) return <Loading what={`the totals by ${facet}`} rows={2} />;
  const most = groups[0]?.[measure] || 1;
  return (
    <div class="card breakdown" aria-busy={isLoading}>
      <table aria-label={`Totals by ${facet}`}>
        <thead>
          <tr>
            <th scope="col">{FACETS[facet]}</th>
            <th scope="col">Exchanges</th>
            <th scope="col">Input</th>
            <th scope="col">Output</th>
          </tr>
        </thead>
        <tbody>
          {shown.map((group) => (
            <tr key={group.key}>
              <th scope="row">
                {group.key === null ? (
                  <span class="muted">Not reported</span>
                ) : (
                  <a href={hrefOf({ ...route, params: { ...route.params, [facet]: group.key } })}>{group.key}</a>
                )}
                <Bar share={group[measure] / most} />
              </th>
              <td>{whole(group.exchanges)}</td>
              <TokenCell count={group.input_tokens} />
              <TokenCell count={group.output_tokens} />
            </tr>
          ))}
        </tbody>
      </table>
      {toggle}
    </div>
  );
}

/** No turn uses no tokens, so zero means that the agent does not say. */
function TokenCell({ count }: { count: number }): VNode {
  return <td title={count > 0 ? `${whole(count)} tokens` : "Not reported"}>{count > 0 ? compact(count) : "–"}</td>;
}
