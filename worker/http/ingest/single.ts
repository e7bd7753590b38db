import { createRoute, OpenAPIHono } from "@hono/zod-openapi";
import * as z from "zod";
import { AGENT_NAMES } from "../../../schema/agents/index.ts";
import { acknowledgementSchema } from "../../../schema/api/outcomes.ts";
import { LIMITS } from "../../../schema/limits.ts";
import type { AppEnv } from "../guard.ts";
import { json, needs, PROBLEMS } from "../route.ts";
import { startHandOver } from "./hand-over.ts";
import { prefersMinimal } from "./headers.ts";
import { type Observed, observe } from "./observe.ts";
import { takeRawEvent } from "./take.ts";

const { middleware: guard, ...access } = needs("send", LIMITS.bodyBytes);
const optional = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

export const singleEventRoutes = new OpenAPIHono<AppEnv & { Variables: Observed }>();

// Only documented with these schemas: nothing optional may cost an event, so the handler reads each leniently.
singleEventRoutes.openAPIRegistry.registerPath(
  createRoute({
    ...access,
    method: "post",
    path: "/v1/events",
    summary: "Send one hook event",
    description:
      "The body is UTF-8 after any byte order marks, or UTF-16 with its mark. Text is kept exactly, but broken characters " +
      "become U+FFFD, with the warning `damaged_text`. A UTF-8 mark shows that Windows PowerShell handled the payload. Only " +
      "then is text that was read as Windows-1252 turned back (`encoding_repaired`), and a closing quote that became `?` put " +
      "back (`damaged_text`). An optional field of the wrong type is left out.",
    request: {
      query: z.object({
        event: optional("The event's name, if the payload has none"),
        agent: z
          .enum(AGENT_NAMES)
          .optional()
          .describe("Whose event it is, if the payload does not show it. Else `cursor`"),
      }),
      headers: z.object({
        "Turnlog-Captured-At": optional("ISO 8601. Absent, unreadable or in the future: the time of receipt"),
        "Turnlog-Sent-At": optional(
          "The sender's clock as it sends. If that is over a minute off, times are corrected",
        ),
        "Turnlog-User": optional("Who, when neither the token nor the payload says. It may be percent-encoded"),
        "Turnlog-Sender": optional("`id=…; machine=…; version=…; backlog=N`, for `/v1/status`"),
        Prefer: optional("`return=minimal` asks for 204 with no body"),
      }),
      body: { description: "The hook's input, untouched", content: { "*/*": { schema: { type: "object" } } } },
    },
    responses: {
      202: json("The event is durable, or needs no keeping", acknowledgementSchema),
      204: { description: "The same, without a body" },
      ...PROBLEMS,
    },
  }),
);

singleEventRoutes.post("/v1/events", observe, guard, async (c) => {
  const event = {
    bytes: await c.req.raw.bytes(),
    agent: c.req.query("agent"),
    event: c.req.query("event"),
    capturedAt: c.req.header("turnlog-captured-at"),
  };
  const progress = {};
  c.set("progress", progress);
  const acknowledgement = await takeRawEvent(c, event, startHandOver(c.env), progress);
  return prefersMinimal(c.req.header("prefer")) ? c.body(null, 204) : c.json(acknowledgement, 202);
});
