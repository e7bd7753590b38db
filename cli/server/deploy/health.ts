import { setTimeout as sleep } from "node:timers/promises";
import * as z from "zod";
import { identitySchema } from "../../../schema/api/token.ts";
import { VERSION } from "../../../schema/version.ts";
import { Progress } from "../../common/progress.ts";
import { ApiFailure, ServerApi } from "../../common/server-api.ts";

const PAUSE_MS = 1000;
const ATTEMPT_TIMEOUT_MS = 15_000;

const healthSchema = z.object({ status: z.literal("ok"), version: z.string() });

/**
 * Waits for `/health` to name this version and, if this run set the admin token, for the Worker to accept it. A new
 * address, version or secret takes a while to reach every data centre, so every failure is retried until the deadline.
 * That starts again whenever an upgrade reports progress.
 */
export async function waitUntilHealthy(url: string, adminToken: string | null, waitSeconds: number): Promise<void> {
  const progress = new Progress();
  let deadline = Date.now() + waitSeconds * 1000;
  let lastReport = "";
  for (;;) {
    try {
      const { version } = await check(new ServerApi({ url, token: "" }), "/health", healthSchema);
      if (version !== VERSION) throw new Error(`${url} still runs version ${version}.`);
      if (adminToken) await check(new ServerApi({ url, token: adminToken }), "/v1/whoami", identitySchema);
      return;
    } catch (error) {
      const code = error instanceof ApiFailure ? error.code : null;
      if (code === "unavailable" && String(error) !== lastReport) {
        lastReport = String(error);
        deadline = Date.now() + waitSeconds * 1000;
        progress.update((error as Error).message);
      }
      if (Date.now() >= deadline) {
        const advice = code
          ? ""
          : "A new workers.dev address can take some minutes: run this again, which keeps the admin token.";
        throw new Error(`The Worker is deployed, but not healthy yet. ${(error as Error).message} ${advice}`.trim());
      }
      await sleep(PAUSE_MS);
    }
  }
}

async function check<Value>(api: ServerApi, path: string, schema: z.ZodType<Value>): Promise<Value> {
  return api.read(await api.sendOnce({ method: "GET", path, timeoutMs: ATTEMPT_TIMEOUT_MS }), schema);
}
