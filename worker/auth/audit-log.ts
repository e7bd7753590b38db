// The audit as the registry stores it. An entry's id begins with its time, so keys are in order of time. Each name in
// `users` also has a key that leads to the entry, so that a person's page does not read through everyone's.
import type { AuditAction, AuditEntry } from "../../schema/api/audit.ts";
import { isoTime } from "../../schema/time.ts";
import type { AuditLine, Keyed } from "../core/import/line-schema.ts";
import { nameDigest } from "../core/text/digest.ts";

export type Actor = Pick<AuditEntry, "actor" | "token">;
export type AuditedAction = Pick<AuditEntry, "action" | "users" | "detail">;

export type AuditQuery = {
  user: string | undefined;
  actor: string | undefined;
  actions: AuditAction[] | undefined;
  since: number;
  until: number;
  /** The id at which the page before ended. */
  before: string | undefined;
  limit: number;
};
export type AuditAnswer = { entries: AuditEntry[]; next: string | null };

const ENTRIES = "audit:";
/** Entries that one call looks at or removes, so that checks of tokens are not kept waiting. */
const STEP_ENTRIES = 1000;

const entriesOf = (user: string): string => `audit_of:${nameDigest(user)}:`;
const idOf = (at: string, serial: number): string => `${at} ${String(serial).padStart(12, "0")}`;

export class AuditLog {
  readonly #kv: SyncKvStorage;
  readonly #onAppend: () => void;
  /** Orders the entries of one millisecond. */
  #serial = 0;

  constructor(kv: SyncKvStorage, onAppend: () => void) {
    this.#kv = kv;
    this.#onAppend = onAppend;
  }

  append(by: Actor, audited: AuditedAction): void {
    this.#put({ at: isoTime(Date.now()), ...by, ...audited }, this.#serial++);
    this.#onAppend();
  }

  read({ user, actor, actions, since, until, before, limit }: AuditQuery): AuditAnswer {
    const prefix = user === undefined ? ENTRIES : entriesOf(user);
    const [start, latest] = [isoTime(since), isoTime(until + 1)];
    const end = before !== undefined && before < latest ? before : latest;
    const range = { start: prefix + start, end: prefix + end, reverse: true, limit: STEP_ENTRIES };
    const isWanted = (entry: AuditEntry): boolean =>
      (actor === undefined || actor.toLowerCase() === entry.actor.toLowerCase()) &&
      (actions === undefined || actions.includes(entry.action));
    const entries: AuditEntry[] = [];
    let looked = 0;
    for (const [key, value] of this.#kv.list<AuditEntry>(range)) {
      const id = key.slice(prefix.length);
      const entry = user === undefined ? value : this.#kv.get<AuditEntry>(ENTRIES + id);
      if (entry && isWanted(entry)) {
        entries.push(entry);
      }
      if (entries.length === limit || ++looked === STEP_ENTRIES) return { entries, next: id };
    }
    return { entries, next: null };
  }

  /** For a backup, by id, the oldest first. */
  lines(afterId: string, limit: number): Keyed<AuditLine>[] {
    const kept = this.#kv.list<AuditEntry>({ prefix: ENTRIES, startAfter: ENTRIES + afterId, limit });
    return [...kept].map(([key, entry]) => ({
      key: key.slice(ENTRIES.length),
      line: { type: "audit", serial: Number(key.split(" ")[1]), ...entry },
    }));
  }

  /** It never replaces an entry. */
  restore({ type: _, serial, ...entry }: AuditLine, cutoff: number): "created" | "unchanged" | "expired" {
    if (entry.at < isoTime(cutoff)) return "expired";
    if (this.#kv.get(ENTRIES + idOf(entry.at, serial))) return "unchanged";
    this.#put(entry, serial);
    return "created";
  }

  /** Removes one step of what is older than `cutoff`, and says whether that was all. */
  removeExpired(cutoff: number): boolean {
    const range = { start: ENTRIES, end: ENTRIES + isoTime(cutoff), limit: STEP_ENTRIES };
    const expired = [...this.#kv.list<AuditEntry>(range)];
    for (const [key, { users }] of expired) {
      for (const user of users) this.#kv.delete(entriesOf(user) + key.slice(ENTRIES.length));
      this.#kv.delete(key);
    }
    return expired.length < STEP_ENTRIES;
  }

  #put(entry: AuditEntry, serial: number): void {
    const id = idOf(entry.at, serial);
    this.#kv.put(ENTRIES + id, entry);
    for (const user of entry.users) this.#kv.put(entriesOf(user) + id, true);
  }
}
