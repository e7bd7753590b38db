import { isNameOf } from "../../schema/address.ts";
import type { Share } from "../../schema/api/share.ts";
import type { Role, Token } from "../../schema/api/token.ts";
import { LIMITS } from "../../schema/limits.ts";
import { compareText } from "../../schema/measure.ts";
import { DAY, SECOND } from "../../schema/time.ts";
import type { Keyed, RegistryLine } from "../core/import/line-schema.ts";
import { type View, viewOf } from "../core/view.ts";
import { ReportKeeper, registryIn } from "../health/report-keeper.ts";
import type { Report } from "../health/report-kinds.ts";
import { logFailure } from "../log.ts";
import { configurationOf, type SettingsEnv } from "../settings.ts";
import { type Actor, type AuditAnswer, type AuditedAction, AuditLog, type AuditQuery } from "./audit-log.ts";
import { type Collected, Enrolments, type PendingEnrolment, type Requester, type TokenHashes } from "./enrolments.ts";
import { People, type PersonRecord, type Session } from "./people.ts";
import { RateCounter } from "./rate-counter.ts";
import { isSharedWith, peopleOf, type Recipient, Shares } from "./shares.ts";
import { Tokens, withoutName } from "./tokens.ts";

export type AuthEnv = SettingsEnv & { REGISTRY: DurableObjectNamespace<Registry> };

/**
 * All that a Worker needs to tell who is asking. `limitedUntil` has, for each rate counter over its limit, when that
 * ends.
 */
export type TokenTable = {
  tokens: ReadonlyMap<string, Token>;
  sessions: ReadonlyMap<string, Session>;
  people: ReadonlyMap<string, PersonRecord>;
  limitedUntil: Record<string, number>;
  versions: { tokens?: string; sessions?: string; people?: string };
};

/** The table without the parts that are unchanged. */
export type TokenTableUpdate = Partial<TokenTable> & Pick<TokenTable, "limitedUntil">;

export const BACKUP_PARTS = ["tokens", "people", "shares", "audit"] as const;
export type BackupPart = (typeof BACKUP_PARTS)[number];

export function registryOf(env: AuthEnv): DurableObjectStub<Registry> {
  return registryIn(env);
}

/**
 * The one object that keeps tokens, people, shares and the audit. They are not in the store, so that events are taken while it
 * is down or full. No method waits between two writes, so a change and its entry in the audit are stored together.
 */
export class Registry extends ReportKeeper {
  readonly #rates = new RateCounter();
  readonly #limitedUntil: Record<string, number> = {};
  readonly #audit = new AuditLog(this.ctx.storage.kv, () => this.ctx.waitUntil(this.#planSweep()));
  readonly #tokens = new Tokens(this.ctx.storage.kv, this.#audit);
  readonly #shares = new Shares(this.ctx.storage.kv, this.#audit);
  readonly #people = new People(this.ctx.storage.kv, this.#tokens, this.#shares, this.#audit);
  readonly #enrolments = new Enrolments(this.ctx.storage.kv, this.#tokens, this.#people, this.#audit);

