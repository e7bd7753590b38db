// The live sync of one conversation:
//
//   note its new events in its log
//   stop if neither those nor its history have changed
//   read its history from the saved cursors, and judge each turn
//   queue the details of each turn that is over, has changed, and may leave
//   save each cursor at the first turn that is still open

import { type AgentName, CALLERS, hostOf, onlyMarks, tableOf } from "../../schema/agents/index.ts";
import { HOOK_DELAY_MS } from "../../schema/match.ts";
import { shortDigest } from "../../schema/short-digest.ts";
import type { TurnDetails } from "../../schema/turn-details.ts";
import { agentNamed } from "../agents/index.ts";
import { placesOf } from "../agents/places.ts";
import { anyIn } from "../spool/excluded-turns.ts";
import type { Spool } from "../spool/layout.ts";
import type { Config } from "../system/config.ts";
import type { Home } from "../system/home.ts";
import type { Checkouts } from "./checkouts.ts";
import { isSettled, latestCostAt, readChanged, saveCursors } from "./cursors.ts";
import { buildDetails, rootsOfTurn } from "./details.ts";
import { fingerprintsOf, noteWritten, writtenBy } from "./fingerprints.ts";
import type { HookEvent } from "./hook-event.ts";
import { LAST_TRY_MS, SETTLED_MS } from "./link.ts";
import { type Conversation, type Log, noteEvent, readLog, writeLog } from "./log.ts";
import { noteLooseEdit, queueLooseEdits } from "./loose-edits.ts";
import type { Originals } from "./originals.ts";
import type { Verdict } from "./privacy.ts";
import { recordProblem } from "./problems.ts";
import { type privacyOf, type Readings, type SyncedTurn, syncConversation } from "./sync.ts";

/** What all conversations share during one round. */
export type RoundContext = {
  home: Home;
  config: Config;
  spool: Spool;
  now: number;
  privacy: ReturnType<typeof privacyOf>;
  checkouts: Checkouts;
  originals: Originals;
  masks: readonly string[];
  queue(details: TurnDetails, capturedAt: number): void;
};

