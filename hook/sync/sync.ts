// The one sync. Given what a conversation's sources hold, it gives each turn the id that its hooks had, and asks
// whether it may leave the laptop. Interrupts, compactions, subagents and turns whose hooks never ran need no code of
// their own: they are all just turns of the history.
//
// live.ts runs it from a saved cursor, soon after a hook's event. backfill.ts runs it on every conversation, from its
// start.
import type { Reading, Source } from "../agents/history.ts";
import { ExcludedTurns } from "../spool/excluded-turns.ts";
import type { Spool } from "../spool/layout.ts";
import type { Home } from "../system/home.ts";
import { readPauses } from "../system/pauses.ts";
import { withAgentCosts } from "./agent-costs.ts";
import { exclusionsOf } from "./exclusions.ts";
import { foldersOfEvent, type HookEvent } from "./hook-event.ts";
import { LAST_TRY_MS, linkTurns, type ReadTurn, SETTLED_MS, type Turn } from "./link.ts";
import type { Conversation, Log } from "./log.ts";
import type { Originals } from "./originals.ts";
import { judgeFolders, judgeTurns, type Privacy, type TurnEvidence, type Verdict } from "./privacy.ts";
import { timesOf } from "./times.ts";

/** "missing" is a history that was named and is not there. With none at all, hooks are all that is known. */
export type Readings = readonly (Reading & { source: Source; version: number })[] | "missing";

/** A pause can begin while a long sync runs, so the pauses are asked for after each conversation is read. */
type PrivacySource = Omit<Privacy, "pauses"> & { currentPauses: () => Privacy["pauses"] };

export type SyncInput = {
  conversation: Conversation;
  /** The sync adds to it what the history tells. */
  log: Log;
  readings: Readings;
  /** The conversation's events that are still on the laptop, and the time since the latest. */
  events: readonly HookEvent[];
  quietMs: number;
  originals: Pick<Originals, "claim">;
  privacy: PrivacySource;
};

/** `isCopy` marks a turn that a fork or a duplicate took from another source. */
export type SyncedTurn = Turn & { verdict: Verdict; isCopy: boolean; events: HookEvent[] };

export type Synced = { turns: SyncedTurn[]; verdicts: Map<HookEvent, Verdict>; isLagging: boolean };

export function syncConversation(input: SyncInput): Synced {
  const { conversation, log, readings, events, quietMs, originals } = input;
  const privacy: Privacy = { ...input.privacy, pauses: input.privacy.currentPauses() };
  const costs = (readings === "missing" ? [] : readings).flatMap((reading) => reading.costs ?? []);
  const history = (readings === "missing" ? [] : readings).flatMap(({ turns, source, version, modifiedAt }) => {
    const times = timesOf(turns, { ...source, modifiedAt: modifiedAt ?? source.modifiedAt });
    return turns.flatMap((turn, index): ReadTurn[] =>
      times[index] ? [{ turn: withAgentCosts(turn, costs), source, version, time: times[index] }] : [],
    );
  });
  const hasHistory = readings === "missing" || readings.length > 0;
  const linked = linkTurns(conversation.agent, log, history, events, quietMs);
  const eventsOf = groupByTurn(events, linked);
  const turns = linked.map((turn) => ({
    ...turn,
    isLagging: hasHistory && turn.isLagging,
    events: eventsOf.get(turn) ?? [],
  }));
  const verdicts = judgeTurns(
    conversation,
    turns.map((turn) => evidenceOf(turn, input)),
    privacy,
  );
  const synced = turns.map((turn, index): SyncedTurn => {
    const { read, logged } = turn;
    // A turn that is marked as a copy does not claim, since its original may not have been read yet.
    const isClaimedElsewhere =
      read !== null && !read.turn.copied && read.turn.contentKeys.length > 0 && !originals.claim(read);
    // A turn for which a hook ran is no copy, even if its content is the same as another's.
    const isCopy = read?.turn.copied === true || (isClaimedElsewhere && !logged.hooks);
    return { ...turn, isCopy, verdict: verdicts[index] ?? "excluded" };
  });

  const byEvent = new Map(events.map((event) => [event, judgeFolders(namedFolders([event]), null, privacy)]));
  for (const { events: own, verdict, isLagging } of synced) {
    // Hold its events until the history has caught up, which may show that the turn began during a pause.
    const mayBePaused = verdict === "allowed" && isLagging && quietMs < SETTLED_MS && privacy.pauses.length > 0;
    for (const event of own) byEvent.set(event, mayBePaused ? "undecided" : verdict);
  }
  const isLagging = synced.some((turn) => turn.isLagging && (turn.events.length > 0 || !turn.logged.hooks));
  const isEndAwaited =
    hasHistory && history.length === 0 && events.some(({ kind, turnId }) => kind.endsWith("_end") && turnId === null);
  return { turns: synced, verdicts: byEvent, isLagging: isLagging || (isEndAwaited && quietMs < SETTLED_MS) };
}

/** What keeps turns on this laptop now. A damaged record of pauses counts as one long pause. */
export function privacyOf(
  home: Home,
  spool: Spool,
  globs: readonly string[],
): PrivacySource & { excludedTurns: ExcludedTurns } {
  return {
    exclusions: exclusionsOf(globs),
    excludedTurns: new ExcludedTurns(home, spool),
    currentPauses() {
      const { known, damagedAt } = readPauses(home);
      return damagedAt === null ? known : [...known, { from: -Infinity, to: damagedAt }];
    },
  };
}

function evidenceOf(turn: Turn & { events: HookEvent[] }, { log, readings, quietMs }: SyncInput): TurnEvidence {
  const { logged, read, events, isOver, isLagging } = turn;
  const named = namedFolders(events);
  const hasProblem =
    readings !== "missing" && readings.some(({ problem }) => problem !== null && problem !== "missing");
  // A turn before the cursor was judged whole when it was last read.
  const isBeforeCursor = !read && logged.historyId !== null && readings !== "missing" && !hasProblem;
  const mayHideEdits = (isLagging && quietMs < LAST_TRY_MS) || (hasProblem && !read && events.length > 0);
  return {
    logged,
    read,
    isComplete: (isOver || isBeforeCursor) && !mayHideEdits,
    // If the history does not know the turn's workspace, use that of the conversation's hooks.
    folders: named.length === 0 && read?.turn.cwd === null ? log.roots : named,
  };
}

/** Null stands for an event that names no workspace. */
function namedFolders(events: readonly HookEvent[]): (string | null)[] {
  return events.flatMap((event) => (event.roots.length > 0 ? foldersOfEvent(event) : null));
}

/** An event that names no turn, such as a subagent's end, belongs to the one that was running. */
function groupByTurn(events: readonly HookEvent[], turns: readonly Turn[]): Map<Turn | undefined, HookEvent[]> {
  const byId = new Map(turns.map((turn) => [turn.logged.id, turn]));
  const groups = new Map<Turn | undefined, HookEvent[]>();
  for (const event of events.filter(({ kind }) => kind !== "session_end" && kind !== "look")) {
    const isRunning = ({ logged }: Turn): boolean => logged.origin !== "subagent" && logged.from <= event.at;
    const turn = event.turnId === null ? turns.findLast(isRunning) : byId.get(event.turnId);
    if (!groups.get(turn)?.push(event)) groups.set(turn, [event]);
  }
  return groups;
}
