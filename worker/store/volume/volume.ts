import { DurableObject } from "cloudflare:workers";
import type { Note } from "../../../schema/api/conversation.ts";
import { ERASED_KEY } from "../../../schema/store-files.ts";
import { HOUR, SECOND } from "../../../schema/time.ts";
import type { Prices } from "../../core/costs/prices.ts";
import type { Erasures } from "../../core/erasures.ts";
import type { LoopNote, LoopTurn } from "../../core/loops/parts.ts";
import { isSameTurn } from "../../core/merge/merge.ts";
import type { Turn } from "../../core/merge/turn.ts";
import type { Clause } from "../../core/search/query.ts";
import type { Word } from "../../core/search/relevance.ts";
import { snippetMaker } from "../../core/search/snippet.ts";
import type { Twin } from "../../core/twins/sketch.ts";
import type { View } from "../../core/view.ts";
import { logFailure } from "../../log.ts";
import { configurationOf, type SettingsEnv } from "../../settings.ts";
import { recordErasures } from "../erasure-table.ts";
import type { SeqRange, Walk } from "../position.ts";
import { Database } from "../sqlite.ts";
import { type ConversationPart, countBefore, readOutlines, readPart } from "./conversations.ts";
import { type ExchangeFilters, findKeys, type Key, type Matches } from "./find.ts";
import { findSharedLines, type LinesSearch, type SharedLines } from "./lines.ts";
import { listLatest, type Wanted } from "./list-conversations.ts";
import { readLoopNotes, readLoopTurns } from "./loops.ts";
import { findNoteKeys, type NoteFilters, type NoteKey, type NotePosition, readNote } from "./notes.ts";
import { putNote, putTurn, type Rules, type TurnWrite, type Written } from "./put.ts";
import {
  type Candidate,
  countMatches,
  countMatchesInView,
  findCandidates,
  type Question,
  scoreExchanges,
  usualTextBytes,
} from "./relevance.ts";
import {
  type Erased,
  type ErasedUsersPart,
  findErased,
  findUnnamedNotes,
  mergeIndex,
  removeErased,
  removeExpired,
} from "./removal.ts";
import { findRenamed, type Rename, renameRows } from "./renaming.ts";
import { readRow, readTurn } from "./rows.ts";
import { searchableOf } from "./search-index.ts";
import { MIGRATIONS } from "./tables.ts";
import { countExchanges, readTotals, type TotalsQuestion, type VolumeTotals } from "./totals.ts";
import { findTwins, type Probe, releaseReading } from "./twins.ts";
import { upgradeRows } from "./upgrade-rows.ts";
import { readChoices } from "./view.ts";

/** Merging rewrites the whole index, so a larger volume gathers erasures for longer: a day at 8 GB. */
const MERGE_DELAY_MS_PER_BYTE = 0.01;

/** `erasures` is what the directory has on record for these writes. The volume adds it to its own copy. */
export type WriteRules = { erasures: Erasures; cutoff: number };

/** `bytes` is the volume's size afterwards. */
export type Batch<Result> = { results: Result[]; bytes: number };

/** One part of the store: exchanges with their search index and totals, and notes. It knows of no other volume. */
export class Volume extends DurableObject<SettingsEnv> {
  readonly #db = new Database(this.ctx.storage, MIGRATIONS);

