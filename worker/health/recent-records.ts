import { compareText } from "../../schema/measure.ts";

/** A bounded set of records under one key prefix. When it is full, the one that changed longest ago makes room. */
export class RecentRecords<Item> {
  readonly #kv: SyncKvStorage;
  readonly #prefix: string;
  readonly #capacity: number;
  readonly #timeOf: (item: Item) => string;

  constructor(kv: SyncKvStorage, options: { name: string; capacity: number; timeOf: (item: Item) => string }) {
    this.#kv = kv;
    this.#prefix = `${options.name}:`;
    this.#capacity = options.capacity;
    this.#timeOf = options.timeOf;
  }

  newestFirst(): Item[] {
    return this.#entries().map(([, item]) => item);
  }

  /** Adds items, combining each with the one already kept under its key. */
  merge(items: Record<string, Item>, combine: (kept: Item, added: Item) => Item): void {
    let hasGrown = false;
    for (const [key, added] of Object.entries(items)) {
      const kept = this.#kv.get<Item>(this.#prefix + key);
      this.#kv.put(this.#prefix + key, kept ? combine(kept, added) : added);
      hasGrown ||= !kept;
    }
    if (hasGrown) for (const [key] of this.#entries().slice(this.#capacity)) this.#kv.delete(key);
  }

  get(key: string): Item | undefined {
    return this.#kv.get<Item>(this.#prefix + key);
  }

  /** Changes the item under a key, if there is one. */
  update(key: string, change: (kept: Item) => Item): void {
    const kept = this.#kv.get<Item>(this.#prefix + key);
    if (!kept) return;
    const changed = change(kept);
    if (changed !== kept) this.#kv.put(this.#prefix + key, changed);
  }

  updateAll(change: (kept: Item) => Item): void {
    for (const [key] of this.#entries()) this.update(key.slice(this.#prefix.length), change);
  }

  removeWhere(isUnwanted: (item: Item) => boolean): void {
    for (const [key, item] of this.#entries()) if (isUnwanted(item)) this.#kv.delete(key);
  }

  #entries(): [string, Item][] {
    const entries = [...this.#kv.list<Item>({ prefix: this.#prefix })];
    return entries.sort(([, a], [, b]) => compareText(this.#timeOf(b), this.#timeOf(a)));
  }
}
