// Gathers what waits into one request. It takes only what is there, and never waits for more.
import { isUtf8 } from "node:buffer";
import type { BatchedEvent } from "../../schema/api/batch.ts";
import { LIMITS } from "../../schema/limits.ts";

/** Far below the server's limit, so that a slow line or a lost reply costs little. A larger event travels alone. */
const BATCH_BYTES = 1024 * 1024;

export type Posting = { bytes: Buffer; agent: string; capturedAt: number };

export class Batch<Event extends Posting> {
  readonly events: Event[] = [];
  readonly #encoded: string[] = [];
  #bytes = 0;

  /** Returns whether there was room. There always is for the first. */
  add(event: Event): boolean {
    const encoded = event.bytes.length > BATCH_BYTES ? "" : encode(event);
    const bytes = this.#bytes + Math.max(event.bytes.length, Buffer.byteLength(encoded));
    if (bytes > BATCH_BYTES && this.events.length > 0) return false;
    this.events.push(event);
    this.#encoded.push(encoded);
    this.#bytes = bytes;
    return true;
  }

  /** For `POST /v1/events/batch`. Each event is a string in it, so its own fields count toward no limit but its own. */
  get body(): Buffer {
    return Buffer.from(`{"events":[${this.#encoded.join()}]}`);
  }
}

/**
 * How many events a request may carry. A batch can fail as a whole where its events would not: the free plan's CPU time
 * runs out, a proxy limits the size, or a firewall dislikes one event's text. Halving finds what gets through, down to
 * single events.
 */
export class BatchLimit {
  events: number = LIMITS.batchEvents;

  noteFailure(sentEvents: number): void {
    this.events = Math.ceil(sentEvents / 2);
  }

  noteSuccess(): void {
    this.events = Math.min(Math.ceil(this.events * 1.25), LIMITS.batchEvents);
  }
}

function encode({ bytes, agent, capturedAt }: Posting): string {
  const body = isUtf8(bytes)
    ? { body: bytes.toString() }
    : { body: bytes.toString("base64"), encoding: "base64" as const };
  return JSON.stringify({ agent, captured_at: new Date(capturedAt).toISOString(), ...body } satisfies BatchedEvent);
}
