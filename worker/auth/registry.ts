import type { Token } from "../../schema/api/token.ts";
import { LIMITS } from "../../schema/limits.ts";
import type { TokenLine } from "../core/import/line-schema.ts";
import { compareText } from "../core/text/measure.ts";
import { REGISTRY_NAME, ReportKeeper } from "../health/report-keeper.ts";
import type { SettingsEnv } from "../settings.ts";
import { RateCounter } from "./rate-counter.ts";

const TOKEN_PREFIX = "token:";
const REVOKED_PREFIX = "revoked:";

export type AuthEnv = SettingsEnv & { REGISTRY: DurableObjectNamespace<Registry> };

/** Every token by its hash, and until when each spent rate counter stays spent. */
export type TokenTable = { tokens: Record<string, Token>; limitedUntil: Record<string, number> };

export function registryOf(env: AuthEnv): DurableObjectStub<Registry> {
  return env.REGISTRY.getByName(REGISTRY_NAME);
}

/** The one object that keeps tokens. They are not in the store, so that events are taken while it is down or full. */
export class Registry extends ReportKeeper {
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
    this.ctx.storage.kv.put(TOKEN_PREFIX + hash, token);
    this.#allTokens()[hash] = token;
  }

  listTokens(): Token[] {
    return Object.values(this.#allTokens()).sort((a, b) => compareText(a.created_at, b.created_at));
  }

  revokeToken(id: string): boolean {
    const hash = Object.entries(this.#allTokens()).find(([, token]) => token.id === id)?.[0];
    if (hash !== undefined) this.#revoke(hash);
    return hash !== undefined;
  }

  /** Live and revoked tokens, in the order of their hashes. */
  exportTokens(afterHash: string, limit: number): TokenLine[] {
    const revoked = Object.keys(this.#under(REVOKED_PREFIX)).map((hash) => ({ type: "revoked_token", hash }) as const);
    const live = Object.entries(this.#allTokens()).map(([hash, token]) => ({ type: "token", hash, ...token }) as const);
    return [...revoked, ...live]
      .filter(({ hash }) => hash > afterHash)
      .sort((a, b) => compareText(a.hash, b.hash))
      .slice(0, limit);
  }

  /** A token that was revoked stays revoked, in whatever order backups are restored. */
  importTokens(lines: TokenLine[]): ("created" | "unchanged" | "erased")[] {
    return lines.map((line) => {
      if (this.ctx.storage.kv.get(REVOKED_PREFIX + line.hash)) return line.type === "token" ? "erased" : "unchanged";
      if (line.type === "revoked_token") this.#revoke(line.hash);
      else if (line.hash in this.#allTokens()) return "unchanged";
      else {
        const { type: _, hash, ...token } = line;
        this.addToken(hash, token);
      }
      return "created";
    });
  }

  #revoke(hash: string): void {
    delete this.#allTokens()[hash];
    this.ctx.storage.kv.delete(TOKEN_PREFIX + hash);
    this.ctx.storage.kv.put(REVOKED_PREFIX + hash, true);
  }

  #allTokens(): Record<string, Token> {
    this.#tokens ??= this.#under<Token>(TOKEN_PREFIX);
    return this.#tokens;
  }

  #under<Value>(prefix: string): Record<string, Value> {
    const entries = [...this.ctx.storage.kv.list<Value>({ prefix })];
    return Object.fromEntries(entries.map(([key, value]) => [key.slice(prefix.length), value]));
  }
}
