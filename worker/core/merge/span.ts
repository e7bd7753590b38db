import type { Exchange } from "../../../schema/api/exchange.ts";
import { toExchange } from "./exchange.ts";
import { hasHookText, type Turn } from "./turn.ts";

/** Where and when a turn ran. */
export type TurnSpan = { conversation_id: string | null; status: string; started_at: number; ended_at: number };

export function spanOf({ conversation_id, status, started_at, prompted_at, responded_at }: Exchange): TurnSpan {
  const times = [started_at, prompted_at, responded_at].map((time) => Date.parse(time ?? started_at));
  return { conversation_id, status, started_at: Date.parse(started_at), ended_at: Math.max(...times) };
}

/** Where a turn does not tell when it began or ended, the neighbouring turn does, if there is one. */
export function runningTime(turn: Turn, neighbours: readonly TurnSpan[], now: number): { from: number; to: number } {
  const exchange = toExchange(turn);
  const { status, started_at, ended_at } = spanOf(exchange);
  const before = neighbours.findLast((other) => other.started_at < started_at);
  const after = neighbours.find((other) => other.started_at > started_at);
  // Cursor's history has no ends, and its starts are to the minute, or are a file's.
  const isUntimed = turn.reading?.is_timed === false && !hasHookText(turn);
  // A hook that sends both halves at once tells only when its turn ended.
  const lacksStart =
    status === "response_only" || (exchange.duration_ms === 0 && !turn.reading) || (isUntimed && !before);
  const lacksEnd = status === "prompt_only" || isUntimed;
  return {
    from: lacksStart ? Math.min(before ? before.ended_at + 1 : 0, started_at) : started_at,
    to: lacksEnd ? Math.max(after ? after.started_at - 1 : now, ended_at) : ended_at,
  };
}
