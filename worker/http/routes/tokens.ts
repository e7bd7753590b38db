import { randomBytes } from "node:crypto";
import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import {
  identitySchema,
  mintedTokenSchema,
  newTokenSchema,
  type Token,
  tokenListSchema,
} from "../../../schema/api/token.ts";
import { decode } from "../../../schema/decode.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { Problem } from "../../../schema/problem.ts";
import { newSecret } from "../../../schema/secret.ts";
import { registryOf } from "../../auth/registry.ts";
import { refreshTokens } from "../../auth/token-cache.ts";
import { problemOf } from "../../core/problems.ts";
import { sanitizeUser } from "../../core/sanitize.ts";
import { hashSecret } from "../../core/text/digest.ts";
import { isoTime } from "../../core/text/time.ts";
import { configurationOf } from "../../settings.ts";
import { callObject } from "../../timing.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";

const create = createRoute({
  ...needs("admin", LIMITS.bodyBytes),
  method: "post",
  path: "/v1/tokens",
  summary: "Make a token",
  // Parsed by the handler, so that `curl -d` works without a Content-Type.
  request: { body: { content: { "application/json": { schema: { $ref: "#/components/schemas/NewToken" } } } } },
  responses: { 201: json("The token, which works at once and is shown only here", mintedTokenSchema), ...PROBLEMS },
});

const list = createRoute({
  ...needs("admin"),
  method: "get",
  path: "/v1/tokens",
  summary: "List tokens, the oldest first",
  request: { query: z.strictObject({}) },
  responses: { 200: json("Every token but the admin setting", tokenListSchema), ...PROBLEMS },
});

const revoke = createRoute({
  ...needs("admin"),
  method: "delete",
  path: "/v1/tokens/{id}",
  summary: "Revoke a token, within 10 s everywhere",
  request: { params: z.object({ id: z.string() }) },
  responses: { 204: { description: "It is revoked" }, ...PROBLEMS },
});

const whoami = createRoute({
  ...needs("any"),
  method: "get",
  path: "/v1/whoami",
  summary: "Check a token, and learn its scope and user",
  responses: { 200: json("The calling token", identitySchema), ...PROBLEMS },
});

export const tokenRoutes = routes()
  .openapi(create, async (c) => {
    const { data, error } = newTokenSchema.safeParse(decode(await c.req.raw.bytes()).payload);
    if (error) throw problemOf("invalid_parameter", error);
    const user = data.user ? sanitizeUser(data.user, configurationOf(c.env).redactor) : null;
    const token: Token = {
      id: randomBytes(8).toString("hex"),
      ...data,
      user,
      created_at: isoTime(Date.now()),
      created_by: c.var.identity.name,
      expires_at: null,
      last_used_at: null,
      laptop: null,
    };
    const secret = newSecret();
    await callObject(() => registryOf(c.env).addToken(hashSecret(secret), token));
    await refreshTokens(c.env);
    return c.json({ ...token, token: secret }, 201);
  })
  .openapi(list, async (c) => c.json({ tokens: await callObject<Token[]>(() => registryOf(c.env).listTokens()) }, 200))
  .openapi(revoke, async (c) => {
    const wasKnown = await registryOf(c.env).revokeToken(c.req.valid("param").id);
    if (!wasKnown) throw new Problem("not_found", "No token has this id. GET /v1/tokens lists them.");
    await refreshTokens(c.env);
    return c.body(null, 204);
  })
  .openapi(whoami, (c) => c.json(c.var.identity, 200));

tokenRoutes.openAPIRegistry.register("NewToken", newTokenSchema);
