import type { MiddlewareHandler } from "hono";
import { checkShape } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { Problem } from "../../../schema/problem.ts";
import { Reader } from "../reader.ts";
import { needs, PROBLEMS, routes } from "../route.ts";

const { middleware: guard, ...access } = needs("totals", LIMITS.bodyBytes);

export const mcpRoutes = routes();

mcpRoutes.openAPIRegistry.registerPath({
  ...access,
  method: "post",
  path: "/mcp",
  summary: "Read-only MCP tools, over Streamable HTTP",
  responses: { 200: { description: "A JSON-RPC answer" }, ...PROBLEMS },
});

/** The protocol demands this of a server, so that a page on another site cannot use it through a visitor's browser. */
const ownOriginOnly: MiddlewareHandler = (c, next) => {
  const origin = c.req.header("origin");
  if (origin === undefined || origin === new URL(c.req.url).origin) return next();
  throw new Problem("forbidden", "This request's Origin is another site. MCP clients send none.");
};

mcpRoutes.all("/mcp", ownOriginOnly, guard, async (c) => {
  // The SDK parses the body itself, whatever it holds.
  checkShape(await c.req.raw.clone().text());
  // The SDK is slow to start, and most isolates only ever ingest.
  const { answerMcp } = await import("../mcp/tools.ts");
  return answerMcp(c.req.raw, new Reader(c.env, c.var.identity));
});
