import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { isAddress, isNameOf } from "../../../schema/address.ts";
import {
  newPersonSchema,
  type Offboarding,
  offboardingSchema,
  type Person,
  peopleSchema,
  personSchema,
  releaseSchema,
  roleChangeSchema,
} from "../../../schema/api/people.ts";
import type { Role, Token } from "../../../schema/api/token.ts";
import { Problem } from "../../../schema/problem.ts";
import { actorOf } from "../../auth/audit.ts";
import type { Actor } from "../../auth/audit-log.ts";
import { registryOf } from "../../auth/registry.ts";
import { changeRegistry, refreshTokens } from "../../auth/token-cache.ts";
import type { Env } from "../../bindings.ts";
import { readReports } from "../../health/reports.ts";
import { logFailure } from "../../log.ts";
import { callObject } from "../../timing.ts";
import { readJson, SMALL_BODY_BYTES } from "../body.ts";
import { nameParameter } from "../parameters.ts";
import { describePerson, historyOf, listedUsers, namesakesOf } from "../people.ts";
import { json, jsonBody, needs, PROBLEMS, routes } from "../route.ts";
import { intendedUser, storedUser } from "../typed-user.ts";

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
  description:
    "It erases nothing. A name that nothing here has is refused, unless it is an address that is like nobody else's.",
  request: { params },
  responses: { 200: json("What has ended, and what has not", offboardingSchema), ...PROBLEMS },
});

const add = createRoute({
  ...needs("admin", SMALL_BODY_BYTES),
  method: "post",
  path: "/v1/people",
  summary: "Give a role to someone who is not listed yet. Anyone who is gets a 409, and stays as they are",
  request: { body: jsonBody(newPersonSchema) },
  responses: { 201: json("The person", personSchema), ...PROBLEMS },
});

const release = createRoute({
  ...needs("admin", SMALL_BODY_BYTES),
  method: "post",
  path: "/v1/people/{user}/release",
  summary: "Let another account at the provider sign in with this address",
  description:
    "For someone else, the address's exchanges must have been erased. Its role, tokens, sign-ins and offboarding then end.",
  request: { params, body: jsonBody(releaseSchema) },
  responses: { 200: json("The person", personSchema), ...PROBLEMS },
});

const remove = createRoute({
  ...needs("admin"),
  method: "delete",
  path: "/v1/people/{user}/entry",
  summary: "Take a name that has never signed in off the list, with its role or its offboarding",
  request: { params },
  responses: { 204: { description: "It is no longer listed" }, ...PROBLEMS },
});

export const peopleRoutes = routes()
  .openapi(list, async (c) => {
    await refreshTokens(c.env);
    return c.json({ people: listedUsers(c.env).map((user) => describePerson(c.env, user)) }, 200);
  })
  .openapi(add, async (c) => {
    const { user, role } = await readJson(c, newPersonSchema);
    const { person, isListed } = await findPerson(c.env, user);
    if (isListed) {
      const state = person.offboarded_at ? "was offboarded. Restore them" : `has the role ${person.role}. Set another`;
      throw new Problem("conflict", `${person.user} is listed already, and ${state} there, if that is what you mean.`);
    }
    return c.json(await giveRole(c.env, actorOf(c.var.identity), { person, isListed }, role), 201);
  })
  .openapi(setRole, async (c) => {
    const { role } = await readJson(c, roleChangeSchema);
    const found = await findPerson(c.env, c.req.valid("param").user);
    return c.json(await giveRole(c.env, actorOf(c.var.identity), found, role), 200);
  })
  .openapi(offboard, async (c) => {
    const user = intendedUser(c.env, c.req.valid("param").user);
    return c.json(await offboardUser(c.env, actorOf(c.var.identity), user), 200);
  })
  .openapi(release, async (c) => {
    const { same_person } = await readJson(c, releaseSchema);
    const { user, role_from } = await listedPerson(c.env, c.req.valid("param").user);
    if (!same_person && role_from === "setting") {
      throw new Problem("conflict", "TURNLOG_ADMINS would make its next holder an admin. Take it out of that first.");
    }
    if (!same_person && (await historyOf(c.env, user)).hasText) {
      throw new Problem(
        "conflict",
        "Its next holder would read its exchanges. Erase those first, by DELETE /v1/exchanges?user=.",
      );
    }
    await changeRegistry(c.env, () => registryOf(c.env).releaseAddress(actorOf(c.var.identity), user, same_person));
    return c.json(describePerson(c.env, user), 200);
  })
  .openapi(remove, async (c) => {
    const { user, role_from, last_sign_in_at, tokens } = await listedPerson(c.env, c.req.valid("param").user);
    if (role_from === "setting") throw new Problem("conflict", "TURNLOG_ADMINS lists them. Take them out of it.");
    if (last_sign_in_at) throw new Problem("conflict", "They have signed in. Offboard them, or release the address.");
    if (tokens > 0) throw new Problem("conflict", "There are tokens in this name. Revoke those first.");
    await changeRegistry(c.env, () => registryOf(c.env).removePerson(actorOf(c.var.identity), user));
    return c.body(null, 204);
  });

