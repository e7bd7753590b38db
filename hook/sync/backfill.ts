// A back-fill syncs every conversation from its start. It gives the details of each turn that may leave the laptop, and
// counts the rest. A conversation that it has sent whole is passed over the next time, while nothing about it changes.

import { setImmediate as nextTick } from "node:timers/promises";
import { shortDigest } from "../../schema/short-digest.ts";
import type { TurnDetails } from "../../schema/turn-details.ts";
import type { Agent } from "../agents/agent.ts";
import type { History, LeftOut, Source } from "../agents/history.ts";
import { asObject } from "../agents/kit/values.ts";
import { placesOf } from "../agents/places.ts";
import { type Spool, spoolFor } from "../spool/layout.ts";
import { readMasks } from "../spool/masks.ts";
import type { Config } from "../system/config.ts";
import { readJson, replaceFile } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";
import { Checkouts } from "./checkouts.ts";
import { buildDetails, rootsOfTurn } from "./details.ts";
import { fingerprintsOf, writtenBy } from "./fingerprints.ts";
import { type Conversation, type Log, readLog } from "./log.ts";
import { Originals } from "./originals.ts";
import type { Verdict } from "./privacy.ts";
import { privacyOf, type SyncedTurn, syncConversation } from "./sync.ts";

export type FoundConversation = Conversation & { history: History; sources: Source[] };
export type Found = { conversations: FoundConversation[]; leftOut: LeftOut[] };

export type BackfillOptions = {
  since: number;
  /** A turn from before this time may complete a stored exchange, but creates none. */
  fillsOnlyUntil: number;
  /** Reads what was sent before, too. */
  again: boolean;
};

/** How far the reading has come, and what it has left out. */
export type Tally = Record<Exclude<Verdict, "allowed"> | "bytes" | "copies" | "unchanged" | "unreadable", number> & {
  leftOut: LeftOut[];
};

const PROBLEMS = { unreadable: "could not be read", not_understood: "was not understood" };

/** Lists the agents' conversations, the oldest first. It reads no turn. */
export function findHistory(home: Home, config: Config, agents: readonly Agent[]): Found {
  const found: Found = { conversations: [], leftOut: [] };
  for (const { name: agent, history } of agents) {
    if (!history) continue;
    const { sources, leftOut } = history.list(placesOf(home, config, agent));
    const byId = new Map<string, FoundConversation>();
    for (const source of sources) {
      const id = source.conversationId;
      if (!byId.get(id)?.sources.push(source)) byId.set(id, { agent, id, history, sources: [source] });
    }
    found.conversations = found.conversations.concat([...byId.values()]);
    found.leftOut = found.leftOut.concat(leftOut);
  }
  return found;
}

export class Backfill {
  readonly tally: Tally = {
    bytes: 0,
    excluded: 0,
    unknown_workspace: 0,
    paused: 0,
    partly_paused: 0,
    undecided: 0,
    copies: 0,
    unchanged: 0,
    unreadable: 0,
    leftOut: [],
  };
  readonly #home: Home;
  readonly #config: Config;
  readonly #options: BackfillOptions;
  readonly #spool: Spool;
  readonly #originals: Originals;
  readonly #checkouts: Checkouts;
  readonly #masks: string[];
  /** For each conversation that was sent whole: a digest of its sources' stamps and of the settings at that time. */
  readonly #sent: Record<string, unknown>;

  constructor(home: Home, config: Config, options: BackfillOptions) {
    this.#home = home;
    this.#config = config;
    this.#options = options;
    this.#spool = spoolFor(home, config.url);
    this.#originals = new Originals(this.#spool);
    this.#checkouts = new Checkouts(home.user);
    this.#masks = readMasks(this.#spool);
    this.#sent = { ...asObject(readJson(this.#spool.backfilled)) };
  }

