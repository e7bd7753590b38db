import type { Saved } from "../core/life/phases.ts";
import { mergeDetails } from "../core/merge/details.ts";
import type { Detail } from "../core/merge/turn.ts";

/** A stored string can take two bytes a character, and a value may have 2,000,000. */
const CHUNK_CHARACTERS = 900_000;
const TURN_PREFIX = "held:";
const PAGE_PREFIX = "details:";
const PAGE_DETAILS = 32;

/**
 * A turn is kept as JSON under `held:00`, and under further keys if it is too large for one. A turn with thousands of edits is
 * saved after each, so its details move to pages, which are written once.
 */
export class SavedTurn {
  readonly #storage: DurableObjectStorage;
  /** The details that are in pages. Merging leaves a detail the same object unless it changes. */
  #paged = new Set<Detail>();
  #pages = 0;

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  load(): Saved | undefined {
    const valuesOf = (prefix: string): string[] =>
      [...this.#storage.kv.list<string>({ prefix })].map(([, value]) => value);
    const chunks = valuesOf(TURN_PREFIX);
    const pages = chunks.length === 0 ? [] : valuesOf(PAGE_PREFIX);
    const details = pages.flatMap((page): Detail[] => JSON.parse(page));
    [this.#paged, this.#pages] = [new Set(details), pages.length];
    if (chunks.length === 0) return undefined;
    const saved: Saved = JSON.parse(chunks.join(""));
    if (pages.length === 0) return saved;
    return { ...saved, turn: { ...saved.turn, ...mergeDetails({ details, details_cutoff: null }, saved.turn) } };
  }

  /** Writes made without an await between them are one transaction, and no reply leaves before it is durable. */
  save(saved: Saved): void {
    const { kv } = this.#storage;
    const { turn } = saved;
    let details = turn.details.filter((detail) => !this.#paged.has(detail));
    const hasLostSome = turn.details.length - details.length < this.#paged.size;
    if (hasLostSome) {
      this.#deleteFrom(PAGE_PREFIX, 0);
      [details, this.#paged, this.#pages] = [turn.details, new Set(), 0];
    } else if (details.length >= PAGE_DETAILS) {
      kv.put(keyOf(PAGE_PREFIX, this.#pages), JSON.stringify(details));
      this.#pages++;
      for (const detail of details) this.#paged.add(detail);
      details = [];
    }
    const json = JSON.stringify({ ...saved, turn: { ...turn, details } });
    const count = Math.ceil(json.length / CHUNK_CHARACTERS);
    for (let index = 0; index < count; index++) {
      kv.put(keyOf(TURN_PREFIX, index), json.slice(index * CHUNK_CHARACTERS, (index + 1) * CHUNK_CHARACTERS));
    }
    this.#deleteFrom(TURN_PREFIX, count);
  }

  /** Only `deleteAll` frees an object. It takes the alarm too. */
  clear(): Promise<void> {
    [this.#paged, this.#pages] = [new Set(), 0];
    return this.#storage.deleteAll();
  }

  #deleteFrom(prefix: string, index: number): void {
    const { kv } = this.#storage;
    for (const [key] of [...kv.list({ prefix, start: keyOf(prefix, index) })]) kv.delete(key);
  }
}

function keyOf(prefix: string, index: number): string {
  return `${prefix}${String(index).padStart(2, "0")}`;
}
