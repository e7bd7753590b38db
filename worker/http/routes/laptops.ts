import { createRoute } from "@hono/zod-openapi";
import * as z from "zod";
import { type Laptop, laptopListSchema } from "../../../schema/api/people.ts";
import type { Token } from "../../../schema/api/token.ts";
import { compareText } from "../../../schema/measure.ts";
import { Problem } from "../../../schema/problem.ts";
import { actorOf } from "../../auth/audit.ts";
import { limitedTo } from "../../auth/permissions.ts";
import { registryOf } from "../../auth/registry.ts";
import { changeRegistry } from "../../auth/token-cache.ts";
import type { Env } from "../../bindings.ts";
import { currentLaptops, type LaptopRecord } from "../../health/laptops.ts";
import { readReports, reportNextEventAtOnce } from "../../health/reports.ts";
import { callObject } from "../../timing.ts";
import { dimensionFilters } from "../parameters.ts";
import { json, needs, PROBLEMS, routes } from "../route.ts";
import { storedUser } from "../typed-user.ts";

const list = createRoute({
  ...needs("manage_own"),
  method: "get",
  path: "/v1/laptops",
  summary: "List one's own laptops, or as an admin everyone's",
  request: { query: z.strictObject({ user: dimensionFilters.user }) },
  responses: { 200: json("By user", laptopListSchema), ...PROBLEMS },
});

const retire = createRoute({
  ...needs("manage_own"),
  method: "delete",
  path: "/v1/laptops/{id}",
  summary: "Retire a laptop",
  description:
    "One that `/v1/laptops` lists as enrolled loses its two tokens. Any other is listed again if an event of its own is let in.",
  request: { params: z.object({ id: z.string() }) },
  responses: { 204: { description: "It is retired" }, ...PROBLEMS },
});

export const laptopRoutes = routes()
  .openapi(list, async (c) => {
    const only = limitedTo(c.var.identity, "admin");
    const asked = storedUser(c.env, c.req.valid("query").user);
    const { tokens, senders } = await readLaptops(c.env);
    const laptops = laptopsOf(tokens, senders)
      .filter(({ user }) => (only ?? user) === user && (asked ?? user) === user)
      .sort((a, b) => compareText(a.user, b.user));
    return c.json({ laptops }, 200);
  })
  .openapi(retire, async (c) => {
    const { id } = c.req.valid("param");
    const only = limitedTo(c.var.identity, "admin");
    const mayRetire = ({ user }: { user: string | null }): boolean => only === undefined || user === only;
    const { tokens, senders } = await readLaptops(c.env);
    // The id is either an enrolment's, which its tokens carry, or the one that a laptop gives in Turnlog-Sender.
    if (tokens.some((token) => token.laptop === id && mayRetire(token))) {
      await changeRegistry(c.env, () => registryOf(c.env).revokeLaptop(actorOf(c.var.identity), id));
    } else if (senders.some((sender) => sender.id === id && mayRetire(sender))) {
      await callObject(() => registryOf(c.env).retireLaptop(id));
    } else throw new Problem("not_found", "No laptop has this id.");
    reportNextEventAtOnce(id);
    return c.body(null, 204);
  });

async function readLaptops(env: Env): Promise<{ tokens: Token[]; senders: LaptopRecord[] }> {
  const [tokens, { sender }] = await Promise.all([
    callObject<Token[]>(() => registryOf(env).listTokens()),
    readReports(env),
  ]);
  return { tokens, senders: sender };
}

/** Those that were enrolled, each with its latest report, and then those that are known only from their events. */
function laptopsOf(tokens: Token[], senders: LaptopRecord[]): Laptop[] {
  const laptopOfToken = new Map(tokens.map(({ id, laptop }) => [id, laptop]));
  const reports = Map.groupBy(senders, ({ token_id = "" }) => laptopOfToken.get(token_id) ?? null);
  const enrolled = [...Map.groupBy(tokens, ({ laptop }) => laptop)].flatMap(([id, [first]]) => {
    if (id === null || !first?.user) return [];
    const { last_event_at = null, version = null, backlog = null } = reports.get(id)?.[0] ?? {};
    const { user, name, created_at } = first;
    return { id, user, machine: name, token_name: name, enrolled_at: created_at, last_event_at, version, backlog };
  });
  const others = currentLaptops(senders)
    .filter(({ token_id = "" }) => !laptopOfToken.get(token_id))
    .flatMap(({ id, user, machine = null, token_name, last_event_at, version, backlog }) =>
      user === null ? [] : { id, user, machine, token_name, enrolled_at: null, last_event_at, version, backlog },
    );
  return [...enrolled, ...others];
}
