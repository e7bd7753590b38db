// What each scope and role allows. Routes and tools ask an identity's `can`, and never its scope or role.
import {
  type Identity,
  PERMISSIONS,
  type Permission,
  type Role,
  type Scope,
  type Token,
} from "../../schema/api/token.ts";
import { Problem } from "../../schema/problem.ts";

const OWN_READING: Permission[] = ["read", "totals", "audit"];

const READING_OF_ROLE: Record<Role, Permission[]> = {
  member: OWN_READING,
  analyst: [...OWN_READING, "totals_all"],
  reader: [...OWN_READING, "totals_all", "read_all"],
  admin: [...OWN_READING, "totals_all", "read_all"],
};

const OF_SCOPE: Record<Scope, { personal: Permission[]; shared: Permission[] }> = {
  ingest: { personal: ["send"], shared: ["send"] },
  read: { personal: OWN_READING, shared: ["read", "read_all", "totals", "totals_all"] },
  totals: { personal: ["totals"], shared: ["totals", "totals_all"] },
  admin: { personal: [...PERMISSIONS], shared: [...PERMISSIONS] },
};

const WHO_HAS: Record<Permission, string> = {
  send: "a token with the scope ingest",
  read: "a token with the scope read",
  read_all: "the role reader, or a token with the scope read and no user",
  totals: "a token with the scope read or totals",
  totals_all: "the role analyst, or a token with the scope totals and no user",
  audit: "signing in, or a token with the scope read and a user",
  manage_own: "signing in, or a token with the scope admin",
  admin: "the role admin in a browser, or a token with the scope admin",
};

export function permissionsOfSession(role: Role): Permission[] {
  return role === "admin" ? [...PERMISSIONS] : [...READING_OF_ROLE[role], "manage_own"];
}

/**
 * `role` is given for the reading token of `turnlog login`. Agents hold that token, so even an admin's can only read.
 */
export function permissionsOfToken({ scope, user }: Pick<Token, "scope" | "user">, role: Role | null): Permission[] {
  return role ? READING_OF_ROLE[role] : OF_SCOPE[scope][user === null ? "shared" : "personal"];
}

export function demand({ can, via, role, scope }: Identity, permission: Permission): void {
  if (can.includes(permission)) return;
  const held = via === "session" ? `Your role is ${role}` : `This token's scope is ${scope}`;
  throw new Problem("forbidden", `${held}. This needs ${WHO_HAS[permission]}.`);
}

/** Undefined if the caller has the permission `wider`, and else their own user. A caller with neither is refused. */
export function limitedTo(identity: Identity, wider: "read_all" | "totals_all" | "admin"): string | undefined {
  if (identity.user === null) demand(identity, wider);
  return identity.can.includes(wider) ? undefined : (identity.user ?? undefined);
}
