// The reader holds one unbroken run of a conversation's exchanges. The run grows by a page at either end, and a jump to
// an exchange outside it replaces it with the page around that exchange. Each change comes with a landing, which says
// where to scroll once it is drawn.
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Conversation } from "../../../schema/api/conversation.ts";
import { type ApiError, withQuery } from "../api/client.ts";
import { useSession } from "../session/session.ts";
import { currentPlace, keptPlace, type Place } from "./place.ts";
import { type Thread, threadOf } from "./thread.ts";

const PAGE_EXCHANGES = "50";

export type Side = "earlier" | "later";

export type Landing =
  | { at: "start" | "end" }
  | ({ at: "place" } & Place)
  /** `elementId` is something that is drawn with the exchange, such as its loop's timeline. */
  | { at: "exchange"; exchangeId: string; elementId?: string }
  | { at: "match"; exchangeId: string; which: "best" | "first" | "last" };

export type ReaderWindow = {
  /** Names the conversation, and the exchange at which it was opened. */
  view: string;
  thread: Thread;
  landing: Landing;
  loading: Side | "jump" | null;
  failure: { of: Side | "jump"; error: ApiError; retry: () => void } | null;
  goTo: (landing: Landing) => void;
  /**
   * Loads the next page at one end. With `steps` the view moves to the nearest new exchange, and otherwise it stays in
   * place.
   */
  extend: (side: Side, steps?: boolean) => void;
};

type Loaded = { view: string; path: string; pages: Conversation[]; landing: Landing };

/** `isStale` until this conversation's first page, or its failure, has come. */
export function useWindow(path: string, targetId: string | undefined): ReaderWindow & { isStale: boolean } {
  const { api, revision } = useSession();
  const view = `${path} ${targetId ?? ""}`;
  const [loaded, setLoaded] = useState<Loaded>({ view: "", path: "", pages: [], landing: { at: "start" } });
  const [loading, setLoading] = useState<ReaderWindow["loading"]>(null);
  const [failure, setFailure] = useState<ReaderWindow["failure"]>(null);
  const running = useRef<{ controller: AbortController; steps: boolean } | null>(null);
  const seenRevision = useRef(revision);
  // The last view stays on the screen until the next has come, and must not load anything meanwhile.
  const wantedView = useRef(view);
  wantedView.current = view;
  const { pages } = loaded;
  const thread = useMemo(() => threadOf(pages), [pages]);

  function stop(): void {
    running.current?.controller.abort();
    running.current = null;
    setLoading(null);
    setFailure(null);
  }

  async function load(of: Side | "jump", query: Record<string, string>): Promise<Conversation | ApiError | null> {
    stop();
    const controller = new AbortController();
    running.current = { controller, steps: false };
    setLoading(of);
    const url = withQuery(path, { limit: PAGE_EXCHANGES, ...query });
    const answer = await api.json<Conversation>(url, controller.signal).catch((error: ApiError) => error);
    return controller.signal.aborted ? null : answer;
  }

  /** Loads the page around a landing. If its exchange has been erased, it goes to `otherwise`. */
  async function jump(landing: Landing, otherwise?: Landing): Promise<void> {
    const around = "exchangeId" in landing ? landing.exchangeId : landing.at;
    const answer = await load("jump", around === "start" ? {} : { around });
    if (!answer) return;
    stop();
    if (!(answer instanceof Error)) return setLoaded({ view, path, pages: [answer], landing });
    if (answer.status === 404 && otherwise) return jump(otherwise);
    if (loaded.view !== view || answer.status === 404) setLoaded({ view, path, pages: [], landing });
    setFailure({ of: "jump", error: answer, retry: () => jump(landing, otherwise) });
  }

  function goTo(landing: Landing, otherwise?: Landing): void {
    if (view !== wantedView.current) return;
    const isHere =
      "exchangeId" in landing
        ? thread.exchanges.some(({ id }) => id === landing.exchangeId)
        : pages.length > 0 && !thread.cursors[landing.at === "start" ? "earlier" : "later"];
    if (!isHere || loaded.path !== path) return void jump(landing, otherwise);
    if (loading === "jump" || failure?.of === "jump" || loaded.view !== view) stop();
    setLoaded({ ...loaded, view, landing });
  }

  async function extend(side: Side, steps = false): Promise<void> {
    const cursor = thread.cursors[side];
    if (!cursor || loaded.view !== wantedView.current) return;
    const answering = running.current ? null : load(side, side === "earlier" ? { before: cursor } : { cursor });
    const request = running.current;
    if (request && steps && (answering || loading === side)) request.steps = true;
    const page = await answering;
    if (!page) return;
    stop();
    if (page instanceof Error) return setFailure({ of: side, error: page, retry: () => extend(side, steps) });
    const nearest = request?.steps && page.exchanges.at(side === "earlier" ? -1 : 0);
    const place = currentPlace();
    setLoaded((now) => ({
      ...now,
      pages: side === "earlier" ? [page, ...now.pages] : [...now.pages, page],
      landing: nearest ? { at: "exchange", exchangeId: nearest.id } : place ? { at: "place", ...place } : now.landing,
    }));
  }

  useEffect(() => {
    const isRefresh = seenRevision.current !== revision;
    seenRevision.current = revision;
    const opening: Landing = targetId ? { at: "match", exchangeId: targetId, which: "best" } : { at: "start" };
    const place = loaded.view === view ? currentPlace() : keptPlace(view);
    const [landing, otherwise]: [Landing, Landing?] = place ? [{ at: "place", ...place }, opening] : [opening];
    if (isRefresh) void jump(landing, otherwise);
    else goTo(landing, otherwise);
    return () => running.current?.controller.abort();
  }, [api, view, revision]);

  return { view, thread, landing: loaded.landing, loading, failure, goTo, extend, isStale: loaded.view !== view };
}
