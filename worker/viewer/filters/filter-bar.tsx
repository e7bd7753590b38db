import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { type CurrentRoute, currentRoute, FILTER_NAMES, hrefOf, navigate, type Params } from "../route.ts";
import { useSession } from "../session/session.ts";
import { CALENDAR_PERIODS, Period, type Periods } from "./period.tsx";
import { type Choice, Pill, TextPill } from "./pill.tsx";
import { useChoices } from "./use-choices.ts";

/** The filters whose choices come from the store. */
export const FACETS = { user: "User", project: "Project", repo: "Repository", model: "Model", agent: "Agent" };
export type Facet = keyof typeof FACETS;
export const FACET_NAMES = Object.keys(FACETS) as Facet[];

export type Filter = Exclude<(typeof FILTER_NAMES)[number], "since" | "until">;

const LIST_PERIODS: Periods = {
  unset: ["Time", "Any time"],
  choices: [
    ...CALENDAR_PERIODS,
    ["24h", "Last 24 hours"],
    ["7d", "Last 7 days"],
    ["30d", "Last 30 days"],
    ["90d", "Last 90 days"],
  ],
};

const STATUSES: Choice[] = [
  ["complete", "Complete"],
  ["prompt_only", "Prompt only"],
  ["response_only", "Response only"],
];

const ORIGINS: Record<Exchange["origin"], string> = {
  user: "From a person",
  subagent: "A subagent's task",
  system: "From the agent itself",
  plan: "An approved plan",
};

export function hasFilters(params: Params): boolean {
  return FILTER_NAMES.some((name) => params[name]);
}

export function withoutFilters({ page, params }: CurrentRoute): string {
  return hrefOf({ page, params: { ...params, ...Object.fromEntries(FILTER_NAMES.map((name) => [name, undefined])) } });
}

/** It reads the URL, since a quick second change can come before the page has followed the first. */
export function changeParams(changes: Params): void {
  const { page, params } = currentRoute();
  navigate(hrefOf({ page, params: { ...params, ...changes } }));
}

/** Those in `more` are shown once they are set, or asked for. */
type Props = {
  route: CurrentRoute;
  filters: Filter[];
  more?: Filter[];
  periods?: Periods;
  children?: ComponentChildren;
};

export function FilterBar({ route, filters, more = [], periods = LIST_PERIODS, children }: Props): VNode {
  const { params } = route;
  const { user } = useSession().identity;
  const [isUnfolded, setUnfolded] = useState(false);
  const hasShared = filters.includes("shared");
  const isOffered = (name: Filter): boolean => name !== "shared" || user !== null || Boolean(params.shared);
  const pill = (name: Filter): VNode => (
    <FilterPill
      key={name}
      hasShared={hasShared}
      name={name}
      value={params[name]}
      onChange={(value) => changeParams({ [name]: value })}
    />
  );
  return (
    <fieldset class="filters" aria-label="Filters">
      {filters.filter(isOffered).map(pill)}
      <Period params={params} periods={periods} onChange={(changes) => changeParams(changes)} />
      {more.length > 0 && (
        <button
          type="button"
          class="clear"
          aria-label="More filters"
          aria-expanded={isUnfolded}
          onClick={() => setUnfolded(!isUnfolded)}
        >
          More
        </button>
      )}
      {more.filter((name) => isUnfolded || params[name]).map(pill)}
      {children}
      {hasFilters(params) && (
        <a class="clear" href={withoutFilters(route)}>
          Clear
        </a>
      )}
    </fieldset>
  );
}

type Choosing = { value: string | undefined; onChange: (value: string) => void };

function FilterPill({ name, hasShared, ...choosing }: Choosing & { name: Filter; hasShared: boolean }): VNode {
  switch (name) {
    case "file":
      return <TextPill label="File" hint="name or path" {...choosing} />;
    case "path":
      return <TextPill label="Path" hint="from the top" {...choosing} />;
    case "branch":
      return <TextPill label="Branch" hint="any" {...choosing} />;
    case "shared":
      return (
        <Pill
          label="Shared"
          unset={["Shared", "All that I can read"]}
          choices={[["true", "Shared with me"]]}
          {...choosing}
        />
      );
    case "origin":
      return <Pill label="Origin" unset={["Origin", "Any origin"]} choices={Object.entries(ORIGINS)} {...choosing} />;
    case "status":
      return (
        <Pill
          label="Status"
          unset={["Status", "Any status"]}
          choices={STATUSES}
          {...choosing}
          value={choosing.value?.replace(/^all$/, "")}
        />
      );
    default:
      return <FacetPill facet={name} hasShared={hasShared} {...choosing} />;
  }
}

function FacetPill({ facet, hasShared, ...choosing }: Choosing & { facet: Facet; hasShared: boolean }): VNode {
  const [keys, reload] = useChoices(facet, hasShared);
  const label = FACETS[facet];
  return (
    <Pill
      label={label}
      unset={[label, `Any ${label.toLowerCase()}${keys ? "" : " (the choices did not load)"}`]}
      choices={keys?.map((key) => [key, key]) ?? []}
      onOpen={reload}
      {...choosing}
    />
  );
}
