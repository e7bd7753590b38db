import { Reader } from "../reader.ts";
import { needs, PROBLEMS, routes } from "../route.ts";

const { middleware: guard, ...access } = needs("read");

export const mcpRoutes = routes();

mcpRoutes.openAPIRegistry.registerPath({
  ...access,
  method: "post",
  path: "/mcp",
  summary: "Read-only MCP tools, over Streamable HTTP",
  responses: { 200: { description: "A JSON-RPC answer" }, ...PROBLEMS },
});

mcpRoutes.all("/mcp", guard, async (c) => {
  // The SDK is slow to start, and most isolates only ever ingest.
  const { answerMcp } = await import("../mcp-tools.ts");
  return answerMcp(c.req.raw, new Reader(c.env, c.var.identity));
});
