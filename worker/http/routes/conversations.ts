import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { conversationPageSchema, conversationSchema } from "../../../schema/api/conversation.ts";
import { exchangeId } from "../../../schema/api/exchange.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { nextLink } from "../cursor.ts";
import { conversationFilters, cursorParameter, exchangePosition, limitParameter } from "../parameters.ts";
import { Reader } from "../reader.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";
import { transcriptOf } from "../transcript.ts";

const cursor = cursorParameter(exchangePosition);

const list = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/conversations",
  summary: "List conversations by the start of their latest exchange, the newest first",
  request: {
    query: conversationFilters.extend({ limit: limitParameter.default(50), cursor }),
  },
  responses: { 200: json("A page", conversationPageSchema), ...PROBLEMS },
});

const get = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/conversations/{id}",
  summary: "Read one conversation, with its subagents and loops",
  request: {
    params: z.object({ id: z.string() }),
    query: z.strictObject({
      format: z.enum(["json", "markdown"]).default("json"),
      limit: limitParameter.default(LIMITS.pageItems),
      cursor,
      before: cursor.describe("A `previous_cursor`, for the page before"),
      around: z
        .union([exchangeId, z.literal("end")], "must be an exchange's id, or end")
        .optional()
        .describe("For a page with this exchange in its middle, or the last page"),
    }),
  },
  responses: {
    200: {
      description: 'A page of it. `Link: rel="next"` leads on too',
      content: { "application/json": { schema: conversationSchema }, "text/markdown": { schema: z.string() } },
    },
    ...PROBLEMS,
  },
});

export const conversationRoutes = routes()
  .openapi(list, async (c) => c.json(await new Reader(c.env, c.var.identity).conversations(c.req.valid("query")), 200))
  .openapi(get, async (c) => {
    const { format, ...paging } = c.req.valid("query");
    const conversation = await new Reader(c.env, c.var.identity).conversation(c.req.valid("param").id, paging);
    const link = nextLink(c.req.url, conversation.next_cursor);
    if (format === "json") return c.json(conversation, 200, link);
    return c.text(transcriptOf(conversation, paging.cursor), 200, {
      ...link,
      "Content-Type": "text/markdown; charset=utf-8",
    });
  });
