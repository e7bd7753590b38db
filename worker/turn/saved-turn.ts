import type { Held } from "../core/life/held.ts";

/** A stored string can take two bytes a character, and a value may have 2,000,000. */
const CHUNK_CHARACTERS = 900_000;
const PREFIX = "held:";

/** A turn is kept as JSON under `held:00`, and under further keys if it is too large for one. */
export function loadTurn(kv: SyncKvStorage): Held | undefined {
  const chunks = [...kv.list<string>({ prefix: PREFIX })].map(([, chunk]) => chunk);
  return chunks.length === 0 ? undefined : JSON.parse(chunks.join(""));
}

/** Writes made without an await between them are one transaction, and no reply leaves before it is durable. */
export function saveTurn(kv: SyncKvStorage, held: Held): void {
  const json = JSON.stringify(held);
  const count = Math.ceil(json.length / CHUNK_CHARACTERS);
  for (let index = 0; index < count; index++) {
    kv.put(keyOf(index), json.slice(index * CHUNK_CHARACTERS, (index + 1) * CHUNK_CHARACTERS));
  }
  for (const [key] of [...kv.list({ prefix: PREFIX, start: keyOf(count) })]) kv.delete(key);
}

function keyOf(index: number): string {
  return `${PREFIX}${String(index).padStart(2, "0")}`;
}
