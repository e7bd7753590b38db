import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { rejectionListSchema, statusSchema } from "../../../schema/api/status.ts";
import { compareText } from "../../../schema/measure.ts";
import { isoTime, SECOND } from "../../../schema/time.ts";
import { VERSION } from "../../../schema/version.ts";
import { registryOf } from "../../auth/registry.ts";
import { UTC } from "../../core/text/zone.ts";
import { TARGETS } from "../../forward/deliver.ts";
import { forecastStore } from "../../health/forecast.ts";
import { currentLaptops, senderOf } from "../../health/laptops.ts";
import { rejectionsWithState } from "../../health/rejection-state.ts";
import { readReports } from "../../health/reports.ts";
import { StoppedEndpoints } from "../../health/stopped-endpoints.ts";
import { logFailure } from "../../log.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import { callObject, withDeadline } from "../../timing.ts";
import { limitParameter, timeRange } from "../parameters.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";

const NOTHING_FORWARDED = {
  failed_attempts: 0,
  abandoned: 0,
  last_abandoned_at: null,
  last_error: null,
  last_error_at: null,
  last_success_at: null,
};

const status = createRoute({
  ...needs("admin"),
  method: "get",
  path: "/v1/status",
  summary: "See how full the store is, and where there is trouble",
  request: { query: z.strictObject({}) },
  responses: { 200: json("It answers while the store is down too", statusSchema), ...PROBLEMS },
});

const rejections = createRoute({
  ...needs("admin"),
  method: "get",
  path: "/v1/rejections",
  summary: "See which events were refused, and why",
  request: { query: z.strictObject({ limit: limitParameter.optional() }) },
  responses: { 200: json("The latest kinds of refusal, the newest first", rejectionListSchema), ...PROBLEMS },
});

const acknowledge = createRoute({
  ...needs("admin"),
  method: "post",
  path: "/v1/status/acknowledge",
  summary: "Mark the trouble so far as seen. What happens again asks for attention again",
  request: { query: z.strictObject({ until: timeRange.until.describe("By default, now") }) },
  responses: { 204: { description: "It is acknowledged, and stays listed" }, ...PROBLEMS },
});

const resume = createRoute({
  ...needs("admin"),
  method: "post",
  path: "/v1/status/resume",
  summary: "Deliver again to a webhook that was stopped by its 410",
  request: { query: z.strictObject({}) },
  responses: { 204: { description: "It gets the exchanges that settle from now on" }, ...PROBLEMS },
});

export const statusRoutes = routes()
  .openapi(status, async (c) => {
    const { settings } = configurationOf(c.env);
    const measuring = openStore(c.env).then((store) => forecastStore(store, settings, Date.now()));
    const store = await withDeadline(measuring, 5 * SECOND).catch((error) => {
      logFailure("measuring the store", error);
      return null;
    });
    const reports = await readReports(c.env);
    const waiting = await callObject<Record<string, number>>(() => registryOf(c.env).waitingForwards());
    const forwarding = await Promise.all(
      TARGETS.map(async (target) => {
        const url = target.stopping?.urlIn(settings);
        return {
          target: target.name,
          configured: target.configure(settings) !== null,
          settings_flaw: target.flawIn?.(settings) ?? null,
          stopped_at: url ? await new StoppedEndpoints(c.env).stoppedAt(url) : null,
          ...NOTHING_FORWARDED,
          ...reports.forwarding.find((kept) => kept.target === target.name),
          waiting: waiting[target.name] ?? 0,
        };
      }),
    );
    const extra_fields = reports.extra_field
      .map(({ count: _, ...field }) => field)
      .sort((a, b) => compareText(b.first_at, a.first_at));
    const senders = currentLaptops(reports.sender)
      .map(senderOf)
      .sort((a, b) => compareText(a.last_event_at, b.last_event_at));
    return c.json(
      {
        version: VERSION,
        store,
        senders,
        ignored_events: reports.ignored_event,
        extra_fields,
        unreadable_transcripts: reports.unreadable_transcript,
        forwarding,
        acknowledged_until: reports.acknowledgedUntil,
      },
      200,
    );
  })
  .openapi(rejections, async (c) => {
    const all = rejectionsWithState(await readReports(c.env));
    return c.json({ rejections: all.slice(0, c.req.valid("query").limit) }, 200);
  })
  .openapi(resume, async (c) => {
    const { settings } = configurationOf(c.env);
    for (const url of TARGETS.flatMap((target) => target.stopping?.urlIn(settings) ?? []))
      await new StoppedEndpoints(c.env).resume(url);
    return c.body(null, 204);
  })
  .openapi(acknowledge, async (c) => {
    const until = isoTime(Math.min(c.req.valid("query").until?.(UTC) ?? Infinity, Date.now()));
    await callObject(() => registryOf(c.env).acknowledge(until));
    return c.body(null, 204);
  });
