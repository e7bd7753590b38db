// The store is one directory and any number of volumes, each a Durable Object with its own SQLite. A new turn goes to the
// open volume, whatever its time, and stays there. A volume closes at a size, and the next opens by itself. Reads ask the
// volumes that can matter and merge their answers. If one of those does not answer, the whole call fails.

import type { ConversationSummary, Note } from "../../schema/api/conversation.ts";
import type { ErasureResult } from "../../schema/api/outcomes.ts";
import type { Totals } from "../../schema/api/totals.ts";
import { LIMITS } from "../../schema/limits.ts";
import type { Settings } from "../../schema/settings.ts";
import {
  delegationsSubject,
  type Erasures,
  erasedForever,
  isErased,
  noteSubjects,
  partSubject,
  turnSubjects,
} from "../core/erasures.ts";
import type { Lookup, PutResult } from "../core/life/phases.ts";
import type { LoopNote, LoopTurn } from "../core/loops/parts.ts";
import { toExchange } from "../core/merge/exchange.ts";
import { withoutGuess } from "../core/merge/reading.ts";
import { runningTime, spanOf, type TurnSpan } from "../core/merge/span.ts";
import { idOfTurn, type Turn } from "../core/merge/turn.ts";
import { retentionCutoff } from "../core/retention.ts";
import { erasureCheckOf } from "../core/twins/erased.ts";
import { pairingOf, twinsIn } from "../core/twins/sketch.ts";
import type { Placement, Placing } from "./directory.ts";
import { eraseStep } from "./erase.ts";
import type { Objects } from "./objects.ts";
import { type Position, positionAt } from "./position.ts";
import {
  type ConversationFilters,
  type ConversationsPage,
  countBefore,
  listConversations,
  type Outline,
  readLoopNotes,
  readLoopTurns,
  readOutlines,
  readWholes,
} from "./read-conversations.ts";
import {
  type ExchangesPage,
  type Found,
  listExchanges,
  listNotes,
  type NotesPage,
  type NotesRequest,
  type PageRequest,
} from "./read-exchanges.ts";
import { listRelevant, type RelevantPage } from "./read-relevant.ts";
import { measureStore, readTotals, type StoreSize } from "./read-totals.ts";
import { cutRepeatsAcrossVolumes } from "./repeats.ts";
import { finishMoves, planTwins, recordAliases } from "./twins.ts";
import type { ExchangeFilters } from "./volume/find.ts";
import type { NoteFilters } from "./volume/notes.ts";
import type { Outcome, TurnWrite, Written } from "./volume/put.ts";
import type { TotalsQuestion } from "./volume/totals.ts";
import { type Writing, writeAll } from "./write.ts";

export { type Position, positionAt, timeOf } from "./position.ts";
export type {
  ConversationFilters,
  ExchangeFilters,
  ExchangesPage,
  Found,
  NoteFilters,
  NotesPage,
  NotesRequest,
  Outcome,
  StoreSize,
  TurnWrite,
};

/** Enough turns on each side of one to get past those that started in the same millisecond. */
const NEIGHBOURS = 50;

type PutTurns<Result> = Writing<TurnWrite, Result>["put"];
/** `movedTo` is the write as it went to its twin's id. */
type Homed<Result> = Result & { movedTo?: Turn };
type Synced = Written & { merged: Turn | null };

/** All that the rest of the Worker sees of the store. Every write merges, so each can be repeated. */
export class Store {
  readonly #objects: Objects;
  readonly #settings: Settings;

  constructor(objects: Objects, settings: Settings) {
    this.#objects = objects;
    this.#settings = settings;
  }

  /** A turn, and what has been erased of these subjects. */
  async lookUp(id: string, subjects: string[] = [], twinsIn: string | null = null): Promise<Lookup> {
    const { volume, ...known } = await this.#objects.directory.find(id, subjects, twinsIn);
    const [row] = volume === null ? [] : await this.#objects.volume(volume).readTurns([id]);
    return { stored: row?.turn ?? null, ...known };
  }

  /** The turn with this id, or the one that has taken it in. */
  async readTurn(id: string): Promise<Turn | null> {
    const { stored } = await this.lookUp(id);
    const target = stored ? null : await this.#objects.directory.readAlias(id);
    return target === null ? stored : (await this.lookUp(target)).stored;
  }

