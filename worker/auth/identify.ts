import type { Identity } from "../../schema/api/token.ts";
import { Problem } from "../../schema/problem.ts";
import { looksLikeSecret } from "../../schema/secret.ts";
import { hashSecret } from "../core/text/digest.ts";
import { configurationOf } from "../settings.ts";
import { permissionsOfToken } from "./permissions.ts";
import type { AuthEnv } from "./registry.ts";
import { findToken } from "./token-cache.ts";

const ADMIN = { id: "admin", name: "TURNLOG_ADMIN_TOKEN", scope: "admin", user: null } as const;

/** The one user whose data a token may read, if it is so limited. */
export function visibleUser({ scope, user }: Identity): string | undefined {
  return scope === "admin" ? undefined : (user ?? undefined);
}

export async function identify(env: AuthEnv, authorization: string, isForEvents: boolean): Promise<Identity> {
  const { adminHash } = configurationOf(env);
  const secret = /^Bearer +(\S+)$/i.exec(authorization)?.[1];
  if (!secret) throw new Problem("unauthorized", "There is no token. Send the header Authorization: Bearer TOKEN.");
  // Comparing hashes takes a time that says nothing about the token.
  const hash = hashSecret(secret);
  if (hash === adminHash) return identityOf(ADMIN);
  const token = looksLikeSecret(secret) ? await findToken(env, hash, isForEvents) : null;
  if (!token) throw new Problem("unauthorized", "This token is unknown or revoked. Ask the operator for a new one.");
  return identityOf(token);
}

function identityOf({ id, name, scope, user }: Pick<Identity, "id" | "name" | "scope" | "user">): Identity {
  const can = permissionsOfToken({ scope, user }, null);
  return { id, name, scope, user, expires_at: null, via: "token", role: null, can };
}
