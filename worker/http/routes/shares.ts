import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import {
  type NewShare,
  newShareSchema,
  type Share,
  type ShareList,
  shareChoicesSchema,
  shareListSchema,
  shareSchema,
} from "../../../schema/api/share.ts";
import type { Identity } from "../../../schema/api/token.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { compareText } from "../../../schema/measure.ts";
import { Problem } from "../../../schema/problem.ts";
import { normalizeRepo } from "../../../schema/repo.ts";
import { isoTime } from "../../../schema/time.ts";
import { actorOf } from "../../auth/audit.ts";
import { hasExpired, readExpiry } from "../../auth/expiry.ts";
import { hasAllowedDomain, isOffboarded, recipientOf, roleOf } from "../../auth/identify.ts";
import { demand, limitedTo, permissionsOfSession, permissionsOfToken } from "../../auth/permissions.ts";
import { type Registry, registryOf } from "../../auth/registry.ts";
import { currentTable, refreshTokens } from "../../auth/token-cache.ts";
import { newId } from "../../auth/tokens.ts";
import type { Env } from "../../bindings.ts";
import { viewOf } from "../../core/view.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import { callObject } from "../../timing.ts";
import { readJson } from "../body.ts";
import { listedUsers } from "../people.ts";
import { Reader } from "../reader.ts";
import { json, jsonBody, needs, PROBLEMS, routes } from "../route.ts";
import { intendedUser } from "../typed-user.ts";

const create = createRoute({
  ...needs("manage_own", LIMITS.bodyBytes),
  method: "post",
  path: "/v1/shares",
  summary: "Let others read one's turns in a conversation or a repository",
  description:
    "It covers earlier and later turns. It gives no right to erase, to export, to see totals or to share further.",
  request: { body: jsonBody(newShareSchema) },
  responses: { 201: json("The share, which works at once", shareSchema), ...PROBLEMS },
});

const list = createRoute({
  // Like the audit, this tells people who can read their text.
  ...needs("audit"),
  method: "get",
  path: "/v1/shares",
  summary: "List the shares that one made, that cover one's turns, or that one reads by. An admin sees all",
  request: { query: z.strictObject({}) },
  responses: { 200: json("The newest first", shareListSchema), ...PROBLEMS },
});

const choices = createRoute({
  ...needs("read"),
  method: "get",
  path: "/v1/shares/choices",
  summary: "List the values to filter by in the latest turns that are shared with the caller",
  request: { query: z.strictObject({}) },
  responses: { 200: json("By filter", shareChoicesSchema), ...PROBLEMS },
});

const end = createRoute({
  ...needs("manage_own"),
  method: "delete",
  path: "/v1/shares/{id}",
  summary: "End a share",
  description: "Below admin, only one of one's own turns.",
  request: { params: z.object({ id: z.string() }) },
  responses: { 204: { description: "It has ended" }, ...PROBLEMS },
});

export const shareRoutes = routes()
  .openapi(create, async (c) => {
    const by = actorOf(c.var.identity);
    const given = await readJson(c, newShareSchema);
    const share: Share = {
      id: newId(),
      ...(await readWhatIsShared(c.env, c.var.identity, given)),
      with: await readRecipients(c.env, given.with),
      created_at: isoTime(Date.now()),
      created_by: by.actor,
      expires_at: readExpiry(given.expires_at),
    };
    const refusal = await callObject<ReturnType<Registry["addShare"]>>(() => registryOf(c.env).addShare(by, share));
    if (refusal === "too_many")
      throw new Problem(
        "conflict",
        `You have ${LIMITS.sharesEach} shares, the most that one may. End some, or share a repository.`,
      );
    if (refusal) throw new Problem("invalid_parameter", `with: ${refusal.offboarded} is offboarded.`);
    return c.json(share, 201);
  })
  .openapi(list, async (c) => {
    const only = limitedTo(c.var.identity, "admin");
    const [all] = await Promise.all([
      callObject<Share[]>(() => registryOf(c.env).listShares(only === undefined ? only : recipientOf(c.env, only))),
      refreshTokens(c.env),
    ]);
    // A recipient does not learn who else another person shared with.
    const shown = (share: Share): Share =>
      only && (share.user ?? only) !== only && share.with !== "everyone" ? { ...share, with: [only] } : share;
    const shares = all.map(shown).sort((a, b) => compareText(b.created_at, a.created_at));
    return c.json({ shares, read_all: readersOfAll(c.env) }, 200);
  })
  .openapi(choices, async (c) => c.json(await new Reader(c.env, c.var.identity).sharedChoices(), 200))
  .openapi(end, async (c) => {
    const wanted = { id: c.req.valid("param").id, user: limitedTo(c.var.identity, "admin") };
    if (!(await registryOf(c.env).endShares(actorOf(c.var.identity), wanted)))
      throw new Problem("not_found", "No share that you may end has this id. GET /v1/shares lists them.");
    return c.body(null, 204);
  });

async function readWhatIsShared(
  env: Env,
  identity: Identity,
  given: NewShare,
): Promise<Pick<Share, "user" | "conversation_id" | "repo">> {
  if (given.of) demand(identity, "admin");
  if (!given.conversation_id === !given.repo)
    throw new Problem("invalid_parameter", "Name what to share with either conversation_id or repo, and not both.");
  if (given.of && !given.repo) throw new Problem("invalid_parameter", "of: goes only with repo.");
  if (!given.of && identity.user === null)
    throw new Problem(
      "invalid_parameter",
      'This token has no user, and so no turns. To open a repository, add "of": "everyone".',
    );
  const user = given.of ? null : identity.user;
  if (given.repo) {
    const repo = normalizeRepo(given.repo);
    if (repo === null) throw new Problem("invalid_parameter", "repo: must be a remote, such as github.com/acme/shop.");
    return { user, conversation_id: null, repo };
  }
  const conversation_id = configurationOf(env).redactor.identifier(given.conversation_id ?? "");
  if (!(await (await openStore(env)).readSummary(conversation_id, viewOf(user))))
    throw new Problem(
      "not_found",
      "You have no exchange in a conversation with this id. Only one's own can be shared.",
    );
  return { user, conversation_id, repo: null };
}

/** A mistyped domain is refused, since nobody could ever read by it. */
async function readRecipients(env: Env, given: NewShare["with"]): Promise<Share["with"]> {
  if (given === "everyone") {
    if (configurationOf(env).provider()) return given;
    throw new Problem(
      "invalid_parameter",
      'with: "everyone" is everyone who may sign in, and this server has no sign-in. Name the people.',
    );
  }
  await refreshTokens(env);
  const users = [...new Set(given.map((name) => intendedUser(env, name, "with")))];
  const listed = new Set(listedUsers(env));
  const stranger = users.find((user) => !hasAllowedDomain(env, user) && !listed.has(user));
  if (stranger === undefined) return users;
  throw new Problem("invalid_parameter", `with: ${stranger} cannot sign in here, and has no token. Check the address.`);
}

function readersOfAll(env: Env): ShareList["read_all"] {
  const people = listedUsers(env)
    .filter((user) => hasAllowedDomain(env, user) && !isOffboarded(user))
    .map((user) => ({ user, role: roleOf(env, user).role }));
  const tokens = [...currentTable().tokens.values()].filter(
    (token) => !hasExpired(token) && permissionsOfToken(token, null).includes("read_all"),
  );
  return {
    people: people.filter(({ role }) => permissionsOfSession(role).includes("read_all")),
    is_default: permissionsOfSession(configurationOf(env).roles().TURNLOG_DEFAULT_ROLE).includes("read_all"),
    tokens: tokens.length,
  };
}
