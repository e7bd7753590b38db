// The store is one directory and any number of volumes, each a Durable Object with its own SQLite. A new turn goes to the
// open volume, whatever its time, and stays there. A volume closes at a size, and the next opens by itself. Reads ask the
// volumes that can matter and merge their answers. If one of those does not answer, the whole call fails.

import type { ConversationSummary, Note } from "../../schema/api/conversation.ts";
import type { ErasureResult } from "../../schema/api/outcomes.ts";
import type { ShareChoices } from "../../schema/api/share.ts";
import type { Totals } from "../../schema/api/totals.ts";
import type { Settings } from "../../schema/settings.ts";
import { HOUR } from "../../schema/time.ts";
import { type Erasures, erasedForever, noteSubjects, ownSubject } from "../core/erasures.ts";
import type { KnownPlace, Lookup, PutResult } from "../core/life/phases.ts";
import type { LoopNote, LoopTurn } from "../core/loops/parts.ts";
import { withoutGuess } from "../core/merge/reading.ts";
import type { Turn } from "../core/merge/turn.ts";
import { ownNoteId } from "../core/owners.ts";
import { retentionCutoff } from "../core/retention.ts";
import { reachOf } from "../core/tombstones.ts";
import { withHiddenIds } from "../core/twins/hidden-id.ts";
import type { View } from "../core/view.ts";
import type { Placing } from "./directory.ts";
import { eraseAll, eraseStep } from "./erase.ts";
import { erasePart, eraseTurn } from "./erase-turns.ts";
import { type Hidden, HiddenIds } from "./hidden-ids.ts";
import type { Objects } from "./objects.ts";
import type { Position } from "./position.ts";
import {
  type ConversationFilters,
  type ConversationsPage,
  countBefore,
  listConversations,
  type Outline,
  readLoopNotes,
  readLoopTurns,
  readOutlines,
  readSummaries,
} from "./read-conversations.ts";
import {
  type ExchangesPage,
  type Found,
  listExchanges,
  listNotes,
  type NotesPage,
  type NotesRequest,
  type PageRequest,
  readChoices,
} from "./read-exchanges.ts";
import { type FoundLines, findLines } from "./read-lines.ts";
import { listRelevant, type RelevantPage } from "./read-relevant.ts";
import { measureStore, readTotals, type StoreSize } from "./read-totals.ts";
import { recordAliases } from "./twins.ts";
import type { ExchangeFilters } from "./volume/find.ts";
import type { LinesSearch } from "./volume/lines.ts";
import type { NoteFilters } from "./volume/notes.ts";
import type { Outcome, TurnWrite } from "./volume/put.ts";
import type { TotalsQuestion } from "./volume/totals.ts";
import { writeAll } from "./write.ts";
import { recordTombstones, type TurnWriting, writeLiveTurn, writeTurns } from "./write-turns.ts";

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

/** All that the rest of the Worker sees of the store. Every write merges, so each can be repeated. */
export class Store {
  readonly #objects: Objects;
  readonly #settings: Settings;
  readonly #hiddenIds: HiddenIds;

  constructor(objects: Objects, settings: Settings) {
    this.#objects = objects;
    this.#settings = settings;
    this.#hiddenIds = new HiddenIds(objects);
  }

  /** A turn, and what has been erased of these subjects. */
  async lookUp(id: string, subjects: string[] = [], twinConversation: string | null = null): Promise<Lookup> {
    const { volume, ...known } = await this.#objects.directory.find(id, subjects, twinConversation);
    const [row] = volume === null ? [] : await this.#objects.volume(volume).readTurns([id]);
    return { stored: row?.turn ?? null, ...known };
  }

