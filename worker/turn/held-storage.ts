import type { Held } from "./held.ts";

/** A stored string can take two bytes a character, and a value may have 2,000,000. */
const CHUNK_CHARACTERS = 900_000;

/** Keeps a turn's state as JSON under `held:00`, and further keys for the rare turn that needs them. */
export class HeldStorage {
  readonly #storage: DurableObjectStorage;
  #chunks: string[] = [];

  constructor(storage: DurableObjectStorage) {
    this.#storage = storage;
  }

  get isEmpty(): boolean {
    return this.#chunks.length === 0;
  }

  load(): Held | undefined {
    this.#chunks = [...this.#storage.kv.list<string>({ prefix: "held:" })].map(([, chunk]) => chunk);
    return this.isEmpty ? undefined : JSON.parse(this.#chunks.join(""));
  }

  /** Writes made without an await between them are one transaction, and no reply leaves before it is durable. */
  save(held: Held): void {
    const json = JSON.stringify(held);
    const chunks = Array.from({ length: Math.ceil(json.length / CHUNK_CHARACTERS) }, (_, index) =>
      json.slice(index * CHUNK_CHARACTERS, (index + 1) * CHUNK_CHARACTERS),
    );
    for (let index = 0; index < Math.max(chunks.length, this.#chunks.length); index++) {
      const key = `held:${String(index).padStart(2, "0")}`;
      if (index >= chunks.length) this.#storage.kv.delete(key);
      else if (chunks[index] !== this.#chunks[index]) this.#storage.kv.put(key, chunks[index]);
    }
    this.#chunks = chunks;
  }

  /** Only `deleteAll` frees an object. It takes the alarm too. */
  async clear(): Promise<void> {
    this.#chunks = [];
    await this.#storage.deleteAll();
  }
}