  /** Merges a turn from its object, and returns what the store then has of it. An ordinary one takes two requests. */
  async putTurn(held: Turn, earlierSubjects: string[]): Promise<PutResult> {
    const write: TurnWrite = { turn: withoutGuess(held), earlierSubjects, ifForeign: "replace" };
    const sync: PutTurns<Synced> = (volume, ...rest) => volume.syncTurns(...rest);
    const placement = await this.#objects.directory.place([placingOfTurn(write)]);
    const [result]: Homed<Synced>[] =
      placement.mayHaveTwin && twinsIn(held) !== null
        ? await this.#writeWithTwins([write], sync)
        : await this.#write([write], placingOfTurn, sync, placement);
    if (result?.outcome === "erased" || result?.outcome === "expired") return { refusal: result.outcome };
    if (!result?.movedTo) return { refusal: null, stored: result?.merged ?? write.turn };
    await recordAliases(this.#objects, [result.movedTo]);
    return { refusal: "duplicate" };
  }

  async putTurns(writes: readonly TurnWrite[]): Promise<Outcome[]> {
    const results = await this.#writeWithTwins(writes, (volume, ...rest) => volume.putTurns(...rest));
    return results.map(({ outcome }) => outcome);
  }

  async putNotes(notes: readonly Note[]): Promise<Outcome[]> {
    const results = await this.#write(notes, placingOfNote, (volume, ...rest) => volume.putNotes(...rest));
    return results.map(({ outcome }) => outcome);
  }

  /** One page. It may be short, or empty, while `next` is not null. */
  listExchanges(filters: ExchangeFilters, page: PageRequest): Promise<ExchangesPage> {
    return listExchanges(this.#objects, filters, page);
  }

  /** The best matches for the words of `filters.clauses`, of which any one is enough. */
  listRelevant(filters: ExchangeFilters, page: { limit: number; skip: number }): Promise<RelevantPage> {
    return listRelevant(this.#objects, filters, page);
  }

  /** In order of time, as many as fit. */
  listNotes(filters: NoteFilters, page: NotesRequest): Promise<NotesPage> {
    return listNotes(this.#objects, filters, page);
  }

  /** With a user, a conversation is that user's part of it. */
  listConversations(
    filters: ConversationFilters,
    page: { limit: number; after?: Position | undefined },
  ): Promise<ConversationsPage> {
    return listConversations(this.#objects, filters, page);
  }

  async readSummary(conversationId: string, user: string | undefined): Promise<ConversationSummary | null> {
    return (await readWholes(this.#objects, [conversationId], { user }))[0]?.summary ?? null;
  }

  /** How many of a conversation's exchanges come before a position. */
  countBefore(conversationId: string, user: string | undefined, position: Position): Promise<number> {
    return countBefore(this.#objects, conversationId, user, position);
  }

  /** Up to `limit` of a conversation's turns on each side of a cursor, without their texts. */
  readOutlines(conversationId: string, around: Position, limit: number): Promise<Outline[]> {
    return readOutlines(this.#objects, conversationId, around, limit);
  }

  /** The answers and edits of turns that may be part of a loop, within one page's size. */
  readLoopTurns(turns: readonly Outline[]): Promise<Map<string, LoopTurn>> {
    return readLoopTurns(this.#objects, turns);
  }

  /** What a conversation's notes tell of its loops. */
  readLoopNotes(conversationId: string, user: string | undefined): Promise<LoopNote[]> {
    return readLoopNotes(this.#objects, conversationId, user);
  }

  readTotals(question: TotalsQuestion): Promise<Totals> {
    return readTotals(this.#objects, question);
  }

  measure(recentFrom: number): Promise<StoreSize> {
    return measureStore(this.#objects, recentFrom);
  }

  /** Records erasures, and removes up to 200 of the exchanges that they cover. Call it again until it is `done`. */
  async eraseSome(erasures: Erasures): Promise<ErasureResult> {
    const { erased, done } = await eraseStep(this.#objects, erasures);
    return { erased, done };
  }

  /** The same, to the end. `recorded` counts the erasures that were news. */
  async eraseAll(erasures: Erasures): Promise<{ erased: number; recorded: number }> {
    const total = { erased: 0, recorded: 0 };
    for (let isDone = Object.keys(erasures).length === 0; !isDone; ) {
      const { erased, recorded, done } = await eraseStep(this.#objects, erasures);
      total.erased += erased;
      total.recorded += recorded;
      isDone = done;
    }
    return total;
  }

  /**
   * Also removes the notes on the turn, and the delegations that ended while it ran, whose tasks may quote it.
   * `pending` stands in for a turn that is not stored yet. Returns how many exchanges were removed. With `only`, no
   * other user's delegation is removed: anyone can send a turn into another's conversation.
   */
  async eraseExchange(id: string, pending: TurnSpan | null = null, only?: string): Promise<number> {
    const { stored } = await this.lookUp(id);
    const span = stored ? spanOf(toExchange(stored)) : pending;
    const erasures = erasedForever([id]);
    if (span?.conversation_id) {
      const neighbours = await this.readOutlines(span.conversation_id, positionAt(span.started_at), NEIGHBOURS);
      const { from, to } = runningTime(span, neighbours, Date.now());
      const during = { conversation_id: span.conversation_id, since: from, until: to };
      const delegations =
        only === undefined ? [] : (await this.#allNotes(during)).filter(({ type }) => type === "delegation");
      const isShared =
        only !== undefined && [...neighbours, ...delegations].some(({ user }) => (user ?? only) !== only);
      if (isShared)
        Object.assign(erasures, erasedForever(delegations.flatMap((note) => (note.user === only ? note.id : []))));
      else erasures[delegationsSubject(span.conversation_id, from)] = to;
    }
    return (await this.eraseAll(erasures)).erased;
  }

  /** Erases what one user has started in a conversation, up to 200 exchanges at a time, and nothing of anyone else. */
  async erasePart(user: string, conversation_id: string): Promise<ErasureResult> {
    const until = Date.now();
    await this.eraseAll({ [partSubject(user, conversation_id)]: until });
    const part = { user, conversation_id, until };
    const { found, next } = await this.listExchanges(part, { order: "asc", limit: LIMITS.pageItems });
    // A note that names nobody is theirs if the whole conversation is.
    const whole = await this.readSummary(conversation_id, undefined);
    const isAllTheirs =
      whole !== null && whole.exchanges === (await this.readSummary(conversation_id, user))?.exchanges;
    const notes = (await this.#allNotes({ conversation_id, until })).filter(
      (note) => note.user === user || (note.user === null && isAllTheirs),
    );
    const ids = [...notes.map(({ id }) => id), ...found.map(({ turn }) => idOfTurn(turn))];
    return { erased: (await this.eraseAll(erasedForever(ids))).erased, done: next === null };
  }

  /** What has been erased of these subjects. */
  readErasures(subjects: string[]): Promise<Erasures> {
    return this.#objects.directory.readErasures(subjects);
  }

  /** The record of erasures, in the order of its subjects. */
  listErasures(after: string, limit: number): Promise<{ subject: string; through: number }[]> {
    return this.#objects.directory.listErasures(after, limit);
  }

  /** Without their texts. */
  async #allNotes(filters: NoteFilters): Promise<Pick<Note, "id" | "type" | "user">[]> {
    const all: Pick<Note, "id" | "type" | "user">[] = [];
    let after: NotesRequest["after"];
    do {
      const page = await this.listNotes(filters, { after, limit: LIMITS.pageItems, maxBytes: LIMITS.pageBytes });
      all.push(...page.notes.map(({ id, type, user }) => ({ id, type, user })));
      after = page.next ?? undefined;
    } while (after);
    return all;
  }

  async #writeWithTwins<Result extends Written>(
    given: readonly TurnWrite[],
    put: PutTurns<Result>,
  ): Promise<Homed<Result>[]> {
    const { moves, writes, unknown } = await planTwins(this.#objects, given);
    const checks = new Map(
      [...unknown]
        .filter(({ ifForeign }) => ifForeign === "refuse")
        .map((write) => [write, erasureCheckOf(write.turn)]),
    );
    const erasures =
      checks.size > 0 ? await this.readErasures([...checks.values()].flatMap(({ subjects }) => subjects)) : {};
    const allowed = writes.filter((write) => {
      const check = checks.get(write);
      return !check || !isErased(erasures, check.subjects, check.startedAt);
    });
    const all = [...moves.map(({ write }) => write), ...allowed];
    const results = new Map((await this.#write(all, placingOfTurn, put)).map((result, index) => [all[index], result]));
    await finishMoves(
      this.#objects,
      moves.filter(({ write }) => isWritten(results.get(write))),
    );
    await cutRepeatsAcrossVolumes(this.#objects, allowed, (cut) => this.#write(cut, placingOfTurn, put));
    return writes.map((write, index) => ({
      ...(results.get(write) ?? ({ outcome: "erased" } as Result)),
      ...(write.turn.generation_id !== given[index]?.turn.generation_id && { movedTo: write.turn }),
    }));
  }

  async #write<Item, Result extends Written>(
    items: readonly Item[],
    placingOf: (item: Item) => Placing,
    put: Writing<Item, Result>["put"],
    placement?: Placement,
  ): Promise<Result[]> {
    const cutoff = retentionCutoff(this.#settings, Date.now());
    const results = await writeAll(this.#objects, items, {
      placingOf,
      put,
      cutoff,
      placement,
      volumeMegabytes: this.#settings.TURNLOG_VOLUME_MB,
    });
    const idsWhere = (followUp: Written["followUp"]): string[] =>
      items.filter((_, index) => results[index]?.followUp === followUp).map((item) => placingOf(item).id);
    const refused = idsWhere("refuse_id");
    if (refused.length > 0) await this.#objects.directory.recordErasures(erasedForever(refused));
    for (const id of idsWhere("erase_stored")) await this.eraseExchange(id);
    return results;
  }
}

function isWritten(result: Written | undefined): boolean {
  return result?.outcome === "created" || result?.outcome === "updated" || result?.outcome === "unchanged";
}

function placingOfTurn({ turn, earlierSubjects = [] }: TurnWrite): Placing {
  const conversationId = turn.facts.conversation_id?.value ?? null;
  return {
    id: idOfTurn(turn),
    at: turn.started_at,
    conversationId,
    subjects: [...earlierSubjects, ...turnSubjects(turn)],
    hasHistoryId: ["history", "guessed"].includes(pairingOf(turn)),
  };
}

function placingOfNote(note: Note): Placing {
  return { id: note.id, at: Date.parse(note.at), conversationId: note.conversation_id, subjects: noteSubjects(note) };
}