  /** Whether the conversation has a turn under a transcript's id, or lies in several volumes. */
  async mayHaveTwin(id: string, conversationId: string): Promise<boolean> {
    return (await this.#objects.directory.find(id, [], conversationId)).mayHaveTwin;
  }

  /** The turn that has or had this id. Up to two aliases are followed: a turn can be renamed, and then merged into its twin. */
  async readTurn(id: string, aliases = 2): Promise<Turn | null> {
    const { stored } = await this.lookUp(id);
    if (stored) return (await this.#hiddenIds.rename([stored])) ? this.#hidden(stored) : stored;
    const target = aliases > 0 ? await this.#objects.directory.readAlias(id) : null;
    return target === null ? null : this.readTurn(target, aliases - 1);
  }

  /** The turn as it is to be held and stored, with no id that would confirm a guess at a secret. */
  async hideIds(turn: Turn): Promise<Hidden> {
    return (await this.#hiddenIds.hide([turn]))[0] ?? { turn, isErased: false };
  }

  /** Merges a turn from its object, and returns what the store then has of it. */
  async putTurn(held: Turn, earlierSubjects: string[], placed?: KnownPlace): Promise<PutResult> {
    const write: TurnWrite = { turn: withoutGuess(held), earlierSubjects, source: "live" };
    const result = await writeLiveTurn(
      this.#writing((volume, ...rest) => volume.syncTurns(...rest)),
      write,
      placed,
    );
    const outcome = result?.outcome;
    if (outcome === "erased" || outcome === "expired" || outcome === "foreign") return { refusal: outcome };
    if (!result?.movedTo) return { refusal: null, stored: result?.merged ?? write.turn, placed: result?.placed };
    await recordAliases(this.#objects, [result.movedTo]);
    return { refusal: "duplicate" };
  }

  async putTurns(writes: readonly TurnWrite[]): Promise<Outcome[]> {
    const results = await writeTurns(
      this.#writing((volume, ...rest) => volume.putTurns(...rest)),
      writes,
    );
    return results.map(({ outcome }) => outcome);
  }

  async putNotes(notes: readonly Note[]): Promise<Outcome[]> {
    const results = await writeAll(this.#objects, notes, {
      ...this.#limits,
      placingOf: placingOfNote,
      put: (volume, ...rest) => volume.putNotes(...rest),
    });
    await recordTombstones(this.#objects, results);
    return results.map(({ outcome }) => outcome);
  }

  /** One page. It may be short, or empty, while `next` is not null. */
  listExchanges(filters: ExchangeFilters, page: PageRequest): Promise<ExchangesPage> {
    return this.#withoutExposedIds(listExchanges(this.#objects, filters, page));
  }

  findLines(search: LinesSearch): Promise<FoundLines> {
    return findLines(this.#objects, search);
  }

  /** The best matches for the words of `filters.clauses`, of which any one is enough. */
  listRelevant(filters: ExchangeFilters, page: { limit: number; skip: number }): Promise<RelevantPage> {
    return this.#withoutExposedIds(listRelevant(this.#objects, filters, page));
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

  async readSummary(conversationId: string, view: View | undefined): Promise<ConversationSummary | null> {
    return (await readSummaries(this.#objects, [conversationId], { view }))[0]?.summary ?? null;
  }

  /** How many of a conversation's exchanges come before a position. */
  countBefore(conversationId: string, view: View | undefined, position: Position): Promise<number> {
    return countBefore(this.#objects, conversationId, view, position);
  }

  /** Up to `limit` of a conversation's turns on each side of a cursor, without their texts. */
  readOutlines(conversationId: string, around: Position, limit: number, view?: View): Promise<Outline[]> {
    return readOutlines(this.#objects, conversationId, around, limit, view);
  }

  /** The answers and edits of turns that may be part of a loop, within one page's size. */
  readLoopTurns(turns: readonly Outline[]): Promise<Map<string, LoopTurn>> {
    return readLoopTurns(this.#objects, turns);
  }

  /** What a conversation's notes tell of its loops. */
  readLoopNotes(conversationId: string, user: string | undefined): Promise<LoopNote[]> {
    return readLoopNotes(this.#objects, conversationId, user);
  }

  /** The values to filter by in the latest turns of a view. */
  readChoices(view: View): Promise<ShareChoices> {
    return readChoices(this.#objects, view);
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

  /** The same, to the end. `recorded` counts the erasures that were new. */
  eraseAll(erasures: Erasures): Promise<{ erased: number; recorded: number }> {
    return eraseAll(this.#objects, erasures);
  }

  /** Erases a stored or pending turn with its subagents and notes. Returns how many exchanges were removed. */
  eraseTurn(turn: Turn, isByAdmin: boolean): Promise<number> {
    return eraseTurn(this.#objects, turn, reachOf(turn, isByAdmin));
  }

  /** For an admin, who can also erase an id that has not arrived yet. */
  async eraseExchange(id: string): Promise<number> {
    const stored = await this.readTurn(id);
    return stored ? this.eraseTurn(stored, true) : (await this.eraseAll(erasedForever([id]))).erased;
  }

  /** Erases what one user has started in a conversation, up to 200 exchanges at a time, and nothing of anyone else. */
  erasePart(user: string, conversationId: string): Promise<ErasureResult> {
    return erasePart(this.#objects, user, conversationId);
  }

  /** What has been erased of these subjects. */
  readErasures(subjects: string[]): Promise<Erasures> {
    return this.#objects.directory.readErasures(subjects);
  }

  /** The record of erasures, in the order of its subjects. */
  listErasures(after: string, limit: number): Promise<{ subject: string; through: number }[]> {
    return this.#objects.directory.listErasures(after, limit);
  }

  /** Upgrades one step of the rows that release 0.2.0 stored. Returns where to go on, or null at the end. */
  async upgradeRows([after, from]: Position): Promise<Position | null> {
    const volume = (await this.#objects.directory.volumes()).find(({ number }) => number >= from)?.number;
    if (volume === undefined) return null;
    const { exposed, next } = await this.#objects.volume(volume).upgradeRows(volume === from ? after : -1);
    await this.#hiddenIds.rename(exposed);
    return next === null ? [-1, volume + 1] : [next, volume];
  }

  async #withoutExposedIds<Page extends { found: Found[] }>(reading: Promise<Page>): Promise<Page> {
    const page = await reading;
    if (!(await this.#hiddenIds.rename(page.found.map(({ turn }) => turn)))) return page;
    return {
      ...page,
      found: await Promise.all(page.found.map(async (one) => ({ ...one, turn: await this.#hidden(one.turn) }))),
    };
  }

  async #hidden(turn: Turn): Promise<Turn> {
    return withHiddenIds(turn, await this.#hiddenIds.key());
  }

  get #limits(): { cutoff: number; volumeMegabytes: number | undefined } {
    return { cutoff: retentionCutoff(this.#settings, Date.now()), volumeMegabytes: this.#settings.TURNLOG_VOLUME_MB };
  }

  #writing<Result>(put: TurnWriting<Result>["put"]): TurnWriting<Result> {
    return { ...this.#limits, objects: this.#objects, hiddenIds: this.#hiddenIds, put };
  }
}

function placingOfNote(note: Note): Placing {
  const subjects = [...noteSubjects(note), ownSubject(ownNoteId(note), note.user)];
  const at = Date.parse(note.at);
  // A delegation is searched with its turn. A fresh one comes before that turn, but an import brings it long after.
  const joinsConversation = note.type === "delegation" && at < Date.now() - HOUR;
  return { id: note.id, at, conversationId: note.conversation_id, subjects, joinsConversation };
}
