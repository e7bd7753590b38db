import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { exchangePageSchema, exchangeSchema } from "../../../schema/api/exchange.ts";
import { encodeCursor } from "../cursor.ts";
import {
  cursorParameter,
  exchangeFilters,
  limitParameter,
  searchPosition,
  sharedParameter,
  sortParameter,
} from "../parameters.ts";
import { Reader } from "../reader.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";
import { summarize } from "../summary.ts";

const list = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/exchanges",
  summary: "List and search exchanges, the newest first",
  request: {
    query: exchangeFilters.extend({
      limit: limitParameter.default(50),
      cursor: cursorParameter(searchPosition),
      sort: sortParameter,
      shared: sharedParameter,
      view: z.enum(["full", "summary"]).default("full").describe("`summary` has previews in place of the texts"),
    }),
  },
  responses: { 200: json("A page, which may be short or empty before the end", exchangePageSchema), ...PROBLEMS },
});

const get = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/exchanges/{id}",
  summary: "Get one exchange",
  request: { params: z.object({ id: z.string() }), query: z.strictObject({}) },
  responses: { 200: json("The exchange", exchangeSchema), ...PROBLEMS },
});

export const exchangeRoutes = routes()
  .openapi(list, async (c) => {
    const { view, ...parameters } = c.req.valid("query");
    const { found, next, searchedBackTo } = await new Reader(c.env, c.var.identity).exchanges(parameters);
    const exchanges = found.map(({ exchange, snippet }) => ({
      ...(view === "summary" ? summarize(exchange, parameters) : exchange),
      snippet,
    }));
    return c.json({ exchanges, next_cursor: encodeCursor(next), searched_back_to: searchedBackTo }, 200);
  })
  .openapi(get, async (c) => c.json(await new Reader(c.env, c.var.identity).exchange(c.req.valid("param").id), 200));
