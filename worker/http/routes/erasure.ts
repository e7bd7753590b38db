import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { exchangeId } from "../../../schema/api/exchange.ts";
import { erasureResultSchema } from "../../../schema/api/outcomes.ts";
import { Problem } from "../../../schema/problem.ts";
import { registryOf } from "../../auth/registry.ts";
import { subjectOf } from "../../core/erasures.ts";
import type { TurnSpan } from "../../core/merge/span.ts";
import { sanitizeUser } from "../../core/sanitize.ts";
import { handOverReports } from "../../health/reports.ts";
import { configurationOf } from "../../settings.ts";
import { openStore } from "../../store/open.ts";
import { callObject } from "../../timing.ts";
import { nameParameter } from "../parameters.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";

const responses = { 200: json("Call again until `done`", erasureResultSchema), ...PROBLEMS };

const one = createRoute({
  ...needs("admin"),
  method: "delete",
  path: "/v1/exchanges/{id}",
  summary: "Erase one exchange, stored or pending, and refuse its id from now on",
  request: { params: z.object({ id: z.string() }), query: z.strictObject({}) },
  responses,
});

const many = createRoute({
  ...needs("admin"),
  method: "delete",
  path: "/v1/exchanges",
  summary: "Erase all that one user or one conversation has started so far",
  request: { query: z.strictObject({ user: nameParameter.optional(), conversation_id: nameParameter.optional() }) },
  responses,
});

export const erasureRoutes = routes()
  .openapi(one, async (c) => {
    const id = exchangeId.safeParse(c.req.valid("param").id).data;
    if (!id) throw new Problem("not_found", "No exchange has this id. An id is 32 lower-case hex digits.");
    const store = await openStore(c.env, { exchangeId: id });
    const pending = await callObject<TurnSpan | null>(() => c.env.TURNS.getByName(id).forget());
    const removed = await store.eraseExchange(id, pending);
    return c.json({ erased: removed || Number(pending !== null), done: true }, 200);
  })
  .openapi(many, async (c) => {
    const { user, conversation_id } = c.req.valid("query");
    if ((user === undefined) === (conversation_id === undefined)) {
      throw new Problem("invalid_parameter", "Name what to erase with either user or conversation_id, and not both.");
    }
    const { redactor } = configurationOf(c.env);
    const name = user ? sanitizeUser(user, redactor) : redactor.identifier(conversation_id ?? "");
    const erasures = { [subjectOf(user ? "user" : "conversation_id", name)]: Date.now() };
    const result = await (await openStore(c.env, { erasures })).eraseSome(erasures);
    if (user && result.done) {
      await handOverReports(c.env);
      await callObject(() => registryOf(c.env).forgetUser(name));
    }
    return c.json(result, 200);
  });
