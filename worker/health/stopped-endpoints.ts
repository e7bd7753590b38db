// An endpoint that answers 410 gets no more deliveries, from any turn. The registry keeps a digest of its URL, which may
// hold a secret. Each isolate remembers the answer for a while, so that a delivery seldom costs a request more.
import { MINUTE, SECOND } from "../../schema/time.ts";
import { digest } from "../core/text/digest.ts";
import { logFailure } from "../log.ts";
import { callObject, withDeadline } from "../timing.ts";
import { registryIn } from "./report-keeper.ts";
import type { HealthEnv } from "./reports.ts";

/**
 * "Stopped" is remembered only briefly, since deliveries are given up for as long as a resumed endpoint is thought so.
 */
const REMEMBERED_MS = { running: MINUTE, stopped: SECOND };
const REGISTRY_WAIT_MS = 2 * SECOND;

let known = { url: "", isStopped: false, until: 0 };

export class StoppedEndpoints {
  readonly #env: HealthEnv;

  constructor(env: HealthEnv) {
    this.#env = env;
  }

  stoppedAt(url: string): Promise<string | null> {
    return callObject<string | null>(() => registryIn(this.#env).endpointStoppedAt(digest(url)));
  }

  /** While the registry fails, the endpoint is tried. */
  async has(url: string): Promise<boolean> {
    if (known.url === url && Date.now() < known.until) return known.isStopped;
    const stoppedAt = await withDeadline(this.stoppedAt(url), REGISTRY_WAIT_MS).catch((error) =>
      logFailure("asking whether an endpoint is stopped", error),
    );
    return remember(url, Boolean(stoppedAt));
  }

  async add(url: string): Promise<void> {
    const stopping = callObject(() => registryIn(this.#env).stopEndpoint(digest(url)));
    await withDeadline(stopping, REGISTRY_WAIT_MS).catch((error) => logFailure("stopping an endpoint", error));
    remember(url, true);
  }

  async resume(url: string): Promise<void> {
    await callObject(() => registryIn(this.#env).resumeEndpoint(digest(url)));
    remember(url, false);
  }
}

function remember(url: string, isStopped: boolean): boolean {
  known = { url, isStopped, until: Date.now() + REMEMBERED_MS[isStopped ? "stopped" : "running"] };
  return isStopped;
}