  putTurns(writes: TurnWrite[], rules: WriteRules): Batch<Written> {
    return this.#put(writes, rules, (write, all) => {
      const { turn: _, ...written } = putTurn(this.#db, write, all);
      return written;
    });
  }

  /** As `putTurns`, but it also returns each merged turn that holds more than was sent. */
  syncTurns(writes: TurnWrite[], rules: WriteRules): Batch<Written & { merged: Turn | null }> {
    return this.#put(writes, rules, (write, all) => {
      const { turn, ...written } = putTurn(this.#db, write, all);
      return { ...written, merged: isSameTurn(turn, write.turn) ? null : turn };
    });
  }

  findTwins(probes: Probe[]): Twin[][] {
    return this.#db.transaction(() => probes.map((probe) => findTwins(this.#db, probe)));
  }

  releaseReadings(turns: Turn[]): void {
    this.#db.transaction(() => {
      for (const turn of turns) releaseReading(this.#db, turn);
    });
  }

  findRenamed(conversationId: string | null, renames: Rename[]): ReturnType<typeof findRenamed> {
    return this.#db.transaction(() => findRenamed(this.#db, conversationId, renames));
  }

  rename(ids: string[], renames: Rename[]): void {
    this.#db.transaction(() => renameRows(this.#db, ids, renames));
  }

  upgradeRows(after: number): ReturnType<typeof upgradeRows> {
    return this.#db.transaction(() => upgradeRows(this.#db, after));
  }

  putNotes(notes: Note[], rules: WriteRules): Batch<Written> {
    return this.#put(notes, rules, (note, all) => putNote(this.#db, note, all));
  }

  /**
   * For a volume that has run out of room before it was closed. It takes no new rows from now on, so those of `ids`
   * that it returns as unwritten can safely go elsewhere. An empty one is left open, since the next would be no emptier.
   */
  seal(ids: string[]): { unwritten: string[]; bytes: number } | null {
    const db = this.#db;
    if (!db.first("SELECT 1 FROM exchanges UNION ALL SELECT 1 FROM notes LIMIT 1")) return null;
    db.releaseReserve();
    this.ctx.storage.kv.put("is_sealed", true);
    return { unwritten: ids.filter((id) => !readRow(db, id) && !readNote(db, id)), bytes: db.bytes };
  }

  releaseReserve(): void {
    this.#db.releaseReserve();
  }

  findKeys(filters: ExchangeFilters, walk: Walk): Matches<Key> {
    return findKeys(this.#db, filters, walk);
  }

  findSharedLines(search: LinesSearch): SharedLines {
    return findSharedLines(this.#db, (filters, walk) => this.findKeys(filters, walk), search);
  }

  /** Those that are still there, each with its snippet if there are clauses. */
  readTurns(ids: string[], clauses?: Clause[]): { id: string; turn: Turn; snippet: string | undefined }[] {
    const snippetOf = clauses && snippetMaker(clauses);
    return ids.flatMap((id) => {
      const stored = readTurn(this.#db, id);
      return stored ? { id, turn: stored.turn, snippet: snippetOf?.(searchableOf(this.#db, stored)) } : [];
    });
  }

  readLoopTurns(ids: string[], share: number): LoopTurn[] {
    return readLoopTurns(this.#db, ids, share, this.#prices);
  }

  readLoopNotes(conversationId: string, user: string | undefined, share: number): LoopNote[] {
    return readLoopNotes(this.#db, conversationId, user, share);
  }

  findNoteKeys(filters: NoteFilters, after: NotePosition, limit: number): NoteKey[] {
    return findNoteKeys(this.#db, filters, after, limit);
  }

  readNotes(ids: string[]): Note[] {
    return ids.flatMap((id) => readNote(this.#db, id) ?? []);
  }

  countMatches(words: Word[], view: View | undefined): { matches: number[]; exchanges: number; usualBytes: number } {
    const usualBytes = usualTextBytes(this.#db, view);
    if (view) return { ...countMatchesInView(this.#db, words, view), usualBytes };
    const exchanges = countExchanges(this.#db);
    return { matches: countMatches(this.#db, words, exchanges), exchanges, usualBytes };
  }

  findCandidates(filters: ExchangeFilters, question: Question, limit: number): Candidate[] {
    return findCandidates(this.#db, filters, question, limit);
  }

  scoreExchanges(candidates: Candidate[], filters: ExchangeFilters, question: Question): [string, number][] {
    return scoreExchanges(this.#db, candidates, filters, question);
  }

  listLatestConversations(wanted: Wanted, range: SeqRange, limit: number): ReturnType<typeof listLatest> {
    return listLatest(this.#db, wanted, range, limit);
  }

  readConversationParts(ids: string[], wanted: Wanted): ConversationPart[] {
    return ids.flatMap((id) => readPart(this.#db, id, wanted, this.#prices) ?? []);
  }

  countBefore(conversationId: string, view: View | undefined, seq: number): number {
    return countBefore(this.#db, conversationId, view, seq);
  }

  readOutlines(conversationId: string, around: number, limit: number, view?: View): ReturnType<typeof readOutlines> {
    return readOutlines(this.#db, conversationId, around, limit, this.#prices, view);
  }

  readChoices(view: View): ReturnType<typeof readChoices> {
    return readChoices(this.#db, view);
  }

  readTotals(question: TotalsQuestion): VolumeTotals {
    return readTotals(this.#db, question, this.#prices);
  }

  /** `recent` counts the exchanges from `recentFrom` on. */
  measure(recentFrom: number): { bytes: number; exchanges: number; recent: number } {
    return { bytes: this.#db.bytes, exchanges: countExchanges(this.#db), recent: countExchanges(this.#db, recentFrom) };
  }

  /** Records the erasures first, so that a write that is already on its way cannot slip in behind them. */
  beginErasing(erasures: Erasures): ReturnType<typeof findErased> {
    this.#db.transaction(() => recordErasures(this.#db, erasures));
    return findErased(this.#db, erasures);
  }

  findUnnamedNotes(parts: ErasedUsersPart[]): Erased[] {
    return parts.flatMap((part) => findUnnamedNotes(this.#db, part));
  }

  /** Removes exchanges and notes, and refuses them from now on. Returns how many exchanges there were. */
  async erase(items: Erased[]): Promise<number> {
    const { storage } = this.ctx;
    const erased = this.#db.transaction(() => {
      const removed = removeErased(this.#db, items);
      for (const { tombstones } of items) recordErasures(this.#db, tombstones);
      storage.kv.put(ERASED_KEY, true);
      storage.kv.put("must_start_merge", true);
      return removed;
    });
    if ((await storage.getAlarm()) === null) await storage.setAlarm(Date.now() + this.#mergeDelayMs);
    return erased;
  }

  /** Takes erased words out of the index's pages. An alarm that keeps throwing is dropped, so this one never throws. */
  override async alarm(): Promise<void> {
    const { storage } = this.ctx;
    try {
      const isDone = this.#db.transaction(() => mergeIndex(this.#db, storage.kv.delete("must_start_merge")));
      if (!isDone) await storage.setAlarm(Date.now() + SECOND / 10);
    } catch (error) {
      logFailure("merging the search index", error);
      await storage.setAlarm(Date.now() + HOUR);
    }
  }

  removeExpired(cutoff: number): boolean {
    return this.#db.transaction(() => removeExpired(this.#db, cutoff));
  }

  async drop(): Promise<void> {
    await this.ctx.storage.deleteAll();
  }

  get #prices(): Prices {
    return configurationOf(this.env).prices;
  }

  get #mergeDelayMs(): number {
    return Math.round(this.#db.bytes * MERGE_DELAY_MS_PER_BYTE);
  }

  #put<Item, Result>(items: Item[], rules: WriteRules, putOne: (item: Item, rules: Rules) => Result): Batch<Result> {
    const db = this.#db;
    const assertRoom = (): void => {
      if (this.ctx.storage.kv.get("is_sealed")) throw new Error("The volume is sealed: SQLITE_FULL");
    };
    const results = db.transaction(() => {
      db.keepReserve();
      recordErasures(db, rules.erasures);
      return items.map((item) => putOne(item, { cutoff: rules.cutoff, assertRoom }));
    });
    return { results, bytes: db.bytes };
  }
}
