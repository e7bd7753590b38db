import { Problem } from "../../schema/problem.ts";
import { askedDelayMs } from "../../schema/retry-after.ts";
import type { Settings } from "../../schema/settings.ts";
import { DELIVERY_DEADLINE_MS, type Delivery, type DeliveryResult } from "../core/life/outbox.ts";
import type { Configuration } from "../settings.ts";
import { otlp } from "./otlp.ts";
import type { OutgoingRequest, Target } from "./target.ts";
import { webhook } from "./webhook.ts";

export const TARGETS: readonly Target[] = [webhook, otlp];

export function activeTargets(settings: Settings): Target[] {
  return TARGETS.filter((target) => target.configure(settings) !== null);
}

/** The addresses that have asked for no more deliveries, which all turns share. Neither method rejects. */
export type Stops = { has(url: string): Promise<boolean>; add(url: string): Promise<void> };

/** One attempt. It never rejects. */
export async function deliver(
  { settings, prices }: Configuration,
  delivery: Delivery,
  stops: Stops,
): Promise<DeliveryResult> {
  const target = TARGETS.find(({ name }) => name === delivery.target);
  const requestOf = target?.configure(settings);
  if (!target || !requestOf) return { error: "the target was unset", isPermanent: true, retryAfterMs: 0 };
  let request: OutgoingRequest;
  try {
    request = requestOf({ ...delivery, exchange: prices.exchangeOf(delivery.turn) });
  } catch (error) {
    // The exchange waits, so it still arrives if the setting is mended in time.
    const cause = error instanceof Problem ? error.message : "the request could not be made";
    return { error: cause, isPermanent: false, retryAfterMs: 0 };
  }
  if (target.stopping && (await stops.has(request.url))) {
    return { error: `stopped by HTTP ${target.stopping.status}`, isPermanent: true, retryAfterMs: 0 };
  }
  return post(target, request, stops);
}

async function post(target: Target, { url, headers, body }: OutgoingRequest, stops: Stops): Promise<DeliveryResult> {
  const abort = new AbortController();
  const timer = setTimeout(() => abort.abort(), DELIVERY_DEADLINE_MS);
  try {
    const init = { method: "POST", headers: { ...headers, "content-type": "application/json" }, body };
    // A redirect would take the credentials and the text somewhere that the operator did not name.
    const response = await fetch(url, { ...init, redirect: "manual", signal: abort.signal });
    const isRefused = response.ok && (await target.refusesIn?.(response));
    if (!response.bodyUsed) await response.body?.cancel();
    if (isRefused) return { error: "the target rejected it", isPermanent: true, retryAfterMs: 0 };
    if (response.ok) return { error: null };
    const { status } = response;
    if (status === target.stopping?.status) await stops.add(url);
    const retryAfterMs = askedDelayMs(response.headers.get("retry-after"), Date.now()) || 0;
    return { error: `HTTP ${status}`, isPermanent: target.isPermanent(status), retryAfterMs };
  } catch {
    return { error: abort.signal.aborted ? "no answer in time" : "no connection", isPermanent: false, retryAfterMs: 0 };
  } finally {
    clearTimeout(timer);
  }
}
