import { randomUUID } from "node:crypto";

/** The records under one key prefix of an object's storage. They are few, so all are also held in memory. */
export class Records<Item> {
  readonly #kv: SyncKvStorage;
  readonly #prefix: string;
  readonly #versionKey: string;
  readonly #upgrade: (item: Item) => Item;
  #held: Map<string, Item> | undefined;

  /** `upgrade` fills in what an older version did not store. */
  constructor(kv: SyncKvStorage, name: string, upgrade = (item: Item): Item => item) {
    this.#upgrade = upgrade;
    this.#kv = kv;
    this.#prefix = `${name}:`;
    this.#versionKey = `version:${name}`;
  }

  get all(): ReadonlyMap<string, Item> {
    return this.#load();
  }

  /**
   * Changes with each write, so a Worker can tell whether its copy is current. It is stored apart, so reading it loads
   * no record.
   */
  get version(): string {
    return this.#kv.get<string>(this.#versionKey) ?? "first";
  }

  where(isWanted: (item: Item) => boolean): [key: string, item: Item][] {
    return [...this.all].filter(([, item]) => isWanted(item));
  }

  put(key: string, item: Item): void {
    this.#kv.put(this.#versionKey, randomUUID());
    this.putKeepingVersion(key, item);
  }

  /** For a change that is not worth sending every Worker a new copy, such as a token's last use. */
  putKeepingVersion(key: string, item: Item): void {
    this.#kv.put(this.#prefix + key, item);
    this.#load().set(key, item);
  }

  delete(key: string): void {
    this.#kv.put(this.#versionKey, randomUUID());
    this.#kv.delete(this.#prefix + key);
    this.#load().delete(key);
  }

  deleteWhere(isUnwanted: (item: Item) => boolean): void {
    for (const [key] of this.where(isUnwanted)) this.delete(key);
  }

  #load(): Map<string, Item> {
    this.#held ??= new Map(
      [...this.#kv.list<Item>({ prefix: this.#prefix })].map(([key, item]) => [
        key.slice(this.#prefix.length),
        this.#upgrade(item),
      ]),
    );
    return this.#held;
  }
}
