import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { addressIn } from "../../../schema/address.ts";
import {
  identitySchema,
  mintedTokenSchema,
  newTokenSchema,
  type Token,
  tokenListSchema,
} from "../../../schema/api/token.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { Problem } from "../../../schema/problem.ts";
import { newSecret } from "../../../schema/secret.ts";
import { actorOf } from "../../auth/audit.ts";
import { readExpiry } from "../../auth/expiry.ts";
import { registryOf } from "../../auth/registry.ts";
import { changeRegistry, refreshTokens } from "../../auth/token-cache.ts";
import { newToken } from "../../auth/tokens.ts";
import { hashSecret } from "../../core/text/digest.ts";
import { configurationOf } from "../../settings.ts";
import { callObject } from "../../timing.ts";
import { readJson } from "../body.ts";
import { dimensionFilters } from "../parameters.ts";
import { json, jsonBody, needs, PROBLEMS, routes } from "../route.ts";
import { intendedUser, storedUser } from "../typed-user.ts";

const create = createRoute({
  ...needs("admin", LIMITS.bodyBytes),
  method: "post",
  path: "/v1/tokens",
  summary: "Make a token",
  request: { body: jsonBody(newTokenSchema) },
  responses: { 201: json("The token, which works at once and is shown only here", mintedTokenSchema), ...PROBLEMS },
});

const list = createRoute({
  ...needs("admin"),
  method: "get",
  path: "/v1/tokens",
  summary: "List tokens, the oldest first",
  request: { query: z.strictObject({ user: dimensionFilters.user }) },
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
  summary: "Check a token or a sign-in, and learn what it may do",
  responses: { 200: json("The caller", identitySchema), ...PROBLEMS },
});

export const tokenRoutes = routes()
  .openapi(create, async (c) => {
    const { name, scope, user, expires_at } = await readJson(c, newTokenSchema);
    const by = actorOf(c.var.identity);
    const given = { user: user ? intendedUser(c.env, user) : null, expires_at: readExpiry(expires_at) };
    const token = newToken(by, { name, scope, ...given, laptop: null });
    const secret = newSecret();
    const isMade = await changeRegistry(c.env, () => registryOf(c.env).addToken(by, hashSecret(secret), token));
    if (!isMade) throw new Problem("offboarded", "This user is offboarded. Give them a role first, which undoes that.");
    return c.json({ ...token, token: secret }, 201);
  })
  .openapi(list, async (c) => {
    const given = c.req.valid("query").user;
    const user = storedUser(c.env, given && (addressIn(given) ?? given));
    return c.json({ tokens: await callObject<Token[]>(() => registryOf(c.env).listTokens(user)) }, 200);
  })
  .openapi(revoke, async (c) => {
    const wasKnown = await registryOf(c.env).revokeToken(actorOf(c.var.identity), c.req.valid("param").id);
    if (!wasKnown) throw new Problem("not_found", "No token has this id. GET /v1/tokens lists them.");
    await refreshTokens(c.env);
    return c.body(null, 204);
  })
  .openapi(whoami, (c) => {
    const { identity } = c.var;
    const { patterns } = configurationOf(c.env).masks;
    return c.json(
      { ...identity, ...(patterns.length > 0 && identity.can.includes("send") && { masks: patterns }) },
      200,
    );
  });
