import type { Exchange } from "../../../schema/api/exchange.ts";

/** Where and when a turn ran. */
export type TurnSpan = { conversation_id: string | null; status: string; started_at: number; ended_at: number };

export function spanOf({ conversation_id, status, started_at, prompted_at, responded_at }: Exchange): TurnSpan {
  const times = [started_at, prompted_at, responded_at].map((time) => Date.parse(time ?? started_at));
  return { conversation_id, status, started_at: Date.parse(started_at), ended_at: Math.max(...times) };
}

/** A lone half tells only one end of its turn. The neighbouring turn, if there is one, tells the other. */
export function runningTime(
  span: TurnSpan,
  neighbours: readonly TurnSpan[],
  now: number,
): { from: number; to: number } {
  const before = neighbours.findLast(({ started_at }) => started_at < span.started_at);
  const after = neighbours.find(({ started_at }) => started_at > span.started_at);
  return {
    from:
      span.status === "response_only" ? Math.min(before ? before.ended_at + 1 : 0, span.started_at) : span.started_at,
    to: span.status === "prompt_only" ? Math.max(after ? after.started_at - 1 : now, span.ended_at) : span.ended_at,
  };
}
