// Sends many items in requests that a server can take. `import` and `export` size their requests by this too.

import { counted } from "../../hook/system/wording.ts";
import { LIMITS } from "../../schema/limits.ts";
import { TooHeavy } from "./server-api.ts";

/** Items that follow each other in one `group` go in one batch where they fit. */
export type BatchItem = { text: string; group?: string };

/**
 * The size grows back so that a few heavy items do not slow all the rest, and slowly so that a fixed limit is rarely
 * hit.
 */
const SUCCESSES_BEFORE_GROWING = 10;

/** How many items to send or ask for in one request. It halves when a request is too heavy, and slowly grows back. */
export class BatchSize {
  items: number = LIMITS.importLines;
  readonly #noun: string;
  #successes = 0;

  constructor(noun: string) {
    this.#noun = noun;
  }

  /** Returns what to tell the user. */
  shrinkBelow(failedItems: number): string {
    this.items = Math.ceil(failedItems / 2);
    this.#successes = 0;
    return `Trying ${counted(this.items, this.#noun)} at a time.`;
  }

  noteSuccess(): void {
    if (++this.#successes % SUCCESSES_BEFORE_GROWING === 0) this.items = Math.min(2 * this.items, LIMITS.importLines);
  }
}

/** Groups items, with a byte between each two, into the largest requests allowed. One above the limit goes alone. */
export async function* inBatches<Item extends BatchItem>(
  items: AsyncIterable<Item>,
  maxBytes: number = LIMITS.bodyBytes,
): AsyncGenerator<Item[]> {
  const bytesOf = ({ text }: Item): number => Buffer.byteLength(text) + 1;
  const waiting: Item[] = [];
  let bytes = 0;
  for await (const item of items) {
    bytes += bytesOf(item);
    while (waiting.length === LIMITS.importLines || (waiting.length > 0 && bytes > maxBytes)) {
      const groupStart = waiting.findLastIndex(({ group }) => group === undefined || group !== item.group) + 1;
      const batch = waiting.splice(0, groupStart || waiting.length);
      for (const sent of batch) bytes -= bytesOf(sent);
      yield batch;
    }
    waiting.push(item);
  }
  if (waiting.length > 0) yield waiting;
}

export type BatchSender<Item, Result> = {
  noun: string;
  /** Throws `TooHeavy` when fewer items might get through. */
  send: (batch: Item[]) => Promise<Result>;
  log: (text: string) => void;
};

/** Yields each batch once it is stored, in order. One that is too heavy is sent again in smaller parts. */
export async function* sendBatches<Item, Result>(
  batches: AsyncIterable<Item[]>,
  { noun, send, log }: BatchSender<Item, Result>,
): AsyncGenerator<{ batch: Item[]; result: Result }> {
  const size = new BatchSize(noun);
  for await (const waiting of batches) {
    while (waiting.length > 0) {
      const batch = waiting.slice(0, size.items);
      try {
        yield { batch, result: await send(batch) };
        waiting.splice(0, batch.length);
        size.noteSuccess();
      } catch (error) {
        if (!(error instanceof TooHeavy)) throw error;
        log(`${error.message} ${size.shrinkBelow(batch.length)}`);
      }
    }
  }
}
