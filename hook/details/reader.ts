// Reads the details of turns that have ended, from their transcripts and from git, and puts them into the queue.
//
// Its work is the events in the spool's `pending/`. Each is first noted in its conversation's file, and for a turn's end
// git is read at once and kept there too. An event that ends something then gets a scan of the transcript (transcript-scan.ts),
// again and again while that lags. It leaves `pending/` only when that is done, so a killed sender loses nothing.
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hostOf } from "../../schema/agents/index.ts";
import { type Entry, entriesIn, firstOf, nameOf } from "../spool/entry.ts";
import { ExcludedTurns } from "../spool/excluded-turns.ts";
import { type Spool, spoolFor } from "../spool/layout.ts";
import { queueDetails } from "../spool/pending.ts";
import type { Config } from "../system/config.ts";
import { removeFile } from "../system/disk/files.ts";
import { type Repository, readRepository } from "../system/git/repository.ts";
import type { Home } from "../system/home.ts";
import { turnExclusionFor } from "./build.ts";
import { forgetOldConversations, noteEvent, readConversation, writeConversation } from "./conversation.ts";
import { type HookEvent, readHookEvent } from "./hook-event.ts";
import { recordProblem } from "./problems.ts";
import { MOST_ROOTS, type ScanContext, type Stage, TranscriptScan, transcriptPathOf } from "./transcript-scan.ts";

/** What a round did: the sizes of the details that it queued, and the events that need another. */
export type Round = { queuedBytes: number[]; remaining: number; unsettled: number };

/** `seen` stands for the state of the transcripts at the last scan. */
type Job = { event: HookEvent; since: number; seen: string | null };

const ROUND_GAP_MS = 100;
const SETTLED_MS = 2000;
const LAST_TRY_MS = 10_000;
/** Later than this after a turn's end, the head may be another turn's. */
const FRESH_HEAD_MS = 60_000;
const EVENTS_PER_ROUND = 500;

export class DetailsReader {
  readonly #home: Home;
  readonly #config: Config;
  readonly #spool: Spool;
  /** By the event's name in `pending/`. */
  readonly #jobs = new Map<string, Job>();

  constructor(home: Home, config: Config) {
    this.#home = home;
    this.#config = config;
    this.#spool = spoolFor(home, config.url);
    forgetOldConversations(this.#spool);
  }

  async round(): Promise<Round> {
    const byTime = (a: Entry, b: Entry): number => a.capturedAt - b.capturedAt;
    const { first, total } = firstOf(entriesIn(this.#spool.pending), EVENTS_PER_ROUND, byTime);
    const round: Round = { queuedBytes: [], remaining: total, unsettled: total - first.length };
    if (total === 0) return round;
    const context = this.#scanContext(round);
    const attempt = async (entry: Entry, step: () => Promise<boolean>): Promise<void> => {
      // An event that cannot be read, or a full disk, costs only these details.
      if (!(await step().catch(() => true))) return;
      removeFile(join(this.#spool.pending, nameOf(entry)));
      this.#jobs.delete(nameOf(entry));
      round.remaining--;
    };
    for (const entry of first)
      if (!this.#jobs.has(nameOf(entry))) await attempt(entry, () => this.#note(entry, context));
    for (const entry of first) {
      const job = this.#jobs.get(nameOf(entry));
      const stage = stageOf(entry);
      if (job) await attempt(entry, () => this.#scan(job, stage, context));
      if (stage === "waiting" && this.#jobs.has(nameOf(entry))) round.unsettled++;
    }
    return round;
  }

  /** Works until every turn that has ended has what its transcript holds by now. */
  async settle(onRound: (round: Round) => void): Promise<void> {
    for (const giveUpAt = Date.now() + LAST_TRY_MS; ; await sleep(ROUND_GAP_MS)) {
      const round = await this.round();
      onRound(round);
      // A busy agent can keep adding turns.
      if (round.unsettled === 0 || (round.remaining < EVENTS_PER_ROUND && Date.now() > giveUpAt)) return;
    }
  }

  /** Returns whether that is all that the event needs. */
  async #note(entry: Entry, { repositoryAsOf }: ScanContext): Promise<boolean> {
    const event = readHookEvent(fs.readFileSync(join(this.#spool.pending, nameOf(entry))), entry);
    const since = Date.parse(this.#config.reading_since?.[hostOf(entry.agent)] ?? "") || event.at;
    const conversation = readConversation(this.#spool, event);
    const known = noteEvent(conversation, event, since);
    if (known && event.ends === "turn" && !(known.git && known.git.endedAt >= event.at)) {
      const reading = event.roots.slice(0, MOST_ROOTS).map((root) => repositoryAsOf(root, event.at));
      known.git = { endedAt: event.at, repositories: await Promise.all(reading) };
    }
    if (known) writeConversation(this.#spool, event, conversation);
    // A prompt is the first sign that the turn before it was interrupted.
    if (event.ends === null && !event.roles.includes("prompt")) return true;
    this.#jobs.set(nameOf(entry), { event, since, seen: null });
    return false;
  }

  async #scan(job: Job, stage: Stage, context: ScanContext): Promise<boolean> {
    const { event, since } = job;
    const conversation = readConversation(this.#spool, event);
    const scan = new TranscriptScan(context, event, conversation, since, stage);
    const seen = scan.state();
    if (seen === job.seen) return false;
    job.seen = seen;
    const isDone = (await scan.run()) || stage === "last";
    const known = conversation.turns.find(({ id }) => id === event.generationId);
    if (isDone && known?.git?.endedAt === event.at) {
      delete known.git;
      delete known.editedFiles;
    }
    if (conversation.turns.length + conversation.sent.length > 0) writeConversation(this.#spool, event, conversation);
    return isDone;
  }

  #scanContext(round: Round): ScanContext {
    const [home, config, spool] = [this.#home, this.#config, this.#spool];
    const repositories = new Map<string, { readAt: number; reading: Promise<Repository | null> }>();
    return {
      home,
      config,
      exclusion: turnExclusionFor(home, config.exclude),
      excludedTurns: new ExcludedTurns(spool),
      async repositoryAsOf(folder: string, time: number): Promise<Repository | null> {
        const { readAt, reading } = repositories.get(folder) ?? { readAt: Date.now(), reading: readRepository(folder) };
        repositories.set(folder, { readAt, reading });
        const repository = await reading;
        return repository && readAt - time > FRESH_HEAD_MS ? { ...repository, branch: null, head: null } : repository;
      },
      queue(details, event): void {
        round.queuedBytes.push(queueDetails(spool, details, event.at));
        const { agent, problem } = details;
        if (problem) recordProblem(spool, { ...problem, agent, path: transcriptPathOf(event)?.slice(0, 4096) ?? "" });
      },
    };
  }
}

/** A time in the future comes from a clock that was set back. */
function stageOf({ capturedAt }: Entry): Stage {
  const ageMs = Math.abs(Date.now() - capturedAt);
  return ageMs < SETTLED_MS ? "waiting" : ageMs < LAST_TRY_MS ? "settled" : "last";
}
