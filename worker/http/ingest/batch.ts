import { Buffer } from "node:buffer";
import { createRoute, OpenAPIHono } from "@hono/zod-openapi";
import { type BatchResult, batchedEventSchema, batchResultSchema, batchSchema } from "../../../schema/api/batch.ts";
import { decode } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { headItems } from "../../../schema/measure.ts";
import { Problem } from "../../../schema/problem.ts";
import { problemOf } from "../../core/problems.ts";
import { type AppEnv, countEvents } from "../guard.ts";
import { asProblem, problemBody } from "../problem-response.ts";
import { json, jsonBody, needs, PROBLEMS } from "../route.ts";
import { startHandOver } from "./hand-over.ts";
import { type Observed, observe, type Progress, reportEvent } from "./observe.ts";
import { type RawEvent, takeRawEvent } from "./take.ts";

/** Parsed JSON can take fifty times the memory of its text, so a large batch is parsed and taken a slice at a time. */
const SLICE_CHARACTERS = 300_000;

const { middleware: guard, ...access } = needs("send", LIMITS.bodyBytes);

export const batchRoutes = new OpenAPIHono<AppEnv & { Variables: Observed }>();

batchRoutes.openAPIRegistry.registerPath(
  createRoute({
    ...access,
    method: "post",
    path: "/v1/events/batch",
    summary: "Send many hook events",
    description:
      "Each event is taken as by `POST /v1/events`, whose other headers hold for them all. One that is refused costs no " +
      "other. Send again those whose `status` is 503, after `Retry-After`, or all if the answer is lost: a repeat counts once. " +
      "`Turnlog-Sender` may end in `; batch=N`, the number of events.",
    request: { body: jsonBody(batchSchema) },
    responses: { 200: json("What became of each event", batchResultSchema), ...PROBLEMS },
  }),
);

batchRoutes.post("/v1/events/batch", observe, guard, async (c) => {
  const events = readEvents(await c.req.raw.bytes());
  countEvents(c.var.identity, events.length);
  const handOver = startHandOver(c.env);

  const take = async (event: unknown): Promise<BatchResult["results"][number]> => {
    const progress: Progress = {};
    try {
      const acknowledgement = await takeRawEvent(c, readEvent(event), handOver, progress);
      reportEvent(c, progress);
      return { status: 202, ...acknowledgement };
    } catch (error) {
      reportEvent(c, progress, error);
      const problem = asProblem(error);
      if (problem.retryAfterSeconds !== undefined) c.header("retry-after", String(problem.retryAfterSeconds));
      return problemBody(problem);
    }
  };

  const results: BatchResult["results"] = [];
  while (events.length > 0) {
    const { length } = headItems(events, SLICE_CHARACTERS, (event) => Number(Object(event).body?.length) || 0);
    results.push(...(await Promise.all(events.splice(0, Math.max(length, 1)).map(take))));
  }
  return c.json({ results }, 200);
});

function readEvents(bytes: Uint8Array): unknown[] {
  const { events } = decode(bytes).payload;
  if (!Array.isArray(events)) throw new Problem("invalid_field", 'A batch is {"events": [{"body": "…"}, …]}.');
  if (events.length > LIMITS.batchEvents)
    throw new Problem("too_large", `A batch takes ${LIMITS.batchEvents} events. Send less at a time.`);
  return events;
}

function readEvent(given: unknown): RawEvent {
  const { data, error } = batchedEventSchema.safeParse(given);
  if (error) throw problemOf("invalid_field", error);
  const { body, encoding, agent, event, captured_at } = data;
  return {
    bytes: Buffer.from(body, encoding ?? "utf8"),
    agent: agent ?? undefined,
    event: event ?? undefined,
    capturedAt: captured_at ?? undefined,
  };
}
