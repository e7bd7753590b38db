// A laptop asks for a code, a signed-in person approves it, and the laptop then collects two tokens, once. The tokens
// are made only as they are collected, so no secret is ever stored.

import { randomInt } from "node:crypto";
import type { Enrolment } from "../../schema/api/enrolment.ts";
import type { Token } from "../../schema/api/token.ts";
import { DAY, isoTime, MINUTE, SECOND } from "../../schema/time.ts";
import { digest } from "../core/text/digest.ts";
import type { AuditLog } from "./audit-log.ts";
import { hasExpired } from "./expiry.ts";
import type { People } from "./people.ts";
import { Records } from "./records.ts";
import { newId, newToken, type Tokens } from "./tokens.ts";

export const CODE_MS = 10 * MINUTE;
const READING_TOKEN_MS = 30 * DAY;
/** Without vowels, a code spells no word. No letter here looks like a digit. */
const CODE_LETTERS = "BCDFGHJKLMNPQRSTVWXZ";
/** Anyone may ask for a code. A whole office may share one address. */
const MOST_WAITING = { inAll: 1000, fromOneAddress: 250 };
/** For each person within a code's life. RFC 8628, 5.1: at eight letters of twenty, five guesses hit once in 2^32. */
const MOST_WRONG_CODES = 5;

export type Requester = Pick<Enrolment, "machine" | "address" | "place">;
export type PendingEnrolment = Omit<Enrolment, "is_same_address">;
type StoredEnrolment = PendingEnrolment & { decision: { user: string; isApproved: boolean } | null };

/** The hashes of two new secrets, and of the token that the laptop's hook has now. */
export type TokenHashes = { hook: string; reading: string; installed: string | null };
export type Collected =
  | { status: "unknown" }
  | { status: "pending" }
  | { status: "denied" }
  | { status: "approved"; user: string; hook: Token; reading: Token; keepsHook: boolean };

/** The registry's codes, by the hash of the laptop's secret. */
export class Enrolments {
  readonly #codes: Records<StoredEnrolment>;
  readonly #wrongCodes: Records<{ user: string; until: number }>;
  readonly #tokens: Tokens;
  readonly #people: People;
  readonly #audit: AuditLog;

  constructor(kv: SyncKvStorage, tokens: Tokens, people: People, audit: AuditLog) {
    this.#codes = new Records(kv, "enrolment");
    this.#wrongCodes = new Records(kv, "wrong_code");
    this.#tokens = tokens;
    this.#people = people;
    this.#audit = audit;
  }

  /** Returns the code that the person is to approve, or null if too many codes are pending. */
  begin(hash: string, requester: Requester): string | null {
    this.removeExpired();
    const fromThere = this.#codes.where(({ address }) => address === requester.address).length;
    if (this.#codes.all.size >= MOST_WAITING.inAll || fromThere >= MOST_WAITING.fromOneAddress) return null;
    const half = (): string => Array.from({ length: 4 }, () => CODE_LETTERS[randomInt(CODE_LETTERS.length)]).join("");
    const user_code = `${half()}-${half()}`;
    if (this.#undecided(user_code)) return this.begin(hash, requester);
    const times = { requested_at: isoTime(Date.now()), expires_at: isoTime(Date.now() + CODE_MS) };
    this.#codes.put(hash, { user_code, ...requester, ...times, decision: null });
    return user_code;
  }

  /**
   * Returns the seconds that this person must wait before any code is looked up, or 0. A wrong code is counted, but the
   * same one only once, since the page of an expired code may be reloaded.
   */
  tryCode(typed: string, user: string): number {
    const isRight = this.#undecided(typed) !== undefined;
    const ends = this.#wrongCodes.where((wrong) => wrong.user === user).map(([, { until }]) => until);
    if (ends.length >= MOST_WRONG_CODES) return Math.max(1, Math.ceil((Math.min(...ends) - Date.now()) / SECOND));
    if (!isRight) this.#wrongCodes.put(digest(`${lettersOf(typed)} ${user}`), { user, until: Date.now() + CODE_MS });
    return 0;
  }

  find(typed: string): PendingEnrolment | null {
    const [, kept] = this.#undecided(typed) ?? [];
    if (!kept) return null;
    const { decision: _, ...waiting } = kept;
    return waiting;
  }

  decide(typed: string, user: string, isApproved: boolean): boolean {
    const found = this.#undecided(typed);
    if (found) this.#codes.put(found[0], { ...found[1], decision: { user, isApproved } });
    return found !== undefined;
  }

  collect(hash: string, hashes: TokenHashes): Collected {
    this.removeExpired();
    const kept = this.#codes.all.get(hash);
    if (!kept?.decision) return { status: kept ? "pending" : "unknown" };
    this.#codes.delete(hash);
    const { user, isApproved } = kept.decision;
    if (!isApproved || this.#people.isOffboarded(user)) return { status: "denied" };

    const by = { actor: user, token: null };
    const installed = this.#tokens.byHash.get(hashes.installed ?? "");
    // A laptop on which the same person logs in again keeps its id and its hook's token. Only the reading token is replaced.
    const own = installed?.laptop && installed.user === user && installed.scope === "ingest" ? installed : null;
    const shared = { name: kept.machine, user, laptop: own?.laptop ?? newId() };
    const hook = own ?? newToken(by, { ...shared, scope: "ingest", expires_at: null });
    const reading = newToken(by, { ...shared, scope: "read", expires_at: isoTime(Date.now() + READING_TOKEN_MS) });
    if (own) this.#tokens.revoke(by, (token) => token.laptop === own.laptop && token !== own);
    else this.#tokens.add(by, hashes.hook, hook);
    this.#tokens.add(by, hashes.reading, reading);
    this.#audit.append(by, { action: "enrol", users: [user], detail: kept.machine });
    return { status: "approved", user, hook, reading, keepsHook: own !== null };
  }

  removeExpired(): void {
    this.#codes.deleteWhere(hasExpired);
    this.#wrongCodes.deleteWhere(({ until }) => until <= Date.now());
  }

  #undecided(typed: string): [hash: string, kept: StoredEnrolment] | undefined {
    this.removeExpired();
    const letters = lettersOf(typed);
    return this.#codes.where(({ user_code, decision }) => !decision && user_code.replace("-", "") === letters)[0];
  }
}

function lettersOf(typed: string): string {
  return typed.toUpperCase().replace(/[^A-Z]/g, "");
}
