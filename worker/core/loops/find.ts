import type { StopStatus } from "../../../schema/event.ts";
import type { Origin } from "../../../schema/transcript-turn.ts";
import type { TurnSpan } from "../merge/span.ts";

/** What loops are found from: a turn without its texts. */
export type TurnOutline = TurnSpan & {
  id: string;
  user: string | null;
  origin: Origin;
  stop_status: StopStatus | null;
  loop_count: number | null;
  input_tokens: number;
  output_tokens: number;
  cost_usd: number | null;
  files_edited: number;
  response_shape: string | null;
};

/** A loop's turns, and when the conversation's next turn began, if there is one. */
export type Run<Outline extends TurnOutline = TurnOutline> = { turns: Outline[]; followedAt: number | null };

/** Each turn with the follow-ups after it, whose `loop_count` rises. `outlines` are one conversation's, in order. */
export function findLoops<Outline extends TurnOutline>(outlines: readonly Outline[]): Run<Outline>[] {
  const runs: Outline[][] = [];
  for (const turn of outlines) {
    const run = runs.at(-1);
    // A subagent's turn, or a response with no prompt and no stop, neither extends a loop nor ends it.
    if (run && turn.loop_count === null && (turn.status === "response_only" || turn.origin !== "user")) continue;
    if (run && (turn.loop_count ?? 0) > (run.at(-1)?.loop_count ?? 0)) run.push(turn);
    else runs.push([turn]);
  }
  return runs
    .map((turns, index) => ({ turns, followedAt: runs[index + 1]?.[0]?.started_at ?? null }))
    .filter(({ turns }) => turns.length > 1);
}
