import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import laptopBundle from "../../../dist/embedded/turnlog.mjs.txt";
import { Problem } from "../../../schema/problem.ts";
import { VERSION } from "../../../schema/version.ts";
import { isMigrated } from "../../store/migrated.ts";
import { json, PROBLEMS, routes } from "../route.ts";

const health = createRoute({
  method: "get",
  path: "/health",
  summary: "Learn whether the store is migrated",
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

/** Remembered, so that callers without a token cannot spend the store's quota. */
let isKnownMigrated = false;

export const publicRoutes = routes()
  .openapi(health, async (c) => {
    isKnownMigrated ||= await isMigrated(c.env.DB);
    if (!isKnownMigrated)
      throw new Problem("unavailable", "The store is not migrated, or does not answer. Run turnlog deploy.", 2);
    return c.json({ status: "ok" as const, version: VERSION }, 200);
  })
  .openapi(bundle, (c) => c.text(laptopBundle, 200, { "Content-Type": "text/javascript; charset=utf-8" }));
