import { DurableObject } from "cloudflare:workers";
import type { Token } from "../../schema/api/token.ts";
import { LIMITS } from "../../schema/limits.ts";
import { compareText } from "../core/text/measure.ts";
import type { Env } from "../env.ts";
import { RecentRecords } from "../health/recent-records.ts";
import { REPORT_KINDS, type Report, type ReportItem, type ReportKind } from "../health/report-kinds.ts";
import { RateCounter } from "./rate-counter.ts";

/** Every token by its hash, and until when each spent rate counter stays spent. */
export type TokenTable = { tokens: Record<string, Token>; limitedUntil: Record<string, number> };

export type Trouble = { [Kind in ReportKind]: ReportItem<Kind>[] };

export function registryOf(env: Env): DurableObjectStub<Registry> {
  return env.REGISTRY.getByName("registry");
}

/** The one object that keeps tokens and reports of trouble, so that both work while D1 is down or full. */
export class Registry extends DurableObject<Env> {
  readonly #rates = new RateCounter();
  readonly #limitedUntil: Record<string, number> = {};
  #tokens: Record<string, Token> | undefined;

  /** `used` is how many requests a Worker has served since it last asked, so that rates count across Workers. */
  tokenTable(used: Record<string, number>): TokenTable {
    for (const [key, count] of Object.entries(used)) {
      const window = this.#rates.add(key, count, Date.now());
      if (window.count > LIMITS.requestsPerMinute) this.#limitedUntil[key] = window.endsAt;
    }
    return { tokens: this.#allTokens(), limitedUntil: this.#limitedUntil };
  }

  addToken(hash: string, token: Token): void {
    this.ctx.storage.kv.put(`token:${hash}`, token);
    this.#allTokens()[hash] = token;
  }

  listTokens(): Token[] {
    return Object.values(this.#allTokens()).sort((a, b) => compareText(a.created_at, b.created_at));
  }

  revokeToken(id: string): boolean {
    const hash = Object.entries(this.#allTokens()).find(([, token]) => token.id === id)?.[0];
    if (hash === undefined) return false;
    delete this.#allTokens()[hash];
    return this.ctx.storage.kv.delete(`token:${hash}`);
  }

  report(report: Report): void {
    const shelve = <Kind extends ReportKind>(kind: Kind): void =>
      this.#shelf(kind).merge(report[kind] ?? {}, REPORT_KINDS[kind].combine);
    for (const kind of Object.keys(REPORT_KINDS) as ReportKind[]) shelve(kind);
  }

  trouble(): Trouble {
    const kinds = Object.keys(REPORT_KINDS) as ReportKind[];
    return Object.fromEntries(kinds.map((kind) => [kind, this.#shelf(kind).newestFirst()])) as Trouble;
  }

  forgetUser(user: string): void {
    for (const kind of ["sender", "rejection"] as const) this.#shelf(kind).removeWhere((item) => item.user === user);
  }

  #allTokens(): Record<string, Token> {
    const prefix = "token:";
    this.#tokens ??= Object.fromEntries(
      [...this.ctx.storage.kv.list<Token>({ prefix })].map(([key, token]) => [key.slice(prefix.length), token]),
    );
    return this.#tokens;
  }

  #shelf<Kind extends ReportKind>(name: Kind): RecentRecords<ReportItem<Kind>> {
    return new RecentRecords(this.ctx.storage.kv, { name, ...REPORT_KINDS[name] });
  }
}
