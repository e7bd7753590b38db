import type { TurnOutline } from "../../store/conversations.ts";

/** A loop's turns, and when the conversation's next turn began, if there is one. */
export type Run = { turns: TurnOutline[]; followedAt: number | null };

/** Each turn with the follow-ups after it, whose `loop_count` rises. `outlines` are one conversation's, in order. */
export function findLoops(outlines: readonly TurnOutline[]): Run[] {
  const runs: TurnOutline[][] = [];
  for (const turn of outlines) {
    const run = runs.at(-1);
    // A response with no prompt and no stop, as when a background subagent ends, neither extends a loop nor ends it.
    if (run && turn.loop_count === null && turn.status === "response_only") continue;
    if (run && (turn.loop_count ?? 0) > (run.at(-1)?.loop_count ?? 0)) run.push(turn);
    else runs.push([turn]);
  }
  return runs
    .map((turns, index) => ({ turns, followedAt: runs[index + 1]?.[0]?.started_at ?? null }))
    .filter(({ turns }) => turns.length > 1);
}
