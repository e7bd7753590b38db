// Nobody is given another's text before the audit has stored that, so a crash cannot lose the record of a read. To keep
// reading quick and the audit legible, the same actor reading the same people in the same way is recorded once in five
// minutes. Each isolate remembers that for itself, so a repeat may be recorded anyway.
import type { Identity } from "../../schema/api/token.ts";
import { Problem } from "../../schema/problem.ts";
import { MINUTE } from "../../schema/time.ts";
import { logFailure } from "../log.ts";
import { callObject, withDeadline } from "../timing.ts";
import type { Actor, AuditedAction } from "./audit-log.ts";
import { type AuthEnv, registryOf } from "./registry.ts";
import { REGISTRY_WAIT_MS } from "./token-cache.ts";

/** A user is null for text that names nobody. */
export type AuditedAccess = Omit<AuditedAction, "users"> & { users: (string | null)[] };

const REPEAT_MS = 5 * MINUTE;
const REMEMBERED_KINDS = 2000;

/** For each caller and kind of access, when each user was last recorded. */
const recorded = new Map<string, Map<string | null, number>>();

/** A token without a user is recorded by its name. A name with an @ is quoted, so that it cannot pose as a person. */
export function actorOf({ user, name, id, via }: Identity): Actor {
  const actor = user ?? (name.normalize("NFKC").includes("@") ? `token "${name}"` : name);
  return { actor, token: via === "token" ? { id, name } : null };
}

/** Resolves once the entry is durable. */
export async function writeAudit(env: AuthEnv, by: Actor, { users, ...audited }: AuditedAccess): Promise<void> {
  const named = [...new Set(users)].filter((user) => user !== null).sort();
  try {
    await withDeadline(
      callObject(() => registryOf(env).record(by, { ...audited, users: named })),
      REGISTRY_WAIT_MS,
    );
  } catch (error) {
    logFailure("writing the audit", error);
    throw new Problem("unavailable", "The audit cannot be written just now, and this needs it. Try again shortly.", 5);
  }
}

/**
 * Records an access unless it repeats a recent one. For an export, only users that no earlier page named are recorded.
 */
export async function recordAccess(env: AuthEnv, identity: Identity, access: AuditedAccess): Promise<void> {
  const key = keyOf(identity, access);
  const now = Date.now();
  const unrecorded = access.users.filter((user) => now - (recorded.get(key)?.get(user) ?? 0) >= REPEAT_MS);
  if (unrecorded.length === 0) return;
  const users = access.action === "export" ? unrecorded : access.users;
  await writeAudit(env, actorOf(identity), { ...access, users });
  if (recorded.size >= REMEMBERED_KINDS) recorded.clear();
  const times = recorded.get(key) ?? new Map();
  for (const user of users) times.set(user, now);
  recorded.set(key, times);
}

/** The next such access is recorded even if it is a repeat. */
export function forgetAccess(identity: Identity, kind: Omit<AuditedAction, "users">): void {
  recorded.delete(keyOf(identity, kind));
}

function keyOf({ id }: Identity, { action, detail }: Omit<AuditedAction, "users">): string {
  return `${id} ${action} ${detail}`;
}
