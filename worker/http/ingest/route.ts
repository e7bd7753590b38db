import { createRoute, OpenAPIHono } from "@hono/zod-openapi";
import * as z from "zod";
import { AGENT_NAMES } from "../../../schema/agents/index.ts";
import { type Acknowledgement, acknowledgementSchema } from "../../../schema/api/outcomes.ts";
import { decode } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { normalize, recognize } from "../../../schema/normalize.ts";
import { TURN_DETAILS_EVENT } from "../../../schema/turn-details.ts";
import { readDetails } from "../../core/details/schema.ts";
import type { AppEnv } from "../guard.ts";
import { json, needs, PROBLEMS } from "../route.ts";
import { prefersMinimal, readTime, readUser } from "./headers.ts";
import { observe, type Progress } from "./observe.ts";
import { takeDetails, takeEvent } from "./take.ts";

const { middleware: guard, ...access } = needs("send", LIMITS.bodyBytes);
const optional = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

export const ingestRoutes = new OpenAPIHono<AppEnv & { Variables: Progress }>();

// Only documented with these schemas: nothing optional may cost an event, so the handler reads each leniently.
ingestRoutes.openAPIRegistry.registerPath(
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

ingestRoutes.post("/v1/events", observe, guard, async (c) => {
  const { payload, warnings } = decode(await c.req.raw.bytes());
  const recognized = recognize(payload, { agent: c.req.query("agent"), event: c.req.query("event") });
  c.set("recognized", recognized);
  const envelope = {
    at: c.var.capturedAt,
    tokenUser: c.var.identity.user,
    headerUser: readUser(c.req.header("turnlog-user")),
  };
  let acknowledgement: Acknowledgement;
  if (recognized.eventName === TURN_DETAILS_EVENT) {
    const details = readDetails(payload);
    c.set("details", details);
    acknowledgement = await takeDetails(c.env, details, { ...envelope, clock: c.var.clock });
  } else {
    const event = normalize(recognized);
    c.set("event", event);
    const senderTime = readTime(c.req.header("turnlog-captured-at"));
    acknowledgement = await takeEvent(c.env, event, { ...envelope, warnings, senderTime });
  }
  c.set("acknowledgement", acknowledgement);
  return prefersMinimal(c.req.header("prefer")) ? c.body(null, 204) : c.json(acknowledgement, 202);
});
