import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { linesAnswerSchema, linesQuestionSchema } from "../../../schema/api/lines.ts";
import { readJson, SMALL_BODY_BYTES } from "../body.ts";
import { Reader } from "../reader.ts";
import { json, jsonBody, needs, PROBLEMS, routes } from "../route.ts";

const ask = createRoute({
  ...needs("read", 2 * SMALL_BODY_BYTES),
  method: "post",
  path: "/v1/lines",
  summary: "Find the turns that wrote some lines",
  description:
    "It changes nothing, and keeps nothing of the question. `turnlog blame --json` makes the fingerprints and asks.",
  request: { query: z.strictObject({}), body: jsonBody(linesQuestionSchema) },
  responses: { 200: json("The lines that match, and their turns", linesAnswerSchema), ...PROBLEMS },
});

export const lineRoutes = routes().openapi(ask, async (c) =>
  c.json(await new Reader(c.env, c.var.identity).lines(await readJson(c, linesQuestionSchema)), 200),
);
