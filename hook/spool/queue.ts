import fs from "node:fs";
import { join } from "node:path";
import { readIfPossible, removeFile, unlessMissing } from "../system/disk/files.ts";
import { bytesOnDisk, SPOOL_LIMIT_BYTES, trim } from "./bound.ts";
import { CaptureClock } from "./capture-clock.ts";
import { type Entry, entriesIn, firstOf, nameOf } from "./entry.ts";
import type { Exclusion } from "./exclude.ts";
import { type Arrival, arrivalsIn } from "./incoming.ts";
import { noteHookCall } from "./last-call.ts";
import { createSpool, type Spool } from "./layout.ts";
import { addPending, bearsOnDetails, hasPending, isDetails, staysOnLaptop } from "./pending.ts";
import { isProbe } from "./probe.ts";
import { recordDrop } from "./record.ts";
import { type Refusal, setAside } from "./refusals.ts";

const BATCH_EVENTS = 1000;
const ADMITTED_AT_ONCE = 5000;

/** The spool as the one process that holds the sender's lock works on it. */
export class Queue {
  readonly spool: Spool;
  /** Events in the queue. It is exact after `nextBatch`, and kept up from there. */
  waiting = 0;
  /** Whether any event has joined since `nextBatch`. */
  hasNewcomers = false;
  /** Whether `pending/` has events that the reader of details has not been told of. */
  hasNewPending: boolean;
  #unadmitted = 0;
  readonly #exclusion: Exclusion | null;
  readonly #clock = new CaptureClock();
  /** Never below the spool's true size. */
  #bytes = Number.POSITIVE_INFINITY;

  static async open(spool: Spool, excludedGlobs: readonly string[]): Promise<Queue> {
    createSpool(spool);
    if (excludedGlobs.length === 0 && !fs.existsSync(spool.excludedTurns)) return new Queue(spool, null);
    const { exclusionFor } = await import("./exclude.ts");
    return new Queue(spool, exclusionFor(spool, excludedGlobs));
  }

  private constructor(spool: Spool, exclusion: Exclusion | null) {
    this.spool = spool;
    this.#exclusion = exclusion;
    this.hasNewPending = hasPending(spool);
  }

  /** Moves what hooks have written into the queue, a batch at a time. Returns how many events it found. */
  admit(): number {
    const { first, total } = firstOf(arrivalsIn(this.spool), ADMITTED_AT_ONCE, inOrderOfCapture);
    for (const arrival of first) {
      unlessMissing(() => this.#admitOne(arrival));
      removeFile(`${arrival.path}.ready`);
    }
    this.#unadmitted = total - first.length;
    return total;
  }

  /** Counts details that were put straight into the queue. */
  noteQueued(sizes: readonly number[]): void {
    for (const size of sizes) this.#bytes += bytesOnDisk(size);
    this.waiting += sizes.length;
  }

  /** Every event that waits, in the queue or before it. */
  get backlog(): number {
    return this.waiting + this.#unadmitted;
  }

  /** The oldest of the events that have failed least. Details come after the hooks' own events. */
  nextBatch(): Entry[] {
    const byTurn = (a: Entry, b: Entry): number =>
      a.failures - b.failures || Number(isDetails(a)) - Number(isDetails(b)) || a.capturedAt - b.capturedAt;
    const { first, total } = firstOf(entriesIn(this.spool.queue), BATCH_EVENTS, byTurn);
    this.waiting = total;
    this.hasNewcomers = false;
    return first;
  }

  /** An event's bytes, or null when it has gone or is excluded by a glob that is newer than it. */
  read(entry: Entry): Buffer | null {
    const bytes = unlessMissing(() => fs.readFileSync(this.#pathOf(entry)));
    if (bytes && !this.#isExcluded(bytes, entry.agent)) return bytes;
    this.remove(entry);
    return null;
  }

  remove(entry: Entry): void {
    removeFile(this.#pathOf(entry));
    this.waiting--;
  }

  setAside(entry: Entry, refusal: Refusal): void {
    setAside(this.spool, entry, refusal);
    this.waiting--;
  }

  sendToBack(entry: Entry): void {
    unlessMissing(() => fs.renameSync(this.#pathOf(entry), this.#pathOf({ ...entry, failures: entry.failures + 1 })));
  }

  keepWithinBound(): void {
    if (this.#bytes > SPOOL_LIMIT_BYTES) this.#bytes = trim(this.spool);
  }

  #admitOne(arrival: Arrival): void {
    // A file that cannot be read is queued like any other, and set aside when its turn comes.
    const bytes = this.#exclusion && readIfPossible(arrival.path);
    if (isProbe(arrival)) {
      fs.renameSync(arrival.path, this.spool.probe);
      return;
    }
    noteHookCall(this.spool, arrival.agent, arrival.writtenAt);
    if (bytes && this.#isExcluded(bytes, arrival.agent)) {
      removeFile(arrival.path);
      return;
    }
    const entry = { ...arrival, capturedAt: this.#clock.timeOf(arrival.writtenAt), failures: 0 };
    if (bearsOnDetails(entry) && addPending(this.spool, entry, arrival.path)) {
      this.#bytes += bytesOnDisk(arrival.size);
      this.hasNewPending = true;
    }
    if (staysOnLaptop(entry)) removeFile(arrival.path);
    else {
      fs.renameSync(arrival.path, this.#pathOf(entry));
      this.#bytes += bytesOnDisk(arrival.size);
      this.waiting++;
      this.hasNewcomers = true;
    }
  }

  #isExcluded(bytes: Uint8Array, agent: string): boolean {
    const cause = this.#exclusion?.(bytes, agent);
    if (cause) recordDrop(this.spool, cause);
    return Boolean(cause);
  }

  #pathOf(entry: Entry): string {
    return join(this.spool.queue, nameOf(entry));
  }
}

/** Among files of the same time, the hook that started later has the higher process id. */
function inOrderOfCapture(a: Arrival, b: Arrival): number {
  return a.writtenAt - b.writtenAt || a.pid - b.pid;
}
