// The live sync reads only the new part of a history. The log keeps a cursor for each source, from which it goes on.
import type { Cursor, History, Source } from "../agents/history.ts";
import type { HookEvent } from "./hook-event.ts";
import type { Log } from "./log.ts";
import type { Readings, SyncedTurn } from "./sync.ts";

/**
 * Reads each source from its cursor. A subagent's source is skipped if it is unchanged and no event names it. A new
 * figure for the conversation's cost also concerns turns before the cursors, so then all is read from the start.
 */
export function readChanged(
  history: History,
  sources: Source[],
  log: Log,
  events: readonly HookEvent[],
  now: number,
): Readings {
  const isNamed = ({ name }: Source): boolean => events.some(({ transcriptPaths }) => transcriptPaths.includes(name));
  const read = (source: Source, cursor: Cursor | null) => ({
    source,
    ...history.read(source, cursor, now),
    version: history.version,
  });
  const changed = sources
    .filter((source) => !source.isSubagent || source.stamp !== log.sources[source.name]?.stamp || isNamed(source))
    .map((source) => {
      const saved = log.sources[source.name];
      return read(source, saved?.version === history.version ? saved.cursor : null);
    });
  return latestCostAt(changed) > (log.costAt ?? 0) ? sources.map((source) => read(source, null)) : changed;
}

export function latestCostAt(readings: Readings): number {
  return readings === "missing" ? 0 : readings.reduce((at, { costs }) => Math.max(at, costs?.at(-1)?.at ?? 0), 0);
}

/** Whether no later sync needs to look at the turn again. */
export function isSettled({ isOver, isLagging, verdict, read, logged, events }: SyncedTurn): boolean {
  if (!read && events.length === 0) return true;
  return isOver && !isLagging && verdict !== "undecided" && logged.historyId !== null;
}

/** The last turn is always read again, since a stop hook can send it back to work. */
export function saveCursors(log: Log, readings: Readings, synced: readonly SyncedTurn[]): void {
  const open = new Set(synced.flatMap((turn) => (turn.read && !isSettled(turn) ? turn.read.turn.generation_id : [])));
  for (const { source, turns, version, problem } of readings === "missing" ? [] : readings) {
    const resumable = turns.filter(({ cursor }) => cursor !== null);
    const firstOpen = resumable.find(({ generation_id }) => open.has(generation_id));
    const cursor = (firstOpen ?? resumable.at(-1))?.cursor ?? null;
    if (!problem) log.sources[source.name] = { version, stamp: firstOpen ? "" : source.stamp, cursor };
  }
}
