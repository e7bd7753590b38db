import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { exchangeId } from "../../../schema/api/exchange.ts";
import { type ErasureResult, erasureResultSchema } from "../../../schema/api/outcomes.ts";
import type { Identity } from "../../../schema/api/token.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { Problem } from "../../../schema/problem.ts";
import { actorOf, writeAudit } from "../../auth/audit.ts";
import { demand, limitedTo } from "../../auth/permissions.ts";
import { registryOf } from "../../auth/registry.ts";
import { changeRegistry } from "../../auth/token-cache.ts";
import type { Env } from "../../bindings.ts";
import { subjectOf } from "../../core/erasures.ts";
import { mergeTurns } from "../../core/merge/merge.ts";
import { hasText, idOfTurn, type Turn, userOf } from "../../core/merge/turn.ts";
import { sanitizeUser } from "../../core/sanitize.ts";
import { flushReports } from "../../health/reports.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import { positionAt, type Store } from "../../store/store.ts";
import { callObject } from "../../timing.ts";
import { nameParameter } from "../parameters.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";

const responses = { 200: json("Call again until `done`", erasureResultSchema), ...PROBLEMS };

const one = createRoute({
  ...needs("manage_own"),
  method: "delete",
  path: "/v1/exchanges/{id}",
  summary: "Erase one exchange, stored or pending, with its subagents, and refuse its id from now on",
  description: "Below admin, only one's own.",
  request: { params: z.object({ id: z.string() }), query: z.strictObject({}) },
  responses,
});

const many = createRoute({
  ...needs("manage_own"),
  method: "delete",
  path: "/v1/exchanges",
  summary: "Erase all that one user or one conversation has started so far",
  description: "Below admin, only oneself, or one's own part of the conversation.",
  request: { query: z.strictObject({ user: nameParameter.optional(), conversation_id: nameParameter.optional() }) },
  responses,
});

export const erasureRoutes = routes()
  .openapi(one, async (c) => c.json(await eraseExchange(c.env, c.var.identity, c.req.valid("param").id), 200))
  .openapi(many, async (c) => {
    const { user, conversation_id } = c.req.valid("query");
    const { redactor } = configurationOf(c.env);
    if (user && !conversation_id)
      return c.json(await eraseUser(c.env, c.var.identity, sanitizeUser(user, redactor)), 200);
    if (conversation_id && !user) {
      return c.json(await eraseConversation(c.env, c.var.identity, redactor.identifier(conversation_id)), 200);
    }
    throw new Problem("invalid_parameter", "Name what to erase with either user or conversation_id, and not both.");
  });

async function eraseExchange(env: Env, identity: Identity, givenId: string): Promise<ErasureResult> {
  const named = exchangeId.safeParse(givenId).data;
  if (!named) throw new Problem("not_found", "No exchange has this id. An id is 32 lower-case hex digits.");
  const only = limitedTo(identity, "admin");
  const store = await (only ? openStore(env) : openOrDefer(env, identity, "exchange", { exchangeId: named }));
  const stored = await store.readTurn(named);
  const id = stored ? idOfTurn(stored) : named;
  const held: Turn | null = JSON.parse(
    (await callObject<string | null>(() => env.TURNS.getByName(id).peek())) ?? "null",
  );
  // A back-filled turn may have live events that still wait in its object. They can name its owner, which decides whose
  // events the erasure refuses.
  const turn = stored && held && userOf(held) === userOf(stored) ? mergeTurns(stored, held) : (stored ?? held);
  const user = turn && userOf(turn);
  if (only && user !== only) throw new Problem("not_found", "No exchange of yours has this id.");
  return eraseWithAudit(env, identity, { detail: "exchange", users: [user] }, async () => {
    const removed = await (turn ? store.eraseTurn(turn, !only) : store.eraseExchange(id));
    await callObject(() => env.TURNS.getByName(id).forget(only));
    return { erased: removed || Number(turn !== null && hasText(turn)), done: true };
  });
}

async function eraseUser(env: Env, identity: Identity, user: string): Promise<ErasureResult> {
  if (user !== identity.user) demand(identity, "admin");
  const erasures = { [subjectOf("user", user)]: Date.now() };
  const erase = async (): Promise<ErasureResult> => (await openStore(env, { erasures })).eraseSome(erasures);
  const result = await eraseWithAudit(env, identity, { detail: "user", users: [user] }, erase);
  if (result.done) {
    await flushReports(env);
    await changeRegistry(env, () => registryOf(env).forgetUser(actorOf(identity), user));
  }
  return result;
}

async function eraseConversation(env: Env, identity: Identity, id: string): Promise<ErasureResult> {
  const only = limitedTo(identity, "admin");
  const result = await eraseConversationText(env, identity, id, only);
  await callObject(() => registryOf(env).endShares(actorOf(identity), { conversation_id: id, user: only }));
  return result;
}

async function eraseConversationText(
  env: Env,
  identity: Identity,
  id: string,
  only: string | undefined,
): Promise<ErasureResult> {
  if (only) {
    const store = await openStore(env);
    return eraseWithAudit(env, identity, { detail: "conversation", users: [only] }, () => store.erasePart(only, id));
  }
  const erasures = { [subjectOf("conversation_id", id)]: Date.now() };
  const store = await openOrDefer(env, identity, "conversation", { erasures });
  const users = (await store.readOutlines(id, positionAt(0), LIMITS.loopWindowTurns)).map(({ user }) => user);
  return eraseWithAudit(env, identity, { detail: "conversation", users }, () => store.eraseSome(erasures));
}

/**
 * During an upgrade, `openStore` throws, but keeps the erasure and applies it later. So that is audited now, without
 * users, since it is not yet known whose text it covers.
 */
function openOrDefer(
  env: Env,
  identity: Identity,
  detail: string,
  erasure: Parameters<typeof openStore>[1],
): Promise<Store> {
  return openStore(env, erasure).catch(async (error) => {
    await writeAudit(env, actorOf(identity), { action: "erase", detail, users: [] });
    throw error;
  });
}

/**
 * Writes the audit's entry, then erases. If the entry fails, the text is erased all the same, and the caller is told to
 * try again.
 */
async function eraseWithAudit(
  env: Env,
  identity: Identity,
  entry: { detail: string; users: (string | null)[] },
  erase: () => Promise<ErasureResult>,
): Promise<ErasureResult> {
  const recording = writeAudit(env, actorOf(identity), { action: "erase", ...entry });
  await Promise.allSettled([recording]);
  const result = await erase();
  await recording;
  return result;
}
