import { useEffect, useState } from "preact/hooks";
import type { ShareChoices } from "../../../schema/api/share.ts";
import type { Totals } from "../../../schema/api/totals.ts";
import type { Api } from "../api/client.ts";
import { useSession } from "../session/session.ts";

type Fetched = Map<string, { revision: number; at: number; body: Promise<unknown> }>;

/** Pages have the same filters, so choices are cached this long for the next page. */
const CACHE_MS = 5000;
const fetched = new WeakMap<Api, Fetched>();

/**
 * The users, projects, models or agents that the store knows, or null when they could not be had. They are fetched
 * anew when the reader comes back to the tab, and by `reload`, so that a name which was erased elsewhere does not linger.
 */
export function useChoices(
  facet: keyof ShareChoices,
  withShared = false,
): [choices: string[] | null, reload: () => void] {
  const { api, identity, revision } = useSession();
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
    const ask = <Body>(path: string): Promise<Body> => {
      const last = ofSession.get(path);
      const isFresh = last?.revision === revision && last.at > Math.max(reloadedAt - 1, Date.now() - CACHE_MS);
      const entry = isFresh ? last : { revision, at: Date.now(), body: api.json(path) };
      ofSession.set(path, entry);
      return entry.body as Promise<Body>;
    };
    let isLatest = true;
    // A member's totals leave out what is shared with them, so those names are fetched apart.
    const needsShared = withShared && !identity.can.includes("totals_all");
    Promise.all([
      ask<Totals>(`/v1/stats?group_by=${facet}`),
      needsShared ? ask<ShareChoices>("/v1/shares/choices") : null,
    ]).then(
      ([{ groups }, shared]) => {
        const names = new Set([...groups.flatMap(({ key }) => key ?? []), ...(shared?.[facet] ?? [])]);
        if (isLatest) setChoices([...names].sort((a, b) => a.localeCompare(b)));
      },
      () => isLatest && setChoices(null),
    );
    return () => {
      isLatest = false;
    };
  }, [api, revision, facet, reloadedAt]);

  return [choices, reload];
}
