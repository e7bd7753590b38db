import { addressIn, isNameOf } from "../../schema/address.ts";
import type { Role, Token } from "../../schema/api/token.ts";
import { compareText } from "../../schema/measure.ts";
import { HOUR, isoTime } from "../../schema/time.ts";
import type { Keyed, PersonLine } from "../core/import/line-schema.ts";
import { isAnotherAccount } from "./account.ts";
import type { Actor, AuditLog } from "./audit-log.ts";
import { hasExpired } from "./expiry.ts";
import { Records } from "./records.ts";
import type { Shares } from "./shares.ts";
import { newId, type Tokens } from "./tokens.ts";

export const SESSION_MS = 12 * HOUR;
/** Past this many, a person's oldest session ends. */
const SESSIONS_EACH = 20;

/**
 * `role` is null until an admin gives one. `account` is the one at the provider that first signed in with this address, as
 * `accountOf` spells it. `released_at` is when the address went to someone else, and `changed_at` an admin's latest change.
 */
export type PersonRecord = Omit<PersonLine, "type">;
export type Session = { id: string; user: string; expires_at: string };

export function newPerson(user: string): PersonRecord {
  return {
    user,
    role: null,
    offboarded_at: null,
    changed_at: null,
    last_sign_in_at: null,
    account: null,
    released_at: null,
  };
}

/** What is left of someone who was removed. It is kept only so that an old backup cannot bring their role back. */
export function isBlank({ role, offboarded_at, last_sign_in_at }: PersonRecord): boolean {
  return role === null && offboarded_at === null && last_sign_in_at === null;
}

export function isOffboardedIn(people: ReadonlyMap<string, PersonRecord>, name: string): boolean {
  return Boolean(people.get(name)?.offboarded_at ?? people.get(addressIn(name) ?? name)?.offboarded_at);
}

/** The registry's people, by name, and their browsers' sessions, by the hash of the cookie. */
export class People {
  readonly #people: Records<PersonRecord>;
  readonly #sessions: Records<Session>;
  readonly #tokens: Tokens;
  readonly #shares: Shares;
  readonly #audit: AuditLog;

  constructor(kv: SyncKvStorage, tokens: Tokens, shares: Shares, audit: AuditLog) {
    this.#people = new Records(kv, "person", (person) => ({ ...newPerson(person.user), ...person }));
    this.#sessions = new Records(kv, "session");
    this.#tokens = tokens;
    this.#shares = shares;
    this.#audit = audit;
  }

  get byName(): ReadonlyMap<string, PersonRecord> {
    return this.#people.all;
  }

  get sessions(): ReadonlyMap<string, Session> {
    return this.#sessions.all;
  }

  get versions(): { people: string; sessions: string } {
    return { people: this.#people.version, sessions: this.#sessions.version };
  }

  isOffboarded(user: string | null): boolean {
    return user !== null && isOffboardedIn(this.byName, user);
  }

  /** Whether they are offboarded, or their address has gone to someone else after this time. */
  hasLeft(user: string, since: string): boolean {
    return this.isOffboarded(user) || (this.byName.get(user)?.released_at ?? "") >= since;
  }

  /** False for someone who is offboarded, and for another account than the one that has the address. */
  signIn(user: string, hash: string, account: string | null): boolean {
    const kept = this.#get(user);
    if (this.isOffboarded(user) || isAnotherAccount(kept.account, account)) return false;
    const now = Date.now();
    const latestFirst = this.#sessions
      .where((session) => session.user === user)
      .sort(([, a], [, b]) => compareText(b.expires_at, a.expires_at));
    for (const [oldHash] of latestFirst.slice(SESSIONS_EACH - 1)) this.#sessions.delete(oldHash);
    this.#sessions.put(hash, { id: newId(), user, expires_at: isoTime(now + SESSION_MS) });
    this.#people.put(user, { ...kept, last_sign_in_at: isoTime(now), account: account ?? kept.account });
    this.#audit.append({ actor: user, token: null }, { action: "sign_in", users: [user], detail: null });
    return true;
  }

  signOut(hash: string): void {
    const user = this.sessions.get(hash)?.user;
    if (user === undefined) return;
    this.#sessions.delete(hash);
    this.#audit.append({ actor: user, token: null }, { action: "sign_out", users: [user], detail: null });
  }

  removeExpiredSessions(): void {
    this.#sessions.deleteWhere(hasExpired);
  }

  /** It also undoes an offboarding. With null, the settings decide the role. */
  setRole(by: Actor, user: string, role: Role | null): void {
    this.#change(by, { ...this.#get(user), role, offboarded_at: null, changed_at: isoTime(Date.now()) });
  }

  /** Returns the tokens that it revoked. */
  offboard(by: Actor, user: string): Token[] {
    const [kept, now] = [this.#get(user), isoTime(Date.now())];
    return this.#change(by, { ...kept, offboarded_at: kept.offboarded_at ?? now, changed_at: now });
  }

  /** Lets the next account that signs in have the address. Someone else starts without the role, sign-ins and tokens. */
  release(by: Actor, user: string, isSamePerson: boolean): void {
    const now = isoTime(Date.now());
    const kept = isSamePerson ? this.#get(user) : { ...newPerson(user), released_at: now };
    this.#people.put(user, { ...kept, account: null, changed_at: now });
    if (!isSamePerson) this.#endAccess(by, user);
    this.#audit.append(by, { action: "release", users: [user], detail: isSamePerson ? "same person" : "someone else" });
  }

  /** Takes back a role or an offboarding that was given to someone who has never signed in. */
  remove(by: Actor, user: string): void {
    this.#people.put(user, { ...this.#get(user), role: null, offboarded_at: null, changed_at: isoTime(Date.now()) });
    this.#audit.append(by, { action: "remove", users: [user], detail: null });
  }

  /** For a backup, by name. */
  lines(): Keyed<PersonLine>[] {
    return [...this.byName].map(([key, person]) => ({ key, line: { type: "person", ...person } }));
  }

  /** Merges a backup's line. The later change wins, so an old backup undoes no offboarding. */
  restore(by: Actor, { type: _, ...person }: PersonLine): "created" | "unchanged" {
    const kept = this.byName.get(person.user);
    const last_sign_in_at = kept?.last_sign_in_at ?? person.last_sign_in_at;
    const order = compareText(person.changed_at ?? "", kept?.changed_at ?? "");
    // A backup from before the first sign-in has no account. It must not unpin the one that is known.
    const account = person.account ?? kept?.account ?? null;
    if (order > 0) {
      this.#change(by, { ...person, last_sign_in_at, account });
      return "created";
    }
    const addsAccount = order === 0 && kept?.account === null && account !== null;
    if (kept && !addsAccount) return "unchanged";
    this.#people.put(person.user, { ...(kept ?? newPerson(person.user)), last_sign_in_at, account });
    return "created";
  }

  #change(by: Actor, person: PersonRecord): Token[] {
    const { user, role, offboarded_at } = person;
    this.#people.put(user, person);
    if (offboarded_at === null) {
      this.#audit.append(by, { action: "role_change", users: [user], detail: role });
      return [];
    }
    const revoked = this.#endAccess(by, user);
    this.#audit.append(by, { action: "offboard", users: [user], detail: null });
    return revoked;
  }

  #endAccess(by: Actor, user: string): Token[] {
    this.#sessions.deleteWhere((session) => session.user === user);
    this.#shares.endAllOf(by, user);
    return this.#tokens.revoke(by, (token) => isNameOf(token.user, user));
  }

  #get(user: string): PersonRecord {
    return this.byName.get(user) ?? newPerson(user);
  }
}