type Found = { person: Person; isListed: boolean };

/** A listed name is matched exactly, even a malformed one, so that a mistaken entry can be removed. */
async function findPerson(env: Env, given: string): Promise<Found> {
  await refreshTokens(env);
  const listed = listedUsers(env);
  const stored = storedUser(env, given);
  const user = listed.find((name) => name === stored) ?? intendedUser(env, given);
  return { person: describePerson(env, user), isListed: listed.includes(user) };
}

async function listedPerson(env: Env, given: string): Promise<Person> {
  const { person, isListed } = await findPerson(env, given);
  if (!isListed) throw new Problem("not_found", "Nobody is listed under this name. GET /v1/people lists everyone.");
  return person;
}

async function giveRole(env: Env, by: Actor, { person, isListed }: Found, role: Role): Promise<Person> {
  const { user, role_from, offboarded_at } = person;
  if (!isListed && !isAddress(user)) {
    throw new Problem("invalid_parameter", "user: must be the whole address with which they sign in.");
  }
  if (role_from === "setting" && role !== "admin" && offboarded_at === null) {
    throw new Problem("invalid_parameter", "role: TURNLOG_ADMINS makes them an admin. Take them out of it first.");
  }
  // A role from TURNLOG_ADMINS is not stored, so that it ends when the name is taken out of that setting.
  const assigned = role_from === "setting" && role === "admin" ? null : role;
  await changeRegistry(env, () => registryOf(env).setRole(by, user, assigned));
  return describePerson(env, user);
}

/** It works while the store is down, when `history` is null. */
async function offboardUser(env: Env, by: Actor, user: string): Promise<Offboarding> {
  const [{ sender }, history] = await Promise.all([
    readReports(env),
    historyOf(env, user).catch((error) => {
      logFailure("looking for a leaver's exchanges", error);
      return null;
    }),
    refreshTokens(env),
  ]);
  const known = [...listedUsers(env), ...sender.flatMap((laptop) => laptop.user ?? [])];
  const namesakes = namesakesOf(user, known);
  const isKnown = known.some((name) => isNameOf(name, user)) || history?.hasText;
  if (!isKnown && namesakes.length > 0) {
    const advice = `Do you mean ${namesakes.join(" or ")}? If not, add this address as a person first.`;
    throw new Problem("not_found", `Nobody is known as ${user}, so nobody was offboarded. ${advice}`);
  }
  if (!isKnown && !history?.wasErased && !isAddress(user)) {
    throw new Problem("not_found", `Nobody is known as ${user}, so nobody was offboarded. Give their whole address.`);
  }
  const listTokens = (): Promise<Token[]> => callObject<Token[]>(() => registryOf(env).listTokens());
  const made = new Set((await listTokens()).flatMap(({ id, created_by }) => (created_by === user ? id : [])));
  const revoked = await changeRegistry<Token[]>(env, () => registryOf(env).offboard(by, user));
  if (history?.wasErased && !history.hasText) await changeRegistry(env, () => registryOf(env).forgetUser(by, user));
  const created = (await listTokens()).filter(({ id }) => made.has(id));
  return {
    person: describePerson(env, user),
    revoked,
    created,
    was_known: isKnown || (history?.wasErased ?? null),
    namesakes,
  };
}
