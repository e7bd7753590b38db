// The sender syncs in a thread of its own. Reading is synchronous, and one turn can weigh hundreds of
// megabytes, for which no event may wait.
import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import type { Queue } from "../spool/queue.ts";
import type { Round } from "../sync/live.ts";
import type { Config } from "../system/config.ts";
import type { Home } from "../system/home.ts";

/** The first round waits this long, so that it does not compete for the CPU with the sending of the event. */
const FIRST_ROUND_MS = 100;
const ROUND_GAP_MS = 150;
/** A round that is cut off may have queued details without logging that, so that they are sent twice. */
const LAST_ROUND_MS = 1500;

/** The sender's side. */
export class SyncThread {
  readonly #setup: { home: Home; config: Config };
  readonly #queue: Queue;
  readonly #onQueued: () => void;
  #worker: Worker | undefined;
  #timer: NodeJS.Timeout | undefined;
  #state: "idle" | "due" | "reading" | "closed" = "idle";

  constructor(home: Home, config: Config, queue: Queue, onQueued: () => void) {
    this.#setup = { home, config };
    this.#queue = queue;
    this.#onQueued = onQueued;
  }

  get isBusy(): boolean {
    return this.#state === "due" || this.#state === "reading";
  }

  /** Starts a round soon, if events have been added since the last. */
  wake(): void {
    if (this.#state === "idle" && this.#queue.hasUnsynced) this.#schedule(FIRST_ROUND_MS);
  }

  async close(): Promise<void> {
    const reading = this.#state === "reading" && this.#worker;
    this.#state = "closed";
    clearTimeout(this.#timer);
    if (reading) await once(reading, "message", { signal: AbortSignal.timeout(LAST_ROUND_MS) }).catch(() => {});
    await this.#worker?.terminate();
  }

  #schedule(delayMs: number): void {
    this.#state = "due";
    // If the thread fails, the queue is still sent, and the next sender finds what is pending or held.
    this.#timer = setTimeout(() => this.#startRound().catch(() => this.close()), delayMs);
  }

  async #startRound(): Promise<void> {
    const { Worker } = await import("node:worker_threads");
    if (this.#state === "closed") return;
    this.#state = "reading";
    this.#queue.hasUnsynced = false;
    this.#worker ??= new Worker(new URL(import.meta.url), { argv: ["sync"], workerData: this.#setup })
      .on("message", (round: Round) => this.#endRound(round))
      .on("error", () => this.close());
    this.#worker.postMessage(null);
  }

  #endRound({ queuedBytes, unfinished }: Round): void {
    if (this.#state === "closed") return;
    this.#queue.noteQueued(queuedBytes);
    this.#state = "idle";
    if (unfinished > 0) this.#schedule(ROUND_GAP_MS);
    else this.wake();
    if (queuedBytes.length > 0) this.#onQueued();
  }
}

/** The thread's side: a round for each message. */
export async function serveRounds(): Promise<void> {
  const { parentPort, workerData } = await import("node:worker_threads");
  const { LiveSync } = await import("../sync/live.ts");
  const sync = new LiveSync(workerData.home, workerData.config);
  parentPort?.on("message", async () => parentPort.postMessage(await sync.round(Date.now())));
}
