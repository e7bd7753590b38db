// While a browser is at the provider, all that is needed to finish is in a cookie named after that attempt. So several
// tabs can sign in at once, and a stranger who opens /auth/login makes the server store nothing.

import { createRoute } from "@hono/zod-openapi";
import type { Context } from "hono";
import * as z from "zod";
import { browserSessionSchema } from "../../../schema/api/people.ts";
import { Problem } from "../../../schema/problem.ts";
import { newSecret } from "../../../schema/secret.ts";
import { MINUTE } from "../../../schema/time.ts";
import { actorOf, writeAudit } from "../../auth/audit.ts";
import {
  findSession,
  hasAllowedDomain,
  identifySession,
  identifyToken,
  isAllowedDomain,
  isOffboarded,
  requireSignIn,
} from "../../auth/identify.ts";
import { SESSION_MS } from "../../auth/people.ts";
import { Provider, type SignInClaims } from "../../auth/provider.ts";
import { registryOf } from "../../auth/registry.ts";
import { changeRegistry } from "../../auth/token-cache.ts";
import type { Env } from "../../bindings.ts";
import { sanitizeUser } from "../../core/sanitize.ts";
import { digest, hashSecret } from "../../core/text/digest.ts";
import { configurationOf } from "../../settings.ts";
import { clearCookie, readCookie, SESSION_COOKIE, writeCookie } from "../cookies.ts";
import { decodeCursor, encodeCursor } from "../cursor.ts";
import { type AppEnv, assertOwnOrigin } from "../guard.ts";
import { pageHeaders } from "../page-headers.ts";
import { asProblem } from "../problem-response.ts";
import { json, PROBLEMS, routes } from "../route.ts";
import { failurePage } from "../sign-in-page.ts";

const ATTEMPT_MS = 15 * MINUTE;
/** A cookie holds 4 KB. */
const LONGEST_LINK = 2000;

const REFUSALS = {
  unverified: "is not verified by the provider. Verify it there, or ask the operator.",
  domain: "is not in a domain that may sign in here. Use your work account.",
  organization: "belongs to a Google organization whose domain may not sign in here. Use your work account.",
  account:
    "was first used here by another account at the provider. If the address is yours now, ask an admin to release it.",
  offboarded: "was offboarded. Ask the operator if that is a mistake.",
};

const attemptSchema = z.object({ state: z.string(), nonce: z.string(), verifier: z.string(), link: z.string() });
const attemptCookie = (state: string): string => `turnlog_attempt_${digest(state).slice(0, 12)}`;

const navigation = {
  method: "get" as const,
  tags: ["no token"],
  middleware: pageHeaders,
  responses: { 302: { description: "The next step" }, default: { description: "A page that names the cause" } },
};

const login = createRoute({
  ...navigation,
  path: "/auth/login",
  summary: "Send a browser to the identity provider",
  request: {
    query: z.object({
      return_to: z.string().optional().describe("Where on this server to end up"),
      prompt: z.string().optional().describe("`select_account` has the provider ask which account to use"),
    }),
  },
});

const callback = createRoute({
  ...navigation,
  path: "/auth/callback",
  summary: "Take a browser back from the provider, and set its cookie for 12 hours",
});

const session = createRoute({
  method: "get",
  path: "/auth/session",
  summary: "Learn whether one can sign in here, and whose the cookie is",
  tags: ["no token"],
  responses: { 200: json("The browser's sign-in", browserSessionSchema), ...PROBLEMS },
});

const logout = createRoute({
  method: "post",
  path: "/auth/logout",
  summary: "End the cookie's sign-in, or the reading token of `turnlog login`, within 10 s everywhere",
  tags: ["no token"],
  responses: { 204: { description: "It has ended, now or earlier" }, ...PROBLEMS },
});

