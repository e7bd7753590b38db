// Who is asking. A token and a browser's cookie both become an `Identity`, whose `can` says what it may do.

import type { Person } from "../../schema/api/people.ts";
import type { Identity } from "../../schema/api/token.ts";
import { Problem } from "../../schema/problem.ts";
import { looksLikeSecret } from "../../schema/secret.ts";
import type { ProviderSettings } from "../../schema/sign-in-settings.ts";
import { hashSecret } from "../core/text/digest.ts";
import { configurationOf } from "../settings.ts";
import { hasExpired } from "./expiry.ts";
import { isOffboardedIn, type Session } from "./people.ts";
import { permissionsOfSession, permissionsOfToken } from "./permissions.ts";
import type { AuthEnv } from "./registry.ts";
import type { Recipient } from "./shares.ts";
import { currentTable, findInTable, noteUse } from "./token-cache.ts";

const ADMIN = { id: "admin", name: "TURNLOG_ADMIN_TOKEN", scope: "admin", user: null, expires_at: null } as const;

export async function identifyToken(env: AuthEnv, authorization: string, isForEvents: boolean): Promise<Identity> {
  const { adminHash } = configurationOf(env);
  const secret = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  if (!secret) throw new Problem("unauthorized", "There is no token. Send the header Authorization: Bearer TOKEN.");
  // Comparing hashes takes a time that says nothing about the token.
  const hash = hashSecret(secret);
  if (hash === adminHash) {
    // The admin token is not in the table, but `isOffboarded` needs a fresh one for the events that it sends.
    if (isForEvents) await findInTable(env, (table) => table, true).catch(() => {});
    return identityOf(ADMIN, null);
  }
  const token = looksLikeSecret(secret) ? await findInTable(env, ({ tokens }) => tokens.get(hash), isForEvents) : null;
  if (!token) throw new Problem("unauthorized", "This token is unknown or revoked. Ask the operator for a new one.");
  if (hasExpired(token)) {
    const remedy = token.laptop ? "Run turnlog login." : "Ask the operator for a new one.";
    throw new Problem("unauthorized", `This token expired at ${token.expires_at}. ${remedy}`);
  }
  // The reading token of `turnlog login` has its person's role, whatever that is now.
  const person = token.laptop && token.scope === "read" ? token.user : null;
  if (person !== null) assertMaySignIn(env, person);
  noteUse(env, hash, token);
  return identityOf(token, person === null ? null : roleOf(env, person).role);
}

export async function findSession(env: AuthEnv, cookie: string): Promise<Session | null> {
  const hash = hashSecret(cookie);
  return looksLikeSecret(cookie) ? findInTable(env, ({ sessions }) => sessions.get(hash), false) : null;
}

export async function identifySession(env: AuthEnv, cookie: string): Promise<Identity> {
  const session = await findSession(env, cookie);
  if (!session || hasExpired(session)) throw new Problem("unauthorized", "This sign-in has ended. Sign in again.");
  assertMaySignIn(env, session.user);
  const { role } = roleOf(env, session.user);
  const scope = role === "admin" ? "admin" : "read";
  return { ...session, name: session.user, scope, via: "session", role, can: permissionsOfSession(role) };
}

export function roleOf(env: AuthEnv, user: string): Pick<Person, "role" | "role_from"> {
  const { TURNLOG_ADMINS, TURNLOG_DEFAULT_ROLE } = configurationOf(env).roles();
  if (TURNLOG_ADMINS.includes(user)) return { role: "admin", role_from: "setting" };
  const role = currentTable().people.get(user)?.role;
  return role ? { role, role_from: "assigned" } : { role: TURNLOG_DEFAULT_ROLE, role_from: "default" };
}

/** The identity provider's settings. It throws unless people can sign in here. */
export function requireSignIn(env: AuthEnv): ProviderSettings {
  const { provider, roles } = configurationOf(env);
  const settings = provider();
  if (!settings) {
    throw new Problem("not_configured", "This server has no sign-in, as TURNLOG_OIDC_ISSUER is not set. Use a token.");
  }
  // A mistake in the roles' settings is named now, and not after a sign-in that cannot be used.
  roles();
  return settings;
}

export function hasAllowedDomain(env: AuthEnv, address: string): boolean {
  return isAllowedDomain(env, /^[^\s@]+@([^\s@]+)$/.exec(address)?.[1] ?? "");
}

export function recipientOf(env: AuthEnv, user: string): Recipient {
  return { user, maySignIn: hasAllowedDomain(env, user) };
}

export function isAllowedDomain(env: AuthEnv, domain: string): boolean {
  return configurationOf(env).provider()?.TURNLOG_OIDC_DOMAINS.includes(domain) ?? false;
}

/** For an event, once its token has been identified. `user` is spelled as it is stored. */
export function isOffboarded(user: string): boolean {
  return isOffboardedIn(currentTable().people, user);
}

export function assertNotOffboarded(user: string): void {
  if (!isOffboarded(user)) return;
  throw new Problem(
    "offboarded",
    "This user is offboarded, so nothing is taken in their name. An admin can undo that.",
  );
}

function assertMaySignIn(env: AuthEnv, user: string): void {
  if (!hasAllowedDomain(env, user)) throw new Problem("unauthorized", "This address may no longer sign in here.");
}

function identityOf(token: Omit<Identity, "via" | "role" | "can">, role: Identity["role"]): Identity {
  const { id, name, scope, user, expires_at } = token;
  return { id, name, scope, user, expires_at, via: "token", role, can: permissionsOfToken(token, role) };
}
