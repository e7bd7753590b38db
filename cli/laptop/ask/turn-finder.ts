// The answer by time: git says which files changed and when (spans.ts), and the server which turns edited them then.
import type { Exchange, ExchangePage } from "../../../schema/api/exchange.ts";
import { LIMITS } from "../../../schema/limits.ts";
import { HOUR } from "../../../schema/time.ts";
import type { Checkout } from "./checkout.ts";
import type { Query, Reader } from "./reader.ts";
import type { Question, Span } from "./spans.ts";

/**
 * An agent may commit several times in one turn, so a turn that began this long before a commit may still have made it.
 */
const LONGEST_TURN_MS = 12 * HOUR;

/**
 * Finds the turns of one repository. One that recorded no remote, as the first release's did, goes by its project's
 * name.
 */
export class TurnFinder {
  readonly #reader: Reader;
  readonly #repos: readonly string[];
  readonly #scopes: Query[];
  readonly #limit: number;

  constructor(reader: Reader, { repos, project }: Checkout, limit: number) {
    this.#reader = reader;
    this.#repos = repos;
    this.#scopes = [...repos.map((repo) => ({ repo })), { project }];
    this.#limit = limit;
  }

  /** The newest first. */
  async find(
    { spans, commit }: Question,
    mayBelong: (exchange: Exchange) => boolean = () => true,
  ): Promise<Exchange[]> {
    const found = new Map<string, Exchange>();
    for (const span of spans) {
      const lists = await Promise.all(
        this.#scopes.map((scope) => this.#findIn(scope, span, mayBelong, commit?.authoredAt)),
      );
      for (const exchange of lists.flat()) found.set(exchange.id, exchange);
    }
    return [...found.values()].sort((a, b) => b.started_at.localeCompare(a.started_at)).slice(0, this.#limit);
  }

  /** The turns that began in the span, or that were still running at `madeAt`. */
  async #findIn(
    scope: Query,
    { paths, since = 0, until }: Span,
    mayBelong: (exchange: Exchange) => boolean,
    madeAt = Infinity,
  ): Promise<Exchange[]> {
    const belongs = ({ repo, started_at, responded_at }: Exchange): boolean =>
      (repo === null || this.#repos.includes(repo)) &&
      (Date.parse(started_at) >= since || Date.parse(responded_at ?? started_at) >= madeAt);
    const query = {
      ...scope,
      edited: paths,
      status: "all",
      since: since ? new Date(Math.min(since, madeAt - LONGEST_TURN_MS)).toISOString() : undefined,
      until: until && new Date(until).toISOString(),
      limit: Math.min(this.#limit, LIMITS.pageItems),
    };
    const exchanges: Exchange[] = [];
    for (let cursor: string | null | undefined; cursor !== null && exchanges.length < this.#limit; ) {
      const page: ExchangePage = await this.#reader.get<ExchangePage>(
        "/v1/exchanges",
        { ...query, cursor },
        "exchanges",
      );
      exchanges.push(...page.exchanges.filter(belongs).filter(mayBelong));
      cursor = page.next_cursor;
    }
    return exchanges;
  }
}