  /** A fork's copy of a turn comes last, and only if no source has its original. */
  async *details(conversations: readonly FoundConversation[]): AsyncGenerator<TurnDetails> {
    const privacy = privacyOf(this.#home, this.#spool, this.#config.exclude);
    const { token, user, exclude, tools } = this.#config;
    const settings = shortDigest(
      JSON.stringify([token, user, exclude, tools, this.#masks, this.#options.fillsOnlyUntil > 0]),
    );
    const copies: { conversation: FoundConversation; log: Log; turn: SyncedTurn }[] = [];
    for (const conversation of conversations) {
      const { agent, id, history, sources } = conversation;
      const key = shortDigest(`${agent} ${id}`);
      const stamp = shortDigest([settings, history.version, ...sources.map((source) => source.stamp)].join());
      for (const { bytes } of sources) this.tally.bytes += bytes;
      if (this.#sent[key] === stamp && !this.#options.again) this.tally.unchanged += sources.length;
      else if (sources.some(({ modifiedAt }) => modifiedAt >= this.#options.since)) {
        // Reading blocks the event loop, so let the upload that is under way make progress first.
        await nextTick();
        const log = readLog(this.#spool, conversation);
        const readings = sources.map((source) => ({
          source,
          version: history.version,
          ...history.read(source, null, Date.now()),
        }));
        const input = {
          conversation,
          log,
          readings,
          privacy,
          events: [],
          quietMs: Infinity,
          originals: this.#originals,
        };
        const turns = syncConversation(input).turns.filter(({ read }) => read !== null);
        for (const turn of turns) {
          if (turn.read?.turn.copied) copies.push({ conversation, log, turn });
          else yield* await this.#detailsOf(turn, conversation, log);
        }
        const leftOut = readings.flatMap(({ source, problem, omissions, agentVersion }) => {
          const cause =
            problem && problem !== "missing"
              ? `${PROBLEMS[problem]} (${agent} ${agentVersion ?? "of unknown version"})`
              : null;
          this.tally.unreadable += Number(cause !== null);
          return [cause ?? omissions].flat().map((each) => ({ path: source.name, cause: each }));
        });
        this.tally.leftOut.push(...leftOut);
        const isWhole = readings.every(({ problem }) => problem === null) && turns.every((turn) => this.#isFinal(turn));
        if (isWhole) this.#sent[key] = stamp;
      }
    }
    for (const { conversation, log, turn } of copies) yield* await this.#detailsOf(turn, conversation, log);
  }

  /** Call it once every turn has been sent. Unless the server took them all, the next run sends them again. */
  remember(wereAllTaken: boolean): void {
    this.#originals.save();
    if (wereAllTaken) replaceFile(this.#spool.backfilled, JSON.stringify(this.#sent), { isDurable: false });
  }

  async #detailsOf(turn: SyncedTurn, conversation: Conversation, log: Log): Promise<TurnDetails[]> {
    const { read, logged, verdict } = turn;
    if (!read) return [];
    // Claim it even if it stays on the laptop, or a fork's copy of it would be sent instead.
    const isHeldElsewhere = !this.#originals.claim(read);
    if (logged.to < this.#options.since) return [];
    if (turn.isCopy && isHeldElsewhere) this.tally.copies++;
    else if (verdict !== "allowed") this.tally[verdict]++;
    else {
      const checkout = await this.#checkouts.of(rootsOfTurn(turn, log), read.turn.files_edited, Infinity);
      const fingerprints = await fingerprintsOf(writtenBy(turn), checkout, this.#checkouts, this.#masks);
      const details = buildDetails(turn, checkout, { conversation, log, tools: this.#config.tools, fingerprints });
      return [logged.from < this.#options.fillsOnlyUntil ? { ...details, fills_only: true } : details];
    }
    return [];
  }

  /** Whether a later run can skip it. A withheld turn is not final, since its exclusion may be removed. */
  #isFinal({ read, logged, verdict }: SyncedTurn): boolean {
    return verdict === "allowed" && read?.turn.finished === true && logged.to >= this.#options.since;
  }
}
