import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import laptopBundle from "../../../dist/embedded/turnlog.mjs.txt";
import { VERSION } from "../../../schema/version.ts";
import { openStore } from "../../store/open.ts";
import { json, PROBLEMS, routes } from "../route.ts";

const health = createRoute({
  method: "get",
  path: "/health",
  summary: "Learn whether the store is ready. During an upgrade, the 503 tells the progress",
  tags: ["no token"],
  responses: { 200: json("It is", z.object({ status: z.literal("ok"), version: z.string() })), ...PROBLEMS },
});

const bundle = createRoute({
  method: "get",
  path: "/turnlog.mjs",
  summary: "Download the laptop's commands, as one file for Node 20 or later",
  tags: ["no token"],
  responses: { 200: { description: "The file", content: { "text/javascript": { schema: z.string() } } } },
});

export const publicRoutes = routes()
  .openapi(health, async (c) => {
    await openStore(c.env);
    return c.json({ status: "ok" as const, version: VERSION }, 200);
  })
  .openapi(bundle, (c) => c.text(laptopBundle, 200, { "Content-Type": "text/javascript; charset=utf-8" }));
