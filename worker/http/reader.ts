import type { Conversation, ConversationPage } from "../../schema/api/conversation.ts";
import { type Exchange, exchangeId } from "../../schema/api/exchange.ts";
import type { Author, LinesAnswer, LinesQuestion } from "../../schema/api/lines.ts";
import type { ShareChoices } from "../../schema/api/share.ts";
import type { Identity } from "../../schema/api/token.ts";
import type { Totals } from "../../schema/api/totals.ts";
import { LIMITS } from "../../schema/limits.ts";
import { headCharacters } from "../../schema/measure.ts";
import { Problem } from "../../schema/problem.ts";
import { isoTime } from "../../schema/time.ts";
import { recordAccess } from "../auth/audit.ts";
import type { AuditedAction } from "../auth/audit-log.ts";
import { recipientOf } from "../auth/identify.ts";
import { demand, limitedTo } from "../auth/permissions.ts";
import { registryOf } from "../auth/registry.ts";
import type { Env } from "../bindings.ts";
import { sanitizeRepo, sanitizeUser } from "../core/sanitize.ts";
import { tidyPath } from "../core/search/paths.ts";
import { parseQuery } from "../core/search/query.ts";
import { UTC } from "../core/text/zone.ts";
import { isInView, type View, viewedOf, viewOf } from "../core/view.ts";
import { type Configuration, configurationOf } from "../settings.ts";
import { openStore } from "../store/open.ts";
import { type Found, type NotesPage, type NotesRequest, type Position, timeOf } from "../store/store.ts";
import { callObject } from "../timing.ts";
import { encodeCursor } from "./cursor.ts";
import type { ConversationParameters, ExchangeParameters, SearchPosition, TotalsParameters } from "./parameters.ts";
import { type PageRequest, readConversation } from "./read-conversation.ts";
import { summarize } from "./summary.ts";

type Named = Pick<ExchangeParameters, "user" | "repo" | "conversation_id" | "generation_id" | "since" | "until" | "tz">;
type Resolved<Filters> = Omit<Filters, "since" | "until" | "tz"> & {
  user: string | undefined;
  since: number | undefined;
  until: number | undefined;
};

export type Search = ExchangeParameters & {
  limit: number;
  cursor?: SearchPosition | undefined;
  sort?: "time" | "relevance" | undefined;
  shared?: boolean | undefined;
};

/** `searchedBackTo` is set when the page ended early because the search reached its limit of work. */
export type SearchPage = {
  found: (Found & { exchange: Exchange })[];
  next: SearchPosition | null;
  searchedBackTo?: string;
};

/**
 * The store as one caller may see it. Every route and tool reads through here, so none can forget whose text the caller
 * may have, nor to tell the audit.
 */
export class Reader {
  readonly #env: Env;
  readonly #configuration: Configuration;
  readonly #identity: Identity;
  readonly #recordedAs: Omit<AuditedAction, "users"> | undefined;
  #wholeView: Promise<View> | undefined;

  /** An export gives `recordedAs`, which replaces the audit's `read` and also records the caller's own text. */
  constructor(env: Env, identity: Identity, recordedAs?: Omit<AuditedAction, "users">) {
    this.#env = env;
    this.#configuration = configurationOf(env);
    this.#identity = identity;
    this.#recordedAs = recordedAs;
  }

  get mayReadText(): boolean {
    return this.#identity.can.includes("read");
  }

  get readsAll(): boolean {
    return this.#identity.can.includes("read_all");
  }

