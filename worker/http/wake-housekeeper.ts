import type { MiddlewareHandler } from "hono";
import { configurationOf, type Env } from "../env.ts";
import { logFailure } from "../log.ts";

let wokenFor: unknown;

/** Each isolate's first request makes sure that the housekeeper is at work. */
export const wakeHousekeeper: MiddlewareHandler<{ Bindings: Env }> = (c, next) => {
  if (wokenFor !== c.env.TURNLOG_RETENTION_DAYS) {
    wokenFor = c.env.TURNLOG_RETENTION_DAYS;
    c.executionCtx.waitUntil(wake(c.env).catch((error) => logFailure("waking the housekeeper", error)));
  }
  return next();
};

async function wake(env: Env): Promise<void> {
  const days = configurationOf(env).settings.TURNLOG_RETENTION_DAYS;
  if (days !== undefined) await env.HOUSEKEEPER.getByName("housekeeper").wake(days);
}