export const signInRoutes = routes()
  .openapi(login, async (c) => {
    const { return_to, prompt } = c.req.valid("query");
    const link = ownLink(c, return_to);
    try {
      const { url, attempt } = await providerOf(c).begin(prompt === "select_account");
      writeCookie(c, attemptCookie(attempt.state), encodeCursor({ ...attempt, link }) ?? "", ATTEMPT_MS);
      return c.redirect(url);
    } catch (error) {
      return failurePage(c, asProblem(error), link);
    }
  })
  .openapi(callback, async (c) => {
    const name = attemptCookie(c.req.query("state") ?? "");
    const attempt = attemptSchema.safeParse(decodeCursor(readCookie(c, name) ?? "")).data;
    const link = ownLink(c, attempt?.link);
    try {
      if (!attempt) {
        throw new Problem(
          "forbidden",
          "This sign-in took too long, is used up, or began in another browser. It needs cookies.",
        );
      }
      clearCookie(c, name);
      const secret = await startSession(c.env, await providerOf(c).finish(new URL(c.req.url), attempt));
      const replaced = readCookie(c, SESSION_COOKIE);
      if (replaced) await endSession(c.env, replaced);
      writeCookie(c, SESSION_COOKIE, secret, SESSION_MS);
      return c.redirect(link);
    } catch (error) {
      return failurePage(c, asProblem(error), link);
    }
  })
  .openapi(session, async (c) => {
    const cookie = readCookie(c, SESSION_COOKIE);
    const identity = cookie
      ? await identifySession(c.env, cookie).catch(nullIf("unauthorized", "not_configured"))
      : null;
    return c.json({ sign_in: configurationOf(c.env).settings.TURNLOG_OIDC_ISSUER !== undefined, identity }, 200);
  })
  .openapi(logout, async (c) => {
    const authorization = c.req.header("authorization");
    const cookie = readCookie(c, SESSION_COOKIE);
    if (authorization !== undefined) await endReadingToken(c.env, authorization);
    else if (cookie) {
      assertOwnOrigin(c);
      // Looked up first, so that made-up cookies do not each reach the registry.
      if (await findSession(c.env, cookie)) await endSession(c.env, cookie);
      clearCookie(c, SESSION_COOKIE);
    }
    return c.body(null, 204);
  });

function providerOf({ env, req }: Context<AppEnv>): Provider {
  return new Provider(requireSignIn(env), new URL(callback.path, req.url).href);
}

/** A whole URL, since a browser takes the path `//elsewhere.example` for another site. */
function ownLink({ req }: Context, given = "/"): string {
  const home = new URL("/", req.url).href;
  const link = URL.parse(given, home)?.href;
  return link?.startsWith(home) && link.length <= LONGEST_LINK ? link : home;
}

/** Returns the cookie's secret. */
async function startSession(env: Env, { address, isVerified, account, organization }: SignInClaims): Promise<string> {
  const user = sanitizeUser(address, configurationOf(env).redactor);
  const refuse = async (reason: keyof typeof REFUSALS): Promise<never> => {
    const users = reason === "offboarded" || reason === "account" ? [user] : [];
    await writeAudit(env, { actor: user, token: null }, { action: "sign_in_refused", users, detail: reason });
    throw new Problem("forbidden", `${user} ${REFUSALS[reason]}`);
  };
  // Trimming, clipping or lower-casing must not make it someone else's, as the Kelvin sign would become a k.
  const isPlain = user === address.replace(/[A-Z]/g, (letter) => letter.toLowerCase());
  if (!isVerified || !isPlain) return refuse("unverified");
  if (!hasAllowedDomain(env, user)) return refuse("domain");
  if (organization !== null && !isAllowedDomain(env, organization)) return refuse("organization");
  const secret = newSecret();
  const isIn = await changeRegistry(env, () => registryOf(env).signIn(user, hashSecret(secret), account));
  return isIn ? secret : refuse(isOffboarded(user) ? "offboarded" : "account");
}

function endSession(env: Env, cookie: string): Promise<void> {
  return changeRegistry(env, () => registryOf(env).signOut(hashSecret(cookie)));
}

async function endReadingToken(env: Env, authorization: string): Promise<void> {
  const identity = await identifyToken(env, authorization, false).catch(nullIf("unauthorized"));
  if (!identity) return;
  if (!identity.role) throw new Problem("forbidden", "This token is not from turnlog login. An admin can revoke it.");
  await changeRegistry(env, () => registryOf(env).revokeToken(actorOf(identity), identity.id));
}

function nullIf(...codes: Problem["code"][]): (error: unknown) => null {
  return (error) => {
    if (error instanceof Problem && codes.includes(error.code)) return null;
    throw error;
  };
}
