import { useEffect, useState } from "preact/hooks";
import { useSession } from "../session/session.ts";
import type { ApiError } from "./client.ts";

/** While `isLoading`, `data` is still the previous answer, so that a view can dim instead of flashing empty. */
export type Requested<Body> = { data: Body | null; error: ApiError | null; isLoading: boolean; retry: () => void };

type Answer<Body> = { key: string; data: Body | null; error: ApiError | null };

/** One GET, made again when its path changes or the reader refreshes. */
export function useRequest<Body>(path: string): Requested<Body> {
  const { api, revision } = useSession();
  const [attempt, setAttempt] = useState(0);
  const [answer, setAnswer] = useState<Answer<Body>>({ key: "", data: null, error: null });
  const key = `${revision} ${attempt} ${path}`;

  useEffect(() => {
    const controller = new AbortController();
    api.json<Body>(path, controller.signal).then(
      (data) => controller.signal.aborted || setAnswer({ key, data, error: null }),
      (error: ApiError) => controller.signal.aborted || setAnswer({ key, data: null, error }),
    );
    return () => controller.abort();
  }, [api, key]);

  const isLoading = answer.key !== key;
  return { data: answer.data, error: isLoading ? null : answer.error, isLoading, retry: () => setAttempt(attempt + 1) };
}
