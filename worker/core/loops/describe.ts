import { onlyMarks } from "../../../schema/agents/index.ts";
import type { Decision, Interruption, Loop } from "../../../schema/api/conversation.ts";
import { addCosts } from "../../../schema/cost.ts";
import { STOP_STATUSES, type StopStatus } from "../../../schema/event.ts";
import { counterBetween, isStalled, runLengths, STALL_TURNS } from "../../../schema/stall.ts";
import { isoTime } from "../../../schema/time.ts";
import { findLoops, isDelegated, isMainOrigin, type Run, type TurnOutline } from "./find.ts";
import { type Iteration, iterationsOf } from "./iterations.ts";
import type { FollowUpStop, LoopNote, LoopTurn } from "./parts.ts";

/** One conversation's turns and notes, the oldest first. `isCut` says on which sides it has more turns. */
export type LoopInput = {
  outlines: readonly TurnOutline[];
  turns: ReadonlyMap<string, LoopTurn>;
  notes: readonly LoopNote[];
  isCut: { atStart: boolean; atEnd: boolean };
};

type Delegation = { at: number; files: string[] };

/** The same, laid out to be looked up. */
type Index = LoopInput & {
  stops: Map<string, FollowUpStop[]>;
  decisions: Map<string, Decision[]>;
  interruptions: Interruption[];
  delegations: Delegation[];
};

/** A loop rule can see in the transcript that a turn was interrupted or failed, where no hook reported that. */
const ENDINGS_BY_REASON = new Map<string | null, StopStatus>([
  ["interrupted", "aborted"],
  ["failed", "error"],
]);

export function describeLoops(input: LoopInput): Loop[] {
  const { outlines, turns, notes } = input;
  const byExchange = <Note extends { exchange_id: string }>(some: Note[]): Map<string, Note[]> =>
    Map.groupBy(some, ({ exchange_id }) => exchange_id);
  const index: Index = {
    ...input,
    stops: byExchange(notes.filter((note) => note.type === "iteration")),
    decisions: byExchange(notes.flatMap((note) => (note.type === "decision" ? atItsTurn(note, outlines) : []))),
    interruptions: notes.filter((note) => note.type === "interruption"),
    delegations: [
      ...notes.flatMap((note) =>
        note.type === "delegation" ? { at: Date.parse(note.at), files: note.modified_files } : [],
      ),
      ...outlines.filter(isDelegated).map(({ id, ended_at }) => ({ at: ended_at, files: turns.get(id)?.files ?? [] })),
    ],
  };
  const follows = (turn: TurnOutline, previous: TurnOutline): boolean => {
    const verdict = turns.get(turn.id)?.follows;
    return verdict === "yes" || (verdict === "unless_typed" && isAwaitingTurn(index.decisions.get(previous.id) ?? []));
  };
  return findLoops(outlines, notes, follows).map((run) => describeLoop(run, index));
}

/** Where hooks do not know a turn's id, a decision names only its conversation. It is about the turn that was running. */
function atItsTurn(decision: Decision, outlines: readonly TurnOutline[]): Decision {
  const at = Date.parse(decision.at);
  const running = onlyMarks(outlines[0]?.agent ?? "")
    ? outlines.findLast(({ origin, started_at }) => isMainOrigin(origin) && started_at <= at)
    : undefined;
  return running ? { ...decision, exchange_id: running.id } : decision;
}

