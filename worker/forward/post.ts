import { askedDelayMs } from "../../schema/retry-after.ts";
import { SECOND } from "../core/text/time.ts";
import type { OutgoingRequest, Target } from "./target.ts";

export const POST_DEADLINE = 15 * SECOND;

/** `error` names neither the URL nor the reply, which can hold credentials or echo the text. */
export type PostResult = { error: null } | { error: string; isPermanent: boolean; retryAfterMs: number };

export async function post(target: Target, { url, headers, body }: OutgoingRequest): Promise<PostResult> {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), POST_DEADLINE);
  try {
    const init = { method: "POST", headers: { ...headers, "content-type": "application/json" }, body };
    // A redirect would take the credentials and the text somewhere that the operator did not name.
    const response = await fetch(url, { ...init, redirect: "manual", signal: abort.signal });
    const isRefused = response.ok && (await target.refusesIn?.(response));
    if (!response.bodyUsed) await response.body?.cancel();
    if (isRefused) return { error: "the target rejected it", isPermanent: true, retryAfterMs: 0 };
    if (response.ok) return { error: null };
    const { status } = response;
    const retryAfterMs = askedDelayMs(response.headers.get("retry-after"), Date.now()) || 0;
    return { error: `HTTP ${status}`, isPermanent: target.isPermanent(status), retryAfterMs };
  } catch {
    return { error: abort.signal.aborted ? "no answer in time" : "no connection", isPermanent: false, retryAfterMs: 0 };
  } finally {
    clearTimeout(timer);
  }
}
