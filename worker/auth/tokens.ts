import { randomBytes } from "node:crypto";
import { isNameOf } from "../../schema/address.ts";
import type { Token } from "../../schema/api/token.ts";
import { compareText } from "../../schema/measure.ts";
import { isoTime, MINUTE } from "../../schema/time.ts";
import type { Keyed, TokenLine } from "../core/import/line-schema.ts";
import type { Actor, AuditLog } from "./audit-log.ts";
import { Records } from "./records.ts";

/** Defaults for the fields that tokens stored by release 0.1.0 lack. */
const ADDED_FIELDS = { created_by: null, expires_at: null, last_used_at: null, laptop: null };

/** A token's last use is written no more often. */
export const USE_GAP_MS = 10 * MINUTE;
const ERASED_USER = "an erased user";

export function withoutName(text: string, user: string): string {
  return text.replace(/[^\s<>(),;]+@[\w.-]*\w/g, (found) => (found.toLowerCase() === user ? ERASED_USER : found));
}

export function newId(): string {
  return randomBytes(8).toString("hex");
}

export function newToken(
  { actor }: Actor,
  { name, scope, user, expires_at, laptop }: Pick<Token, "name" | "scope" | "user" | "expires_at" | "laptop">,
): Token {
  const made = { created_at: isoTime(Date.now()), created_by: actor };
  return { id: newId(), name, scope, user, ...made, expires_at, last_used_at: null, laptop };
}

/** The registry's tokens, by their hashes. Revoked hashes are kept too, so that an old backup cannot bring one back. */
export class Tokens {
  readonly #live: Records<Token>;
  readonly #revoked: Records<true>;
  readonly #audit: AuditLog;

  constructor(kv: SyncKvStorage, audit: AuditLog) {
    this.#live = new Records<Token>(kv, "token", (token) => ({ ...ADDED_FIELDS, ...token }));
    this.#revoked = new Records(kv, "revoked");
    this.#audit = audit;
  }

  get byHash(): ReadonlyMap<string, Token> {
    return this.#live.all;
  }

  get version(): string {
    return this.#live.version;
  }

  /** The oldest first. */
  list(isWanted: (token: Token) => boolean): Token[] {
    return [...this.byHash.values()]
      .filter(isWanted)
      .sort((a, b) => compareText(a.created_at + a.id, b.created_at + b.id));
  }

  add(by: Actor, hash: string, token: Token): void {
    if (this.byHash.has(hash)) return;
    this.#live.put(hash, token);
    this.#record(by, "token_create", token);
  }

  /** Returns the last use that is on record, which another Worker may have told it of. */
  noteUse(hash: string): string | null {
    const token = this.byHash.get(hash);
    if (token && (token.last_used_at ?? "") <= isoTime(Date.now() - USE_GAP_MS)) {
      this.#live.putKeepingVersion(hash, { ...token, last_used_at: isoTime(Date.now()) });
    }
    return this.byHash.get(hash)?.last_used_at ?? null;
  }

  /** The tokens of `turnlog login` are named after their machine. They work on without that name. */
  forgetMachinesOf(user: string): void {
    for (const [hash, token] of this.#live.where((each) => each.laptop !== null && isNameOf(each.user, user))) {
      this.#live.put(hash, { ...token, name: "laptop" });
    }
  }

  /** Takes a user's name off the tokens that are not theirs: those that they made, and those named after them. */
  forgetName(user: string): void {
    for (const [hash, token] of this.#live.all) {
      const name = withoutName(token.name, user);
      const created_by = token.created_by === user ? ERASED_USER : token.created_by;
      if (name !== token.name || created_by !== token.created_by) this.#live.put(hash, { ...token, name, created_by });
    }
  }

  revoke(by: Actor, isUnwanted: (token: Token) => boolean): Token[] {
    return this.#live.where(isUnwanted).map(([hash, token]) => {
      this.#live.delete(hash);
      this.#revoked.put(hash, true);
      this.#record(by, "token_revoke", token);
      return token;
    });
  }

  /** For a backup, by hash. */
  lines(): Keyed<TokenLine>[] {
    return [
      ...[...this.#revoked.all.keys()].map((hash) => ({ type: "revoked_token", hash }) as const),
      ...[...this.byHash].map(([hash, token]) => ({ type: "token", hash, ...token }) as const),
    ].map((line) => ({ key: line.hash, line }));
  }

  restore(by: Actor, line: TokenLine): "created" | "unchanged" | "erased" {
    if (this.#revoked.all.has(line.hash)) return line.type === "token" ? "erased" : "unchanged";
    const kept = this.byHash.get(line.hash);
    if (line.type === "revoked_token") {
      this.revoke(by, (token) => token === kept);
      this.#revoked.put(line.hash, true);
      return "created";
    }
    const { type: _, hash, ...token } = line;
    this.add(by, hash, token);
    return kept ? "unchanged" : "created";
  }

  #record(by: Actor, action: "token_create" | "token_revoke", { user, name }: Token): void {
    this.#audit.append(by, { action, users: user === null ? [] : [user], detail: name });
  }
}
