import type { Conversation, ConversationPage } from "../../schema/api/conversation.ts";
import { type Exchange, exchangeId } from "../../schema/api/exchange.ts";
import type { Identity } from "../../schema/api/token.ts";
import type { Grouping, Totals } from "../../schema/api/totals.ts";
import { LIMITS } from "../../schema/limits.ts";
import { Problem } from "../../schema/problem.ts";
import { visibleUser } from "../auth/identify.ts";
import type { Env } from "../bindings.ts";
import { describeLoop } from "../core/loops/describe.ts";
import { findLoops } from "../core/loops/find.ts";
import { toExchange } from "../core/merge/exchange.ts";
import type { Redactor } from "../core/redact/redactor.ts";
import { sanitizeUser } from "../core/sanitize.ts";
import { parseQuery } from "../core/search/query.ts";
import { configurationOf } from "../settings.ts";
import { openStore } from "../store/open.ts";
import type {
  ConversationFilters,
  Cursor,
  ExchangesPage,
  NoteFilters,
  NotesPage,
  NotesRequest,
  TotalsFilters,
} from "../store/store.ts";
import { encodeCursor } from "./cursor.ts";
import type { ExchangeParameters } from "./parameters.ts";

type Paging = { limit: number; cursor?: Cursor | undefined };
type Named = { user?: string | undefined; conversation_id?: string | undefined; generation_id?: string | undefined };

/** The store as one token may see it. Every route and tool reads through here, so none can forget the token's user. */
export class Reader {
  readonly #env: Env;
  readonly #redactor: Redactor;
  readonly #user: string | undefined;

  constructor(env: Env, identity: Identity) {
    this.#env = env;
    this.#redactor = configurationOf(env).redactor;
    this.#user = visibleUser(identity);
  }

  async exchanges(parameters: ExchangeParameters & Paging): Promise<ExchangesPage> {
    const { q, status = q === undefined ? "complete" : "all", order = "desc", limit, cursor, ...rest } = parameters;
    const visible = this.#visible(rest);
    if (!visible) return { found: [], next: null };
    const clauses = q === undefined ? undefined : parseQuery(q);
    const filters = { ...visible, status: status === "all" ? undefined : status, clauses };
    return (await openStore(this.#env)).listExchanges(filters, { order, limit, after: cursor });
  }

  async exchange(id: string): Promise<Exchange> {
    const store = await openStore(this.#env);
    const { stored } = exchangeId.safeParse(id).success ? await store.lookUp(id) : { stored: null };
    const exchange = stored && toExchange(stored);
    if (exchange && (this.#user === undefined || exchange.user === this.#user)) return exchange;
    throw new Problem("not_found", "No exchange has this id. A turn with one half is stored only once it settles.");
  }

  async notes(filters: NoteFilters, page: NotesRequest): Promise<NotesPage> {
    const visible = this.#visible(filters);
    return visible ? (await openStore(this.#env)).listNotes(visible, page) : { notes: [], next: null };
  }

  async conversations({ limit, cursor, ...filters }: ConversationFilters & Paging): Promise<ConversationPage> {
    const visible = this.#visible(filters);
    if (!visible) return { conversations: [], next_cursor: null };
    const { conversations, next } = await (await openStore(this.#env)).listConversations(visible, {
      limit,
      after: cursor,
    });
    return { conversations, next_cursor: encodeCursor(next) };
  }

  async conversation(givenId: string, paging: Paging): Promise<Conversation> {
    const id = this.#redactor.identifier(givenId);
    const store = await openStore(this.#env);
    const [{ found, next }, { notes: allNotes }, allOutlines] = await Promise.all([
      this.exchanges({ conversation_id: id, status: "all", order: "asc", ...paging }),
      this.notes({ conversation_id: id }, { limit: LIMITS.notesPerConversation, maxBytes: LIMITS.pageBytes / 2 }),
      store.readOutlines(id, paging.cursor ?? 0, LIMITS.loopWindowTurns),
    ]);
    const outlines = allOutlines.filter(({ user }) => this.#user === undefined || user === this.#user);
    if (found.length + allNotes.length + outlines.length === 0)
      throw new Problem("not_found", "No conversation has this id.");
    // Nothing checks a note's user against its turn's owner as it arrives, so one about another's turn is left out here.
    const users = new Map(outlines.map((turn) => [turn.id, turn.user]));
    const notes = allNotes.filter(
      (note) => note.type === "delegation" || !note.user || (users.get(note.exchange_id) ?? note.user) === note.user,
    );
    const delegations = notes.filter((note) => note.type === "delegation");
    const decisions = notes.filter((note) => note.type === "decision");
    const runs = findLoops(outlines);
    const files = await store.readEditedFiles(runs.flatMap(({ turns }) => turns));
    const loops = runs.map((run) => describeLoop(run, { files, notes }));
    return {
      id,
      exchanges: found.map(({ exchange }) => exchange),
      next_cursor: encodeCursor(next),
      delegations,
      decisions,
      loops,
    };
  }

  async totals(grouping: Grouping, filters: TotalsFilters): Promise<Totals> {
    const visible = this.#visible(filters);
    return visible ? (await openStore(this.#env)).readTotals(grouping, visible) : { groups: [] };
  }

  /** The filters with names spelled as stored, and held to the token's user. Null if they ask for another. */
  #visible<Filters extends Named>(filters: Filters): Filters | null {
    const asked = filters.user && sanitizeUser(filters.user, this.#redactor);
    if (asked && this.#user && asked !== this.#user) return null;
    const stored = (id: string | undefined): string | undefined => id && this.#redactor.identifier(id);
    const ids = { conversation_id: stored(filters.conversation_id), generation_id: stored(filters.generation_id) };
    return { ...filters, ...ids, user: this.#user ?? asked };
  }
}
