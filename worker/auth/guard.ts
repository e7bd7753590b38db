import type { MiddlewareHandler } from "hono";
import type { Identity, Scope } from "../../schema/api/token.ts";
import { Problem } from "../../schema/problem.ts";
import { looksLikeSecret } from "../../schema/secret.ts";
import { configurationOf, type Env } from "../env.ts";
import { hashSecret } from "./secret.ts";
import { countRequest, findToken } from "./token-cache.ts";

export type AppEnv = { Bindings: Env; Variables: { identity: Identity } };

/** The scope that a route needs, beside `admin`, or any valid token. */
export type Access = Scope | "any";

const ADMIN: Identity = { id: "admin", name: "TURNLOG_ADMIN_TOKEN", scope: "admin", user: null };

export function guard(access: Access): MiddlewareHandler<AppEnv> {
  return async (c, next) => {
    const identity = await identify(c.env, c.req.header("authorization"));
    c.set("identity", identity);
    // Counted apart, so that a token that reads too much can still send.
    countRequest(`${identity.id} ${access === "ingest" ? "events" : "other"}`);
    if (access !== "any" && identity.scope !== "admin" && identity.scope !== access) {
      throw new Problem("forbidden", `This token's scope is ${identity.scope}. Use one with the scope ${access}.`);
    }
    await next();
  };
}

/** The one user whose data a token may read, if it is so limited. */
export function visibleUser({ scope, user }: Identity): string | undefined {
  return scope === "admin" ? undefined : (user ?? undefined);
}

async function identify(env: Env, authorization = ""): Promise<Identity> {
  const { adminHash } = configurationOf(env);
  const secret = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  if (!secret) throw new Problem("unauthorized", "There is no token. Send the header Authorization: Bearer TOKEN.");
  // Comparing hashes takes a time that says nothing about the token.
  const hash = hashSecret(secret);
  if (hash === adminHash) return ADMIN;
  const token = looksLikeSecret(secret) ? await findToken(env, hash) : null;
  if (!token) throw new Problem("unauthorized", "This token is unknown or revoked. Ask the operator for a new one.");
  return { id: token.id, name: token.name, scope: token.scope, user: token.user };
}