function describeLoop(run: Run, index: Index): Loop {
  const groups = run.turns.map((turn) => iterationsOf(turn, index.turns.get(turn.id), index.stops.get(turn.id) ?? []));
  const own = groups.flat();
  const [startedAt, endedAt] = [
    own[0]?.started_at ?? 0,
    own.reduce((latest, { ended_at }) => Math.max(latest, ended_at), 0),
  ];
  const isSubagents = run.turns[0]?.origin === "subagent";
  const during = isSubagents ? [] : index.delegations.filter(({ at }) => at >= startedAt && at <= endedAt);
  // A follow-up has no prompt, so its work lies between the previous turn's end and its own.
  const delegated = Map.groupBy(during, ({ at }) => own.find(({ ended_at }) => at <= ended_at));
  const iterations = own.map((iteration) => {
    const delegations = delegated.get(iteration) ?? [];
    const files = distinct([...iteration.files, ...delegations.flatMap(({ files }) => files)]);
    return { ...iteration, files, hasEdits: iteration.hasEdits || files.length > 0, delegations: delegations.length };
  });
  const decisions = groups.flatMap((group) => decisionsAt(group, index));
  const { cutOff, lastDecisions } = findCutOff(run, endedAt, index);
  decisions.at(-1)?.push(...lastDecisions);
  const ending_reason = decisions.flat().findLast(({ action }) => action === "end")?.reason ?? null;
  const lengths = runLengths(iterations);
  const longest = lengths.reduce((most, length) => Math.max(most, length), 0);
  const goesOn = index.isCut.atEnd && run.followedAt === null;
  const isOpen = goesOn || (run.followedAt === null && isAwaitingTurn(decisions.at(-1) ?? []));
  const lastReason = decisions.at(-1)?.findLast(({ action }) => action === "end")?.reason ?? null;
  const lastStatus = own.at(-1)?.status ?? (run.followedAt === null && ending_reason === null ? "open" : "completed");
  const sum = (name: "input_tokens" | "output_tokens"): number =>
    run.turns.reduce((total, turn) => total + turn[name], 0);
  return {
    exchange_ids: run.turns.map(({ id }) => id),
    iterations: iterations.length,
    stalled: isStalled(iterations),
    longest_stall: longest >= STALL_TURNS ? longest : 0,
    is_partial: goesOn || (index.isCut.atStart && run.turns[0] === index.outlines[0]),
    started_at: isoTime(startedAt),
    ended_at: isoTime(endedAt),
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    ...addCosts(run.turns),
    files_edited: distinct(
      [...iterations, ...run.turns.flatMap(({ id }) => index.turns.get(id) ?? [])].flatMap(({ files }) => files),
    ),
    delegations: during.length,
    ending:
      cutOff ??
      (lastStatus === "completed" ? (ENDINGS_BY_REASON.get(lastReason) ?? (isOpen ? "open" : lastStatus)) : lastStatus),
    ending_reason,
    turns: iterations.map((iteration, place) => ({
      exchange_id: iteration.exchange_id,
      started_at: isoTime(iteration.started_at),
      loop_count: run.turns[place]?.loop_count ?? null,
      response: iteration.answer?.start ?? null,
      response_truncated: iteration.answer?.isWhole === false,
      input_tokens: iteration.input_tokens,
      output_tokens: iteration.output_tokens,
      cost_usd: iteration.cost_usd,
      cost_source: iteration.cost_source,
      files_edited: iteration.files,
      delegations: iteration.delegations,
      repeats_previous: repeatsPrevious(iteration, iterations[place - 1]),
      decisions: decisions[place] ?? [],
    })),
  };
}

/** The decisions at each of one exchange's stops. A decision comes after its stop, and before the next. */
function decisionsAt(iterations: readonly Iteration[], { decisions }: Index): Decision[][] {
  const placed = iterations.map((): Decision[] => []);
  let place = 0;
  for (const decision of decisions.get(iterations[0]?.exchange_id ?? "") ?? []) {
    while ((iterations[place + 1]?.ended_at ?? Infinity) <= Date.parse(decision.at)) place++;
    placed[place]?.push(decision);
  }
  return placed;
}

/** A last follow-up that was cut off before its answer left only an interruption note. This gives its status and decisions. */
function findCutOff(
  run: Run,
  endedAt: number,
  index: Index,
): { cutOff: StopStatus | undefined; lastDecisions: Decision[] } {
  const last = run.turns.at(-1);
  const isCounted = last?.loop_count != null;
  const notes = index.interruptions.filter(({ at, exchange_id }) => {
    const isAfterwards = Date.parse(at) >= endedAt && Date.parse(at) < (run.followedAt ?? Infinity);
    return isAfterwards && (isCounted ? !run.turns.some(({ id }) => id === exchange_id) : exchange_id === last?.id);
  });
  const others = new Set(isCounted ? notes.map(({ exchange_id }) => exchange_id) : []);
  return {
    cutOff: STOP_STATUSES.findLast((status) => notes.some((note) => note.status === status)),
    lastDecisions: [...others].flatMap((id) => index.decisions.get(id) ?? []),
  };
}

/** Whether a rule asked for another turn at a stop, and has not ended since. */
function isAwaitingTurn(decisions: readonly Decision[]): boolean {
  const hasEnded = (name: string | null): boolean =>
    decisions.some(({ action, rule }) => action === "end" && rule === name);
  return decisions.some(({ action, rule }) => action === "follow_up" && !hasEnded(rule));
}

function repeatsPrevious(iteration: Iteration, previous: Iteration | undefined): boolean {
  return previous !== undefined && !iteration.hasEdits && counterBetween(previous, iteration) !== null;
}

function distinct(paths: string[]): string[] {
  return [...new Set(paths)].sort();
}
