import fs from "node:fs";
import { join } from "node:path";
import { DAY } from "../../schema/time.ts";
import { removeFile, unlessMissing } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";
import { bytesOnDisk, SPOOL_LIMIT_BYTES, trim } from "./bound.ts";
import { CaptureClock } from "./capture-clock.ts";
import { type Entry, entriesIn, firstOf, hasEntries, moveEntry, nameOf } from "./entry.ts";
import { isDetails, needsSync, staysOnLaptop } from "./event-kinds.ts";
import { readGlobs, writeGlobs } from "./globs.ts";
import { type Arrival, arrivalsIn } from "./incoming.ts";
import { noteHookCall } from "./last-call.ts";
import { createSpool, type Spool } from "./layout.ts";
import { addPending } from "./pending.ts";
import { isProbe } from "./probe.ts";
import { moveRefused, type Refusal, setAside } from "./refusals.ts";

const PASS_EVENTS = 1000;
const ADMITTED_AT_ONCE = 5000;

/** The spool as the one process that holds the sender's lock works on it. */
export class Queue {
  readonly spool: Spool;
  /** Events in the queue. It is exact after `nextPass`, and kept up from there. */
  waiting = 0;
  /** Whether any event has joined since `nextPass`. */
  hasNewcomers = false;
  /** Whether there are events that the sync has not been told of. */
  hasUnsynced: boolean;
  #unadmitted = 0;
  readonly #home: Home;
  readonly #hasExclusions: boolean;
  readonly #clock = new CaptureClock();
  /** Never below the spool's true size. */
  #bytes = Number.POSITIVE_INFINITY;

  constructor(home: Home, spool: Spool, globs: readonly string[]) {
    createSpool(spool);
    this.spool = spool;
    this.#home = home;
    this.#hasExclusions = globs.length > 0;
    // A new exclusion also covers what already waits, so that is judged again.
    const judgedBy = readGlobs(spool);
    if (globs.some((glob) => !judgedBy.includes(glob))) {
      for (const entry of entriesIn(spool.queue)) moveEntry(entry, spool.queue, spool.held);
      moveRefused(spool, spool.held);
      writeGlobs(spool, globs);
    }
    this.hasUnsynced = hasEntries(spool.pending) || hasEntries(spool.held);
  }

  /** Takes in what hooks have written, a batch at a time. Returns how many events it found. */
  admit(): number {
    const { first, total } = firstOf(arrivalsIn(this.spool), ADMITTED_AT_ONCE, inOrderOfCapture);
    const mustHold = first.length > 0 && this.#mayBePrivate();
    for (const arrival of first) {
      unlessMissing(() => this.#admitOne(arrival, mustHold));
      removeFile(`${arrival.path}.ready`);
    }
    this.#unadmitted = total - first.length;
    return total;
  }

  /** Counts what the sync has put into the queue. */
  noteQueued(sizes: readonly number[]): void {
    for (const size of sizes) this.#bytes += bytesOnDisk(size);
    this.waiting += sizes.length;
  }

  /** Every event that waits, in the queue or before it. */
  get backlog(): number {
    return this.waiting + this.#unadmitted;
  }

  /** The oldest of the events that have failed least. Details come after the hooks' own events. */
  nextPass(): Entry[] {
    const inSendingOrder = (a: Entry, b: Entry): number =>
      a.failures - b.failures || Number(isDetails(a)) - Number(isDetails(b)) || a.capturedAt - b.capturedAt;
    const { first, total } = firstOf(entriesIn(this.spool.queue), PASS_EVENTS, inSendingOrder);
    this.waiting = total;
    this.hasNewcomers = false;
    return first;
  }

  /** An event's bytes, or null when it has gone. */
  read(entry: Entry): Buffer | null {
    const bytes = unlessMissing(() => fs.readFileSync(this.#pathOf(entry)));
    if (!bytes) this.waiting--;
    return bytes;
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

  /**
   * Whether events must be held until the sync has judged them: with any exclusion, or within a day of a pause or an
   * excluded turn.
   */
  #mayBePrivate(): boolean {
    const isRecent = (path: string): boolean =>
      Date.now() - (fs.statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) < DAY;
    return this.#hasExclusions || [this.#home.pauses, this.spool.excludedTurns].some(isRecent);
  }

  #admitOne(arrival: Arrival, mustHold: boolean): void {
    if (isProbe(arrival)) {
      fs.renameSync(arrival.path, this.spool.probe);
      return;
    }
    noteHookCall(this.spool, arrival.agent, arrival.writtenAt);
    const entry = { ...arrival, capturedAt: this.#clock.timeOf(arrival.writtenAt), failures: 0 };
    if (needsSync(entry) && addPending(this.spool, entry, arrival.path)) {
      this.#bytes += bytesOnDisk(arrival.size);
      this.hasUnsynced = true;
    }
    if (staysOnLaptop(entry)) {
      removeFile(arrival.path);
      return;
    }
    fs.renameSync(arrival.path, join(mustHold ? this.spool.held : this.spool.queue, nameOf(entry)));
    this.#bytes += bytesOnDisk(arrival.size);
    if (mustHold) this.hasUnsynced = true;
    else {
      this.waiting++;
      this.hasNewcomers = true;
    }
  }

  #pathOf(entry: Entry): string {
    return join(this.spool.queue, nameOf(entry));
  }
}

/** Among files of the same time, the hook that started later has the higher process id. */
function inOrderOfCapture(a: Arrival, b: Arrival): number {
  return a.writtenAt - b.writtenAt || a.pid - b.pid;
}