  /**
   * `used` is how many requests a Worker has served since it last asked, so that rates count across Workers. `known` has
   * the versions of its copy. Each part has its own, so that a sign-in does not send every token again.
   */
  tokenTable(used: Record<string, number>, known: TokenTable["versions"] = {}): TokenTableUpdate {
    for (const [key, count] of Object.entries(used)) {
      const window = this.#rates.add(key, count, Date.now());
      if (window.count > LIMITS.requestsPerMinute) this.#limitedUntil[key] = window.endsAt;
    }
    const versions = { tokens: this.#tokens.version, ...this.#people.versions };
    return {
      ...(versions.tokens !== known.tokens && { tokens: this.#tokens.byHash }),
      ...(versions.sessions !== known.sessions && { sessions: this.#people.sessions }),
      ...(versions.people !== known.people && { people: this.#people.byName }),
      limitedUntil: this.#limitedUntil,
      versions,
    };
  }

  /** The laptop of someone who is offboarded is not listed, whatever it sends. */
  override report({ sender = {}, ...rest }: Report): void {
    const listed = Object.entries(sender).filter(([, { user }]) => !this.#people.isOffboarded(user));
    super.report({ ...rest, sender: Object.fromEntries(listed) });
  }

  /**
   * After a user's erasure. Their tokens, and their name on tokens that they made, stay until they are offboarded too,
   * since an admin needs to see those.
   */
  forgetUser(by: Actor, user: string): void {
    this.forgetReportsOf(user);
    this.#tokens.forgetMachinesOf(user);
    this.#shares.end(by, (share) => share.user === user);
    if (!this.#people.isOffboarded(user)) return;
    // Release 0.2.0 left tokens in the name of `Bob <bob@example.com>` valid when it offboarded bob@example.com.
    this.#tokens.revoke(by, (token) => isNameOf(token.user, user));
    this.#tokens.forgetName(user);
    this.renameTokensInReports((name) => withoutName(name, user));
  }

  /** False if its user is offboarded. */
  addToken(by: Actor, hash: string, token: Token): boolean {
    if (this.#people.isOffboarded(token.user)) return false;
    this.#tokens.add(by, hash, token);
    return true;
  }

  listTokens(user?: string): Token[] {
    return this.#tokens.list((token) => user === undefined || isNameOf(token.user, user));
  }

  noteUse(hash: string): string | null {
    return this.#tokens.noteUse(hash);
  }

  revokeToken(by: Actor, id: string): boolean {
    return this.#tokens.revoke(by, (token) => token.id === id).length > 0;
  }

  revokeLaptop(by: Actor, laptop: string): void {
    const ids = this.#tokens.revoke(by, (token) => token.laptop === laptop).map(({ id }) => id);
    for (const { id, token_id = "" } of this.trouble().sender) if (ids.includes(token_id)) this.retireLaptop(id);
  }

  signIn(user: string, hash: string, account: string | null = null): boolean {
    return this.#people.signIn(user, hash, account);
  }

  signOut(hash: string): void {
    this.#people.signOut(hash);
  }

  setRole(by: Actor, user: string, role: Role | null): void {
    this.#people.setRole(by, user, role);
  }

  offboard(by: Actor, user: string): Token[] {
    for (const laptop of this.trouble().sender) if (isNameOf(laptop.user, user)) this.retireLaptop(laptop.id);
    return this.#people.offboard(by, user);
  }

  releaseAddress(by: Actor, user: string, isSamePerson: boolean): void {
    if (!isSamePerson) this.forgetUser(by, user);
    this.#people.release(by, user, isSamePerson);
  }

  removePerson(by: Actor, user: string): void {
    this.#people.remove(by, user);
  }

  /** Workers keep no copy of shares, so one works and stops at once. */
  readView(recipient: Recipient): View {
    return viewOf(
      recipient.user,
      this.#shares.list((share) => isSharedWith(share, recipient)),
    );
  }

  /** All shares, or with a person those that they made, that cover their turns, or that let them read. */
  listShares(person?: Recipient): Share[] {
    if (!person) return this.#shares.list(() => true);
    const coversTheirTurns = ({ user }: Share): boolean => user === null || user === person.user;
    return this.#shares.list(
      (share) => share.created_by === person.user || coversTheirTurns(share) || isSharedWith(share, person),
    );
  }

  /** Returns why it was refused, if it was. */
  addShare(by: Actor, share: Share): { offboarded: string } | "too_many" | null {
    const offboarded = peopleOf(share).find((user) => this.#people.isOffboarded(user));
    if (offboarded !== undefined) return { offboarded };
    return this.#shares.add(by, share) ? null : "too_many";
  }

  /** Ends the shares that have all of these values, and says whether there were any. */
  endShares(
    by: Actor,
    wanted: ({ id: string } | { conversation_id: string }) & { user?: string | undefined },
  ): boolean {
    const values = Object.entries(wanted).filter(([, value]) => value !== undefined);
    return this.#shares.end(by, (share) => values.every(([name, value]) => share[name as keyof Share] === value)) > 0;
  }

  /** Call this before a code is looked up for a person. Returns how many seconds they must wait first. */
  tryEnrolmentCode(code: string, user: string): number {
    return this.#enrolments.tryCode(code, user);
  }

  beginEnrolment(hash: string, requester: Requester): string | null {
    this.ctx.waitUntil(this.#planSweep());
    return this.#enrolments.begin(hash, requester);
  }

  findEnrolment(code: string): PendingEnrolment | null {
    return this.#enrolments.find(code);
  }

  decideEnrolment(code: string, user: string, isApproved: boolean): boolean {
    return this.#enrolments.decide(code, user, isApproved);
  }

  collectEnrolment(hash: string, hashes: TokenHashes): Collected {
    return this.#enrolments.collect(hash, hashes);
  }

  record(by: Actor, audited: AuditedAction): void {
    this.#audit.append(by, audited);
  }

  readAudit(question: AuditQuery): AuditAnswer {
    return this.#audit.read({ ...question, since: Math.max(question.since, this.#auditCutoff()) });
  }

  /** One page of a backup. Sessions and codes are brief, and are left out. */
  exportLines(part: BackupPart, after: string, limit: number): Keyed<RegistryLine>[] {
    if (part === "audit") return this.#audit.lines(after, limit);
    const sources = { tokens: this.#tokens, people: this.#people, shares: this.#shares };
    const lines: Keyed<RegistryLine>[] = sources[part].lines();
    return lines
      .filter(({ key }) => key > after)
      .sort((a, b) => compareText(a.key, b.key))
      .slice(0, limit);
  }

  /** What was revoked or offboarded stays so, in whatever order backups are restored. */
  importLines(by: Actor, lines: RegistryLine[]): ("created" | "unchanged" | "erased" | "expired")[] {
    return lines.map((line) => {
      if (line.type === "audit") return this.#audit.restore(line, this.#auditCutoff());
      if (line.type === "person") return this.#people.restore(by, line);
      if (line.type === "share" || line.type === "ended_share")
        return this.#shares.restore(by, line, (user, since) => this.#people.hasLeft(user, since));
      if (line.type === "token" && this.#people.isOffboarded(line.user)) return "erased";
      return this.#tokens.restore(by, line);
    });
  }

  /** Removes what has expired, once a day. */
  override async alarm(): Promise<void> {
    let wait = DAY;
    try {
      this.#people.removeExpiredSessions();
      this.#enrolments.removeExpired();
      this.#shares.removeExpired();
      if (!this.#audit.removeExpired(this.#auditCutoff())) wait = SECOND;
    } catch (error) {
      logFailure("removing old entries of the audit", error);
    }
    await this.ctx.storage.setAlarm(Date.now() + wait);
  }

  async #planSweep(): Promise<void> {
    if ((await this.ctx.storage.getAlarm()) === null) await this.ctx.storage.setAlarm(Date.now() + DAY);
  }

  #auditCutoff(): number {
    return Math.max(0, Date.now() - configurationOf(this.env).settings.TURNLOG_AUDIT_DAYS * DAY);
  }
}
