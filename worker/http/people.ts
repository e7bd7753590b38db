// What the routes about people need to know of them. Call `refreshTokens` first.
import type { Person } from "../../schema/api/people.ts";
import { LIMITS } from "../../schema/limits.ts";
import { SECOND } from "../../schema/time.ts";
import { isOffboarded, roleOf } from "../auth/identify.ts";
import { isBlank, newPerson } from "../auth/people.ts";
import { currentTable } from "../auth/token-cache.ts";
import type { Env } from "../bindings.ts";
import { subjectOf } from "../core/erasures.ts";
import { configurationOf } from "../settings.ts";
import { openStore } from "../store/open.ts";
import { withDeadline } from "../timing.ts";

const STORE_WAIT_MS = 5 * SECOND;

/** Those who have signed in, have a role or a token, or were offboarded. */
export function listedUsers(env: Env): string[] {
  const { people, tokens } = currentTable();
  const names = new Set([
    ...[...people.values()].flatMap((person) => (isBlank(person) ? [] : person.user)),
    ...[...tokens.values()].flatMap(({ user }) => user ?? []),
    ...configurationOf(env).roles().TURNLOG_ADMINS,
  ]);
  return [...names].sort();
}

export function describePerson(env: Env, user: string): Person {
  const { last_sign_in_at, offboarded_at, account } = currentTable().people.get(user) ?? newPerson(user);
  const tokens = [...currentTable().tokens.values()].filter((token) => token.user === user).length;
  return { user, ...roleOf(env, user), last_sign_in_at, offboarded_at, is_pinned: Boolean(account), tokens };
}

/** Who else among `users` may be meant, and still has access: `gus@example.com` for `gus` or `gus@exmaple.com`. */
export function namesakesOf(user: string, users: string[]): string[] {
  const nameOf = (address: string): string | undefined => address.split("@")[0];
  return [...new Set(users)].filter(
    (other) => other !== user && nameOf(other) === nameOf(user) && !isOffboarded(other),
  );
}

/** Whether the store has any text of this user, and whether it has an erasure of them. */
export function historyOf(env: Env, user: string): Promise<{ hasText: boolean; wasErased: boolean }> {
  const read = async (): ReturnType<typeof historyOf> => {
    const store = await openStore(env);
    const [{ found }, { notes }, erasures] = await Promise.all([
      store.listExchanges({ user }, { order: "desc", limit: 1 }),
      store.listNotes({ user }, { after: undefined, limit: 1, maxBytes: LIMITS.pageBytes }),
      store.readErasures([subjectOf("user", user)]),
    ]);
    return { hasText: found.length + notes.length > 0, wasErased: Object.keys(erasures).length > 0 };
  };
  return withDeadline(read(), STORE_WAIT_MS);
}
