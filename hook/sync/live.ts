// Live capture: syncs each conversation that has events in the spool's `pending/` or `held/`, at once and again while
// its history lags. An event leaves those folders only when that is done, so a killed sender loses nothing.

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Entry, entriesIn, moveEntry, nameOf } from "../spool/entry.ts";
import { staysOnLaptop } from "../spool/event-kinds.ts";
import { type Spool, spoolFor } from "../spool/layout.ts";
import { readMasks } from "../spool/masks.ts";
import { holdAsOtherAgent, queueDetails } from "../spool/pending.ts";
import { recordDrop } from "../spool/record.ts";
import type { Config } from "../system/config.ts";
import { readIfPossible, removeFile } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";
import { Checkouts } from "./checkouts.ts";
import { type HookEvent, readHookEvent } from "./hook-event.ts";
import { LAST_TRY_MS, SETTLED_MS } from "./link.ts";
import { LiveConversation, type RoundContext } from "./live-conversation.ts";
import { forgetOldLogs } from "./log.ts";
import { Originals } from "./originals.ts";
import { privacyOf } from "./sync.ts";

/**
 * `queuedBytes` has the size of each event that the round queued. `unfinished` counts the conversations that need
 * another round, and `unsettled` those of them that `flush` waits for.
 */
export type Round = { queuedBytes: number[]; unfinished: number; unsettled: number };

type Job = { live: LiveConversation; files: Map<HookEvent, { entry: Entry; folder: string }> };

const ROUND_GAP_MS = 100;

export class LiveSync {
  readonly #home: Home;
  readonly #config: Config;
  readonly #spool: Spool;
  readonly #originals: Originals;
  readonly #jobs = new Map<string, Job>();

  constructor(home: Home, config: Config) {
    this.#home = home;
    this.#config = config;
    this.#spool = spoolFor(home, config.url);
    this.#originals = new Originals(this.#spool);
    forgetOldLogs(this.#spool);
  }

  async round(now: number): Promise<Round> {
    this.#takeNewEvents();
    const round: Round = { queuedBytes: [], unfinished: 0, unsettled: 0 };
    const [home, config, spool] = [this.#home, this.#config, this.#spool];
    const context: RoundContext = {
      home,
      config,
      spool,
      now,
      originals: this.#originals,
      privacy: privacyOf(home, spool, config.exclude),
      checkouts: new Checkouts(home.user),
      masks: readMasks(spool),
      queue: (details, capturedAt) => round.queuedBytes.push(queueDetails(spool, details, capturedAt)),
    };
    for (const [key, job] of this.#jobs) {
      const { live, files } = job;
      // A full disk costs only the details. What was decided before it failed still holds.
      await live.sync([...files.keys()], context).catch(() => {});
      const isHolding = this.#settleHeld(job, round);
      const isDone = live.quietMs >= (live.isLagging ? LAST_TRY_MS : SETTLED_MS);
      for (const [event, { entry, folder }] of files) {
        if (!isDone || folder !== spool.pending) continue;
        removeFile(join(folder, nameOf(entry)));
        files.delete(event);
      }
      if (files.size === 0) this.#jobs.delete(key);
      else if (!isDone) round.unfinished++;
      if (!isDone && live.isLagging && (isHolding || live.quietMs < SETTLED_MS)) round.unsettled++;
    }
    return round;
  }

  /** Works until every turn that has ended has what its history holds by now. */
  async settle(onRound: (round: Round) => void): Promise<void> {
    // A busy agent can keep adding turns.
    for (const giveUpAt = performance.now() + LAST_TRY_MS + SETTLED_MS; ; await sleep(ROUND_GAP_MS)) {
      const round = await this.round(Date.now());
      onRound(round);
      if (round.unsettled === 0 || performance.now() > giveUpAt) return;
    }
  }

  #takeNewEvents(): void {
    const pathOf = ({ entry, folder }: { entry: Entry; folder: string }): string => join(folder, nameOf(entry));
    const known = new Set([...this.#jobs.values()].flatMap(({ files }) => [...files.values()].map(pathOf)));
    const fresh = [this.#spool.pending, this.#spool.held]
      .flatMap((folder) => Array.from(entriesIn(folder), (entry) => ({ entry, folder })))
      .filter((file) => !known.has(pathOf(file)));
    for (const file of fresh.sort((a, b) => a.entry.capturedAt - b.entry.capturedAt)) {
      const event = readHookEvent(readIfPossible(pathOf(file)) ?? Buffer.alloc(0), file.entry);
      const conversation = { agent: event.agent, id: event.conversationId ?? event.turnId ?? nameOf(file.entry) };
      const key = JSON.stringify(conversation);
      const job = this.#jobs.get(key) ?? { live: new LiveConversation(conversation), files: new Map() };
      const own = { ...file.entry, agent: event.agent };
      const isReassigned =
        staysOnLaptop(file.entry) && !staysOnLaptop(own) && holdAsOtherAgent(this.#spool, file.entry, own);
      job.files.set(event, isReassigned ? { ...file, entry: own } : file);
      if (isReassigned) job.files.set({ ...event }, { entry: own, folder: this.#spool.held });
      this.#jobs.set(key, job);
    }
  }

  /** Queues or deletes each held event that has its verdict. Returns whether any still waits. */
  #settleHeld({ live, files }: Job, round: Round): boolean {
    const { held, queue } = this.#spool;
    let isHolding = false;
    for (const [event, { entry, folder }] of files) {
      const verdict = live.verdicts.get(event) ?? "undecided";
      isHolding ||= folder === held && verdict === "undecided";
      if (folder !== held || verdict === "undecided") continue;
      files.delete(event);
      if (verdict === "allowed" || verdict === "partly_paused") {
        moveEntry(entry, held, queue);
        // Its size was already added to the spool's when the sender admitted it.
        round.queuedBytes.push(0);
      } else {
        removeFile(join(held, nameOf(entry)));
        recordDrop(this.#spool, verdict);
      }
    }
    return isHolding;
  }
}