export class LiveConversation {
  /**
   * The results of the last sync: the verdict on each event, the time since the latest event, and whether the history
   * is still behind the events.
   */
  verdicts = new Map<HookEvent, Verdict>();
  quietMs = 0;
  isLagging = false;
  readonly #conversation: Conversation;
  readonly #noted = new WeakSet<HookEvent>();
  /** The sources' stamps, and which waits have run out. Without a change here or a new event, a sync can be skipped. */
  #state = "";
  #hasReported = false;

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  async sync(events: readonly HookEvent[], context: RoundContext): Promise<void> {
    const conversation = this.#conversation;
    const { home, config, spool, now, privacy, originals } = context;
    // A time in the future comes from a clock that was set back.
    const quietMs = events.reduce((least, { at }) => Math.min(least, Math.abs(now - at)), Infinity);
    this.quietMs = quietMs;
    const log = readLog(spool, conversation);
    const fresh = events.filter((event) => !this.#noted.has(event));
    for (const event of fresh) await this.#note(event, log, context);

    const history = config.transcripts ? agentNamed(conversation.agent)?.history : undefined;
    const places = placesOf(home, config, conversation.agent as AgentName);
    const sources = history?.locate(places, conversation.id, log.transcriptPaths) ?? [];
    const stamps = sources === "missing" ? sources : sources.map(({ stamp }) => stamp);
    const state = JSON.stringify([stamps, quietMs < SETTLED_MS, quietMs < LAST_TRY_MS]);
    if (fresh.length === 0 && state === this.#state) return;
    this.#state = state;

    const readings = sources === "missing" ? sources : history ? readChanged(history, sources, log, events, now) : [];
    const synced = syncConversation({ conversation, log, readings, events, privacy, originals, quietMs });
    const since = readingSince(config, conversation.agent) || now - quietMs;
    const live = turnsSince(synced.turns, since);
    markExcluded(conversation, [...live, ...synced.turns.filter((turn) => turn.events.length > 0)], context);
    [this.verdicts, this.isLagging] = [synced.verdicts, synced.isLagging];
    try {
      const lastTyped = live.findLast(({ logged }) => logged.origin === "user");
      for (const turn of live) {
        await this.#queueDetails(turn, turn === lastTyped || turn === live.at(-1), log, readings, context);
      }
      if (history && onlyMarks(conversation.agent)) this.#reportUnread(events, log, readings, context);
      await queueLooseEdits(log, synced.verdicts, context);
      saveCursors(log, readings, synced.turns);
      log.costAt = Math.max(log.costAt ?? 0, latestCostAt(readings));
      originals.save();
    } finally {
      const open = new Set(synced.turns.flatMap((turn) => (isSettled(turn) ? [] : turn.logged)));
      writeLog(spool, conversation, log, open);
    }
  }

  /** Git is read as a turn ends, since the next may move the head. */
  async #note(event: HookEvent, log: Log, { checkouts, masks, now }: RoundContext): Promise<void> {
    this.#noted.add(event);
    const hooks = noteEvent(log, event)?.hooks;
    if (hooks) noteWritten(hooks, event, masks);
    if (!hooks?.prompt) noteLooseEdit(log, event, masks);
    if (!hooks || event.kind !== "turn_end" || (hooks.git && hooks.git.at >= event.at)) return;
    hooks.git = { at: event.at, checkout: await checkouts.of(hooks.roots, hooks.editedFiles, now - event.at) };
  }

  /** Queues a turn's details if they are due, may leave the laptop, and differ from those last queued. */
  async #queueDetails(
    turn: SyncedTurn,
    isLatest: boolean,
    log: Log,
    readings: Readings,
    context: RoundContext,
  ): Promise<void> {
    const { logged, read, verdict } = turn;
    const { agent } = this.#conversation;
    // Its match with a hook's turn is still unsure: see `linkTurns`.
    const isUnsure = read !== null && logged.historyId === null;
    // If the agent's hooks send no prompt, the turn is also sent when first seen, since the agent may be killed before
    // its end.
    const isDue = turn.isOver || (onlyMarks(agent) && logged.sent === null && logged.origin === "user");
    if (turn.isCopy || isUnsure || !isDue || (turn.isLagging && this.quietMs < SETTLED_MS)) return;
    const problem = turn.isLagging && !read ? problemOf(turn, readings, log, this.quietMs) : null;
    // The operator should learn of a history that cannot be read, even while its turn is held for that.
    const isAllowed = verdict === "allowed";
    if (!isAllowed && !(verdict === "undecided" && problem)) return;
    const git = logged.hooks?.git;
    const hasAnythingToSend = read || problem || (git?.checkout && logged.historyId === null);
    const sent = digestOfDetails(turn, problem);
    if (!hasAnythingToSend || sent === logged.sent) return;

    const endedAgoMs = turn.isOver && (isLatest || logged.origin === "subagent") ? context.now - logged.to : Infinity;
    const files = read?.turn.files_edited ?? [];
    const checkout = git ? git.checkout : await context.checkouts.of(rootsOfTurn(turn, log), files, endedAgoMs);
    const fingerprints = isAllowed
      ? await fingerprintsOf(writtenBy(turn), checkout, context.checkouts, context.masks)
      : null;
    const about = { conversation: this.#conversation, log, fingerprints, tools: context.config.tools };
    const details = buildDetails(turn, isAllowed ? checkout : null, about);
    // A hook that ran long after the turn may be that of someone who resumed a copy of the conversation.
    const hookRan = onlyMarks(agent) && turn.events.some(({ at }) => at <= logged.to + HOOK_DELAY_MS.usual);
    context.queue({ ...details, ...(hookRan && { hook_ran: true }), problem }, git?.at ?? context.now);
    logged.sent = sent;
    if (problem) recordProblem(context.spool, { ...problem, agent, path: log.transcriptPaths.at(-1) ?? "" });
  }

  /** For an agent whose history is the only record: reports that a turn has ended, and yet no turn could be read. */
  #reportUnread(events: readonly HookEvent[], log: Log, readings: Readings, context: RoundContext): void {
    const end = events.findLast(({ kind }) => kind === "turn_end");
    const hasTurns = readings !== "missing" && readings.some(({ turns }) => turns.length > 0);
    if (!end || hasTurns || this.#hasReported || this.quietMs < SETTLED_MS) return;
    this.#hasReported = true;
    const { agent, id } = this.#conversation;
    const [own] = readings === "missing" ? [] : readings;
    const problem = { cause: own?.problem ?? "missing", agent_version: own?.agentVersion?.slice(0, 256) ?? null };
    recordProblem(context.spool, { ...problem, agent, path: own?.source.name ?? log.transcriptPaths.at(-1) ?? "" });
    if (this.verdicts.get(end) !== "allowed") return;
    const unread = { logged: { id, hooks: null }, read: null };
    const about = { conversation: this.#conversation, log, tools: false };
    context.queue({ ...buildDetails(unread, null, about), problem }, context.now);
  }
}

/** The agent's `reading_since`, or else that of the agent whose hooks it runs. NaN if neither is set up. */
function readingSince({ reading_since = {} }: Config, agent: string): number {
  const host = CALLERS.find(({ name }) => name === agent)?.host ?? hostOf(agent);
  return Date.parse(reading_since[agent] ?? reading_since[host] ?? "");
}

/** Only a back-fill sends what ran before the present settings. A subagent goes by the turn that started it. */
function turnsSince(turns: readonly SyncedTurn[], since: number): SyncedTurn[] {
  let isParentLive = false;
  return turns.filter(({ logged: { hooks, from, to, origin } }) => {
    const isLive = (hooks ? to : from) >= since;
    if (origin !== "subagent") isParentLive = isLive;
    return isLive || isParentLive;
  });
}

function markExcluded({ agent, id }: Conversation, turns: readonly SyncedTurn[], { privacy }: RoundContext): void {
  for (const { logged, verdict } of turns) {
    if (verdict !== "excluded" && verdict !== "unknown_workspace") continue;
    privacy.excludedTurns.add(agent, logged.id);
    if (logged.hooks && tableOf(agent)?.transcriptMatch) privacy.excludedTurns.add(agent, anyIn(id));
  }
}

function problemOf({ logged }: SyncedTurn, readings: Readings, log: Log, quietMs: number): TurnDetails["problem"] {
  const own = readings === "missing" ? [] : readings.filter(({ source }) => !source.isSubagent);
  const agent_version = own[0]?.agentVersion?.slice(0, 256) ?? log.agentVersion;
  const cause = own.find(({ problem }) => problem && problem !== "missing")?.problem;
  if (cause) return { cause, agent_version };
  // A turn that was cut short before any answer may never have been written.
  return quietMs >= LAST_TRY_MS && logged.hooks?.answer.length ? { cause: "missing", agent_version } : null;
}

/**
 * Changes when details are worth sending again. Times are left out, since the record that closes a turn changes only
 * those.
 */
function digestOfDetails({ logged, read }: SyncedTurn, problem: TurnDetails["problem"]): string {
  const { prompts, messages, usage_by_model, files_edited, stop_status } = read?.turn ?? {};
  const sizes = messages?.map(({ text, ends_stop }) => [text.length, ends_stop]);
  const written = [read?.turn.written.characters, logged.hooks?.written];
  const content = [prompts?.length, sizes, usage_by_model, files_edited?.length, written, stop_status];
  return shortDigest(JSON.stringify([logged.id, content, logged.hooks?.git?.checkout, problem]));
}
