import type { VNode } from "preact";
import { type CurrentRoute, FILTER_NAMES, hrefOf, navigate, type Params } from "../route.ts";
import { Period, type Periods } from "./period.tsx";
import { type Choice, Pill } from "./pill.tsx";
import { useChoices } from "./use-choices.ts";

export const FACETS = { user: "User", project: "Project", model: "Model", agent: "Agent" };
export type Facet = keyof typeof FACETS;
export const FACET_NAMES = Object.keys(FACETS) as Facet[];

const LIST_PERIODS: Periods = {
  unset: ["Time", "Any time"],
  choices: [
    ["24h", "Last 24 hours"],
    ["7d", "Last 7 days"],
    ["30d", "Last 30 days"],
    ["90d", "Last 90 days"],
  ],
};

const STATUSES: Choice[] = [
  ["all", "Any status"],
  ["complete", "Complete"],
  ["prompt_only", "Prompt only"],
  ["response_only", "Response only"],
];

export function hasFilters(params: Params): boolean {
  return FILTER_NAMES.some((name) => params[name]);
}

export function withoutFilters({ page, params: { q, measure } }: CurrentRoute): string {
  return hrefOf({ page, params: { q, measure } });
}

type Props = { route: CurrentRoute; facets: Facet[]; periods?: Periods; hasStatus?: boolean };

export function FilterBar({ route, facets, periods = LIST_PERIODS, hasStatus = false }: Props): VNode {
  const { page, params } = route;
  const change = (changes: Params): void => navigate(hrefOf({ page, params: { ...params, ...changes } }));
  return (
    <fieldset class="filters" aria-label="Filters">
      {facets.map((facet) => (
        <FacetPill key={facet} facet={facet} value={params[facet]} onChange={(value) => change({ [facet]: value })} />
      ))}
      {hasStatus && (
        <Pill
          label="Status"
          unset={["Status", "Complete, or any in a search"]}
          value={params.status}
          choices={STATUSES}
          onChange={(status) => change({ status })}
        />
      )}
      <Period params={params} periods={periods} onChange={change} />
      {hasFilters(params) && (
        <a class="clear" href={withoutFilters(route)}>
          Clear
        </a>
      )}
    </fieldset>
  );
}

type FacetProps = { facet: Facet; value: string | undefined; onChange: (value: string) => void };

function FacetPill({ facet, value, onChange }: FacetProps): VNode {
  const [keys, reload] = useChoices(facet);
  return (
    <Pill
      label={FACETS[facet]}
      unset={[FACETS[facet], keys ? `Any ${facet}` : `Any ${facet} (the choices did not load)`]}
      value={value}
      choices={keys?.map((key) => [key, key]) ?? []}
      onChange={onChange}
      onOpen={reload}
    />
  );
}
