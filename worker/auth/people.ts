import type { Role, Token } from "../../schema/api/token.ts";
import { compareText } from "../../schema/measure.ts";
import { HOUR, isoTime } from "../../schema/time.ts";
import type { Keyed, PersonLine } from "../core/import/line-schema.ts";
import type { Actor, AuditLog } from "./audit-log.ts";
import { Records } from "./records.ts";
import { newId, type Tokens } from "./tokens.ts";

export const SESSION_MS = 12 * HOUR;
/** Past this many, a person's oldest session ends. */
const SESSIONS_EACH = 20;

/** `role` is null until an admin gives one. `changed_at` is of the role or the offboarding. */
export type PersonRecord = Omit<PersonLine, "type">;
export type Session = { id: string; user: string; expires_at: string };

export function newPerson(user: string): PersonRecord {
  return { user, role: null, offboarded_at: null, changed_at: null, last_sign_in_at: null };
}

/** The registry's people, by name, and their browsers' sessions, by the hash of the cookie. */
export class People {
  readonly #people: Records<PersonRecord>;
  readonly #sessions: Records<Session>;
  readonly #tokens: Tokens;
  readonly #audit: AuditLog;

  constructor(kv: SyncKvStorage, tokens: Tokens, audit: AuditLog) {
    this.#people = new Records(kv, "person");
    this.#sessions = new Records(kv, "session");
    this.#tokens = tokens;
    this.#audit = audit;
  }

  get byName(): ReadonlyMap<string, PersonRecord> {
    return this.#people.all;
  }

  get sessions(): ReadonlyMap<string, Session> {
    return this.#sessions.all;
  }

  isOffboarded(user: string | null): boolean {
    return user !== null && this.#get(user).offboarded_at !== null;
  }

  /** False for someone who is offboarded. */
  signIn(user: string, hash: string): boolean {
    if (this.isOffboarded(user)) return false;
    const now = Date.now();
    const latestFirst = this.#sessions
      .where((session) => session.user === user)
      .sort(([, a], [, b]) => compareText(b.expires_at, a.expires_at));
    for (const [oldHash] of latestFirst.slice(SESSIONS_EACH - 1)) this.#sessions.delete(oldHash);
    this.#sessions.put(hash, { id: newId(), user, expires_at: isoTime(now + SESSION_MS) });
    this.#people.put(user, { ...this.#get(user), last_sign_in_at: isoTime(now) });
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
    const now = isoTime(Date.now());
    this.#sessions.deleteWhere(({ expires_at }) => expires_at <= now);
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

  /** For a backup, by name. */
  lines(): Keyed<PersonLine>[] {
    return [...this.byName].map(([key, person]) => ({ key, line: { type: "person", ...person } }));
  }

  /** The later change wins, so an old backup undoes no offboarding. */
  restore(by: Actor, { type: _, ...person }: PersonLine): "created" | "unchanged" {
    const kept = this.byName.get(person.user);
    const last_sign_in_at = kept?.last_sign_in_at ?? person.last_sign_in_at;
    if ((person.changed_at ?? "") > (kept?.changed_at ?? "")) this.#change(by, { ...person, last_sign_in_at });
    else if (kept) return "unchanged";
    else this.#people.put(person.user, { ...newPerson(person.user), last_sign_in_at });
    return "created";
  }

  #change(by: Actor, person: PersonRecord): Token[] {
    const { user, role, offboarded_at } = person;
    this.#people.put(user, person);
    if (offboarded_at === null) {
      this.#audit.append(by, { action: "role_change", users: [user], detail: role });
      return [];
    }
    this.#sessions.deleteWhere((session) => session.user === user);
    const revoked = this.#tokens.revoke(by, (token) => token.user === user);
    this.#audit.append(by, { action: "offboard", users: [user], detail: null });
    return revoked;
  }

  #get(user: string): PersonRecord {
    return this.byName.get(user) ?? newPerson(user);
  }
}
