import type { Context, MiddlewareHandler } from "hono";
import type { Identity, Permission } from "../../schema/api/token.ts";
import { Problem } from "../../schema/problem.ts";
import { identifySession, identifyToken } from "../auth/identify.ts";
import { demand } from "../auth/permissions.ts";
import { countRequest } from "../auth/token-cache.ts";
import type { Env } from "../bindings.ts";
import { readCookie, SESSION_COOKIE } from "./cookies.ts";

export type AppEnv = { Bindings: Env; Variables: { identity: Identity } };

/** The permission that a route needs, or any valid token or session. */
export type Access = Exclude<Permission, "read_all" | "totals_all"> | "any";

export function guard(access: Access): MiddlewareHandler<AppEnv> {
  return async (c, next) => {
    const authorization = c.req.header("authorization");
    const cookie = authorization === undefined ? readCookie(c, SESSION_COOKIE) : undefined;
    if (cookie && !["GET", "HEAD"].includes(c.req.method)) assertOwnOrigin(c);
    const identity = await (cookie
      ? identifySession(c.env, cookie)
      : identifyToken(c.env, authorization ?? "", access === "send"));
    c.set("identity", identity);
    countRequest(rateKey(identity, access));
    if (access !== "any") demand(identity, access);
    await next();
  };
}

/** Each event of a batch counts toward the rate limit as a request. The guard has counted one. */
export function countEvents(identity: Identity, events: number): void {
  if (events > 1) countRequest(rateKey(identity, "send"), events - 1);
}

/** Events are counted apart, so that a token that reads too much can still send. */
function rateKey({ id }: Identity, access: Access): string {
  return `${id} ${access === "send" ? "events" : "other"}`;
}

/**
 * Against cross-site requests. A browser also sends the cookie from a page on a sibling subdomain, and hono's `csrf`
 * checks only forms, so it would let that page's JSON through.
 */
export function assertOwnOrigin({ req }: Context): void {
  if (req.header("origin") === new URL(req.url).origin) return;
  throw new Problem("forbidden", "A change that is made with a sign-in's cookie must have this server as its Origin.");
}
