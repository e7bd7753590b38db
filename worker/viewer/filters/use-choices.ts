import { useEffect, useState } from "preact/hooks";
import type { Grouping, Totals } from "../../../schema/api/totals.ts";
import type { Api } from "../api/client.ts";
import { useSession } from "../session/session.ts";

type Fetched = Map<Grouping, { revision: number; totals: Promise<Totals> }>;

/** Every page has the same filters, so their choices are fetched once for each sign-in or refresh. */
const fetched = new WeakMap<Api, Fetched>();

/** The users, projects, models or agents that the store knows, or null when they could not be had. */
export function useChoices(grouping: Grouping): string[] | null {
  const { api, revision } = useSession();
  const [choices, setChoices] = useState<string[] | null>([]);
  useEffect(() => {
    const ofSession: Fetched = fetched.get(api) ?? new Map();
    fetched.set(api, ofSession);
    if (ofSession.get(grouping)?.revision !== revision) {
      ofSession.set(grouping, { revision, totals: api.json<Totals>(`/v1/stats?group_by=${grouping}`) });
    }
    ofSession.get(grouping)?.totals.then(
      ({ groups }) => setChoices(groups.flatMap(({ key }) => key ?? []).sort((a, b) => a.localeCompare(b))),
      () => setChoices(null),
    );
  }, [api, revision, grouping]);
  return choices;
}