  async exchanges(search: Search): Promise<SearchPage> {
    const page = await this.#search(search);
    await this.#audit(
      search.q === undefined ? "list" : "search",
      page.found.map(({ exchange }) => exchange),
    );
    return page;
  }

  async #search(search: Search): Promise<SearchPage> {
    const { q, status = q === undefined ? "complete" : "all", order = "desc", sort, limit, cursor, ...rest } = search;
    const skip = typeof cursor === "object" && "skip" in cursor ? cursor.skip : undefined;
    const isByRelevance = sort === "relevance";
    if (isByRelevance && q === undefined) throw new Problem("invalid_parameter", "sort: relevance needs words in q.");
    if (cursor !== undefined && isByRelevance !== (skip !== undefined)) {
      throw new Problem("invalid_parameter", "cursor: must be the next_cursor of an earlier page with the same sort.");
    }
    const visible = await this.#withView(rest);
    const filters = {
      ...visible,
      status: status === "all" ? undefined : status,
      clauses: q === undefined ? undefined : parseQuery(q),
    };
    const store = await openStore(this.#env);
    const priced = (found: Found[]): SearchPage["found"] =>
      found.map((item) => ({ ...item, exchange: this.#configuration.prices.exchangeOf(item.turn) }));
    if (isByRelevance) {
      const { found, next } = await store.listRelevant(filters, { limit, skip: skip ?? 0 });
      return { found: priced(found), next: next === null ? null : { skip: next } };
    }
    const { found, next, isCutShort } = await store.listExchanges(filters, {
      order,
      limit,
      after: cursor as Position | undefined,
    });
    return { found: priced(found), next, ...(isCutShort && next && { searchedBackTo: isoTime(timeOf(next)) }) };
  }

  async exchange(id: string): Promise<Exchange> {
    const store = await openStore(this.#env);
    const stored = exchangeId.safeParse(id).success ? await store.readTurn(id) : null;
    const view = await this.#view();
    if (!stored || !isInView(view, viewedOf(stored))) {
      const cause = view
        ? "It may not have been shared with you."
        : "A turn with one half is stored only once it settles.";
      throw new Problem("not_found", `No exchange ${view ? "that you may read " : ""}has this id. ${cause}`);
    }
    const exchange = this.#configuration.prices.exchangeOf(stored);
    await this.#audit("exchange", [exchange]);
    return exchange;
  }

  /** With neither a remote nor a project, every repository counts. */
  async lines({ repos, project, files }: LinesQuestion): Promise<LinesAnswer> {
    const places = [
      ...repos.map((repo) => ({ repo })),
      ...(project || repos.length === 0 ? [{ project, repo: undefined }] : []),
    ];
    const view = await this.#view();
    const scopes = places.map((place) => ({ ...this.#asStored(place), view }));
    const { matches, pages, compared, isPartial } = await (await openStore(this.#env)).findLines({
      scopes,
      repos: repos.length > 0 ? scopes.flatMap(({ repo }) => repo ?? []) : null,
      files: files.map((file) => ({ ...file, paths: file.paths.map(tidyPath) })),
    });
    const exchanges: Author[] = [];
    for await (const page of pages) {
      for (const exchange of page.map(({ turn }) => this.#configuration.prices.exchangeOf(turn))) {
        const prompt = exchange.prompt && headCharacters(exchange.prompt, LIMITS.linePromptCharacters);
        exchanges.push({ ...summarize(exchange), prompt, attachments: exchange.attachments });
      }
    }
    await this.#audit("lines", exchanges);
    const ids = new Set(exchanges.map(({ id }) => id));
    return {
      matches: matches.filter(({ exchange_id }) => ids.has(exchange_id)),
      exchanges,
      compared,
      is_partial: isPartial,
    };
  }

  /** Only an export lists notes, and it never has what others have shared. */
  async notes(filters: Named & Pick<ExchangeParameters, "agent">, page: NotesRequest): Promise<NotesPage> {
    const visible = this.#limitToUser(filters, this.#onlyUser);
    if (!visible) return { notes: [], next: null };
    const found = await (await openStore(this.#env)).listNotes(visible, page);
    await this.#audit("list", found.notes);
    return found;
  }

  async conversations(
    parameters: ConversationParameters & { limit: number; cursor?: Position | undefined },
  ): Promise<ConversationPage> {
    const { limit, cursor: after, active_since, active_until, ...filters } = parameters;
    const visible = await this.#withView(filters);
    const zone = filters.tz ?? UTC;
    const active = (active_since ?? active_until) && { since: active_since?.(zone), until: active_until?.(zone) };
    const store = await openStore(this.#env);
    const { conversations, next } = await store.listConversations({ ...visible, active }, { limit, after });
    await this.#audit("conversations", conversations);
    return { conversations, next_cursor: encodeCursor(next) };
  }

  async conversation(givenId: string, request: PageRequest): Promise<Conversation> {
    const { redactor, prices } = this.#configuration;
    const conversation = await readConversation(
      await openStore(this.#env),
      prices,
      { conversation_id: redactor.identifier(givenId), view: await this.#view() },
      request,
    );
    const { exchanges, delegations, decisions, summary } = conversation;
    await this.#audit("conversation", [...exchanges, ...delegations, ...decisions, ...(summary ? [summary] : [])]);
    return conversation;
  }

  async totals({ group_by, then_by, ...given }: TotalsParameters): Promise<Totals> {
    const filters = this.#limitToUser(given, limitedTo(this.#identity, "totals_all"));
    if (!filters) return { groups: [], unpriced_models: [] };
    const groupings = then_by ? [group_by, then_by] : [group_by];
    return (await openStore(this.#env)).readTotals({ groupings, zone: given.tz ?? UTC, filters });
  }

  async sharedChoices(): Promise<ShareChoices> {
    const view = await this.#view(true);
    return (await openStore(this.#env)).readChoices(view ?? viewOf(null));
  }

  /** The turns that the caller may read, or undefined for all. With `isShared`, only those shared with them. */
  async #view(isShared = false): Promise<View | undefined> {
    const only = this.#onlyUser;
    if (only === undefined && !isShared) return undefined;
    const { user } = this.#identity;
    if (user === null || this.#recordedAs?.action === "export") return viewOf(user);
    this.#wholeView ??= callObject<View>(() => registryOf(this.#env).readView(recipientOf(this.#env, user)));
    return { ...(await this.#wholeView), hasOwn: !isShared };
  }

  /** The user to whose own and shared turns the caller is limited. Undefined if they may read all. */
  get #onlyUser(): string | undefined {
    demand(this.#identity, "read");
    return limitedTo(this.#identity, "read_all");
  }

  /** Tells the audit whose text the caller is about to get. */
  #audit(detail: string, given: { user: string | null }[]): Promise<void> {
    const isRecorded = (user: string | null): boolean =>
      this.#recordedAs !== undefined || user === null || user !== this.#identity.user;
    const users = given.map(({ user }) => user).filter(isRecorded);
    return recordAccess(this.#env, this.#identity, { action: "read", detail, ...this.#recordedAs, users });
  }

  /** The filters as the store takes them, with the caller's view. */
  async #withView<Filters extends Named & { shared?: boolean | undefined }>(
    filters: Filters,
  ): Promise<Resolved<Filters> & { view: View | undefined }> {
    return { ...this.#asStored(filters), view: await this.#view(filters.shared) };
  }

  /** Limits filters to the user `only`, for totals and notes, where no share counts. Null if they name another. */
  #limitToUser<Filters extends Named>(filters: Filters, only: string | undefined): Resolved<Filters> | null {
    const resolved = this.#asStored(filters);
    if (only === undefined) return resolved;
    return (resolved.user ?? only) === only ? { ...resolved, user: only } : null;
  }

  /** With times read in their zone, and names spelled as stored. */
  #asStored<Filters extends Named>({ since, until, tz = UTC, ...filters }: Filters): Resolved<Filters> {
    const { redactor } = this.#configuration;
    const stored = (id: string | undefined): string | undefined => id && redactor.identifier(id);
    return {
      ...filters,
      conversation_id: stored(filters.conversation_id),
      generation_id: stored(filters.generation_id),
      repo: filters.repo && (sanitizeRepo(filters.repo) ?? filters.repo),
      user: filters.user && sanitizeUser(filters.user, redactor),
      since: since?.(tz),
      until: until?.(tz),
    };
  }
}
