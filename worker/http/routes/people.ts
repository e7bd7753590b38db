import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import {
  offboardingSchema,
  type Person,
  peopleSchema,
  personSchema,
  roleChangeSchema,
} from "../../../schema/api/people.ts";
import type { Token } from "../../../schema/api/token.ts";
import { Problem } from "../../../schema/problem.ts";
import { actorOf } from "../../auth/audit.ts";
import { roleOf } from "../../auth/identify.ts";
import { newPerson } from "../../auth/people.ts";
import { registryOf } from "../../auth/registry.ts";
import { currentTable, refreshTokens } from "../../auth/token-cache.ts";
import type { Env } from "../../bindings.ts";
import { sanitizeUser } from "../../core/sanitize.ts";
import { handOverReports } from "../../health/reports.ts";
import { configurationOf } from "../../settings.ts";
import { callObject } from "../../timing.ts";
import { readJson, SMALL_BODY_BYTES } from "../body.ts";
import { nameParameter } from "../parameters.ts";
import { json, jsonBody, needs, PROBLEMS, routes } from "../route.ts";

const params = z.object({ user: nameParameter.describe("Whatever its case. They need not have signed in yet") });

const list = createRoute({
  ...needs("admin"),
  method: "get",
  path: "/v1/people",
  summary: "List those who have signed in, have a role or a token, or were offboarded",
  request: { query: z.strictObject({}) },
  responses: { 200: json("By name", peopleSchema), ...PROBLEMS },
});

const setRole = createRoute({
  ...needs("admin", SMALL_BODY_BYTES),
  method: "put",
  path: "/v1/people/{user}",
  summary: "Give a role, within 10 s everywhere",
  description: "It also undoes an offboarding. The tokens that were revoked stay so.",
  request: { params, body: jsonBody(roleChangeSchema) },
  responses: { 200: json("The person", personSchema), ...PROBLEMS },
});

const offboard = createRoute({
  ...needs("admin"),
  method: "delete",
  path: "/v1/people/{user}",
  summary: "Offboard: end their tokens and sign-ins, and refuse their events, within 10 s everywhere",
  description: "It erases nothing.",
  request: { params },
  responses: { 200: json("What has ended, and what has not", offboardingSchema), ...PROBLEMS },
});

export const peopleRoutes = routes()
  .openapi(list, async (c) => {
    await refreshTokens(c.env);
    const holders = allTokens().flatMap(({ user }) => user ?? []);
    const names = new Set([
      ...currentTable().people.keys(),
      ...holders,
      ...configurationOf(c.env).roles().TURNLOG_ADMINS,
    ]);
    return c.json({ people: [...names].sort().map((user) => describe(c.env, user)) }, 200);
  })
  .openapi(setRole, async (c) => {
    const user = sanitizeUser(c.req.valid("param").user, configurationOf(c.env).redactor);
    const { role } = await readJson(c, roleChangeSchema);
    await refreshTokens(c.env);
    const { role_from, offboarded_at } = describe(c.env, user);
    if (role_from === "setting" && role !== "admin" && offboarded_at === null) {
      throw new Problem("invalid_parameter", "role: TURNLOG_ADMINS makes them an admin. Take them out of it first.");
    }
    // What the setting grants is not stored, so that it ends with the setting.
    const assigned = role_from === "setting" && role === "admin" ? null : role;
    await callObject(() => registryOf(c.env).setRole(actorOf(c.var.identity), user, assigned));
    await refreshTokens(c.env);
    return c.json(describe(c.env, user), 200);
  })
  .openapi(offboard, async (c) => {
    const user = sanitizeUser(c.req.valid("param").user, configurationOf(c.env).redactor);
    await handOverReports(c.env);
    const revoked = await callObject<Token[]>(() => registryOf(c.env).offboard(actorOf(c.var.identity), user));
    await refreshTokens(c.env);
    const created = allTokens().filter(({ created_by }) => created_by === user);
    return c.json({ person: describe(c.env, user), revoked, created }, 200);
  });

function allTokens(): Token[] {
  return [...currentTable().tokens.values()];
}

function describe(env: Env, user: string): Person {
  const { last_sign_in_at, offboarded_at } = currentTable().people.get(user) ?? newPerson(user);
  const tokens = allTokens().filter((token) => token.user === user).length;
  return { user, ...roleOf(env, user), last_sign_in_at, offboarded_at, tokens };
}
