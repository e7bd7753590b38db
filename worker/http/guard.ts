import type { MiddlewareHandler } from "hono";
import type { Identity, Scope } from "../../schema/api/token.ts";
import { Problem } from "../../schema/problem.ts";
import { identify } from "../auth/identify.ts";
import { countRequest } from "../auth/token-cache.ts";
import type { Env } from "../bindings.ts";

export type AppEnv = { Bindings: Env; Variables: { identity: Identity } };

/** The scope that a route needs, beside `admin`, or any valid token. */
export type Access = Scope | "any";

export function guard(access: Access): MiddlewareHandler<AppEnv> {
  return async (c, next) => {
    const identity = await identify(c.env, c.req.header("authorization") ?? "", access === "ingest");
    c.set("identity", identity);
    // Counted apart, so that a token that reads too much can still send.
    countRequest(`${identity.id} ${access === "ingest" ? "events" : "other"}`);
    if (access !== "any" && identity.scope !== "admin" && identity.scope !== access) {
      throw new Problem("forbidden", `This token's scope is ${identity.scope}. Use one with the scope ${access}.`);
    }
    await next();
  };
}
