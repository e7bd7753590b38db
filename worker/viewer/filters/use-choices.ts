import { useEffect, useState } from "preact/hooks";
import type { Grouping, Totals } from "../../../schema/api/totals.ts";
import type { Api } from "../api/client.ts";
import { useSession } from "../session/session.ts";

type Fetched = Map<Grouping, { revision: number; at: number; totals: Promise<Totals> }>;

/** Every page has the same filters, so one that opens this soon after another uses its choices. */
const SHARED_MS = 5000;
const fetched = new WeakMap<Api, Fetched>();

/**
 * The users, projects, models or agents that the store knows, or null when they could not be had. They are fetched
 * anew when the reader comes back to the tab, and by `reload`, so that a name which was erased elsewhere does not linger.
 */
export function useChoices(grouping: Grouping): [choices: string[] | null, reload: () => void] {
  const { api, revision } = useSession();
  const [choices, setChoices] = useState<string[] | null>([]);
  const [reloadedAt, setReloadedAt] = useState(0);
  const reload = (): void => setReloadedAt(Date.now());

  useEffect(() => {
    addEventListener("focus", reload);
    return () => removeEventListener("focus", reload);
  }, []);

  useEffect(() => {
    const ofSession: Fetched = fetched.get(api) ?? new Map();
    fetched.set(api, ofSession);
    const last = ofSession.get(grouping);
    const isFresh = last?.revision === revision && last.at > Math.max(reloadedAt, Date.now() - SHARED_MS);
    const entry = isFresh
      ? last
      : { revision, at: Date.now(), totals: api.json<Totals>(`/v1/stats?group_by=${grouping}`) };
    ofSession.set(grouping, entry);
    const isLatest = (): boolean => ofSession.get(grouping) === entry;
    entry.totals.then(
      ({ groups }) =>
        isLatest() && setChoices(groups.flatMap(({ key }) => key ?? []).sort((a, b) => a.localeCompare(b))),
      () => isLatest() && setChoices(null),
    );
  }, [api, revision, grouping, reloadedAt]);

  return [choices, reload];
}
