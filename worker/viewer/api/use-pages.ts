import { useEffect, useRef, useState } from "preact/hooks";
import { useSession } from "../session/session.ts";
import { type ApiError, withQuery } from "./client.ts";

/** A page may be empty and still have a cursor. This many are followed before the reader is asked. */
const REQUESTS_PER_STEP = 6;

export type Paged<Page> = {
  pages: Page[];
  error: ApiError | null;
  isLoading: boolean;
  /** The pages are those of an earlier path, kept on screen until the new ones come. */
  isStale: boolean;
  hasMore: boolean;
  /** Every page of this path has been loaded. It stays true during a refresh. */
  isWhole: boolean;
  /** The pages are those of the path that `fallback` gave. */
  isFallback: boolean;
  /** Goes on from the last page, or after an error tries again. */
  loadMore: () => void;
};

type Progress<Page> = {
  path: string;
  /** The path that the pages came from: `path`, or its fallback. */
  source: string;
  revision: number;
  pages: Page[];
  error: ApiError | null;
  isLoading: boolean;
};

/**
 * Follows a list's cursors in steps. A step ends once `isEnough` accepts the pages that it fetched.
 * `fallback` sees the whole list, and may give another path to show in its place. Nothing is fetched without a path.
 */
export function usePages<Page extends { next_cursor: string | null }>(
  wanted: string | null,
  isEnough: (fetched: Page[]) => boolean,
  fallback?: (pages: Page[]) => string | null,
): Paged<Page> {
  const { api, revision } = useSession();
  const path = wanted ?? "";
  const [progress, setProgress] = useState<Progress<Page>>({
    path: "",
    source: "",
    revision,
    pages: [],
    error: null,
    isLoading: true,
  });
  const running = useRef<AbortController | null>(null);

  async function step(source: string, earlier: Page[]): Promise<void> {
    running.current?.abort();
    running.current = new AbortController();
    const { signal } = running.current;
    setProgress((before) => ({ ...before, error: null, isLoading: true }));
    const fetched: Page[] = [];
    let cursor = earlier.at(-1)?.next_cursor;
    let error: ApiError | null = null;
    try {
      do {
        const page = await api.json<Page>(withQuery(source, cursor ? { cursor } : {}), signal);
        fetched.push(page);
        cursor = page.next_cursor;
      } while (cursor && fetched.length < REQUESTS_PER_STEP && !isEnough(fetched));
    } catch (thrown) {
      error = thrown as ApiError;
    }
    if (signal.aborted) return;
    const pages = [...earlier, ...fetched];
    const other = cursor === null && source === path && fallback?.(pages);
    if (other) await step(other, []);
    else setProgress({ path, source, revision, pages, error, isLoading: false });
  }

  useEffect(() => {
    if (path) void step(path, []);
    return () => running.current?.abort();
  }, [api, path, revision]);

  const isStale = progress.path !== path || progress.revision !== revision;
  const isLoading = isStale || progress.isLoading;
  const hasMore = Boolean(progress.pages.at(-1)?.next_cursor);
  const isWhole = progress.path === path && progress.pages.at(-1)?.next_cursor === null;
  const error = isStale ? null : progress.error;
  const loadMore = (): void => {
    if (!isLoading && (hasMore || error)) void step(progress.source, progress.pages);
  };
  const isFallback = progress.source !== progress.path;
  return { pages: progress.pages, error, isLoading, isStale, hasMore, isWhole, isFallback, loadMore };
}
