// Agents show a follow-up in three ways: as a turn whose `loop_count` has risen, as one more stop of the same turn, or
// as a turn that repeats the prompt and the answers before it. Outlines tell the first two. The third they only hint at,
// so the candidates' texts are read, and loops are then found again with those.
import { tableOf } from "../../../schema/agents/index.ts";
import type { StopStatus } from "../../../schema/event.ts";
import type { Origin } from "../../../schema/transcript-turn.ts";
import type { TurnSpan } from "../merge/span.ts";
import type { LoopNote, Spent } from "./parts.ts";

/** What loops are found from: a turn without its texts. */
export type TurnOutline = TurnSpan &
  Spent & {
    id: string;
    agent: string;
    user: string | null;
    origin: Origin;
    stop_status: StopStatus | null;
    loop_count: number | null;
    files_edited: number;
    response_shape: string | null;
    /** Only where a follow-up repeats the prompt. */
    prompt_digest: string | null;
    /** How many stops its transcript shows. */
    iterations: number;
  };

/** A loop's turns, and when the conversation's next turn began, if there is one. */
export type Run<Outline extends TurnOutline = TurnOutline> = { turns: Outline[]; followedAt: number | null };

/** `outlines` are one conversation's, in order. `follows` judges a turn that has the prompt of the one before it. */
export function findLoops<Outline extends TurnOutline>(
  outlines: readonly Outline[],
  notes: readonly LoopNote[],
  follows: (turn: Outline, previous: Outline) => boolean,
): Run<Outline>[] {
  const sentBack = new Set(notes.flatMap((note) => (note.type === "iteration" ? note.exchange_id : [])));
  const runs: Run<Outline>[] = [];
  let current: Run<Outline> | undefined;
  for (const turn of outlines) {
    const previous = current?.turns.at(-1);
    const hasRisen = (turn.loop_count ?? 0) > (previous?.loop_count ?? 0);
    const repeats = turn.prompt_digest !== null && turn.prompt_digest === previous?.prompt_digest;
    // A subagent's turn, or a response with no prompt and no stop, neither extends a loop nor ends it.
    const isAside = turn.loop_count === null && (turn.status === "response_only" || !isMainOrigin(turn.origin));
    const isNext = (hasRisen && !isAside) || (repeats && turn.origin !== "subagent" && follows(turn, previous));
    if (current && isNext) {
      current.turns.push(turn);
      continue;
    }
    const run = { turns: [turn], followedAt: null };
    runs.push(run);
    if (current && isAside) continue;
    if (current) current.followedAt = turn.started_at;
    current = run;
  }
  return runs.filter(
    ({ turns }) => turns.length > 1 || turns.some(({ id, iterations }) => iterations > 1 || sentBack.has(id)),
  );
}

/** Whether the person started the turn, by typing or by approving a plan. */
export function isMainOrigin(origin: Origin): boolean {
  return origin === "user" || origin === "plan";
}

/** The turns that must be read to describe the loops, in order: those that may be part of one, and subagents that edited. */
export function findCandidates<Outline extends TurnOutline>(
  outlines: readonly Outline[],
  notes: readonly LoopNote[],
): Outline[] {
  const inLoops = new Set(findLoops(outlines, notes, () => true).flatMap(({ turns }) => turns));
  return inLoops.size === 0
    ? []
    : outlines.filter((turn) => inLoops.has(turn) || (isDelegated(turn) && turn.files_edited > 0));
}

/** An agent that counts its follow-ups also reports each subagent's end, which is kept as a note. */
export function isDelegated({ origin, agent }: TurnOutline): boolean {
  return origin === "subagent" && tableOf(agent)?.followUps !== undefined;
}
