// An open workspace can hold several folders with rules. They act as one set, so that no bound is passed twice over.
import type { LoopEvent, Signal } from "../agents/loop-adapter.ts";
import {
  advance,
  awaitsResponse,
  followUpOf,
  hasLiveRule,
  isRepeat,
  RULE_NAMES,
  type RuleDecision,
  type RuleName,
  type RuleSet,
  requestIn,
} from "./engine.ts";
import type { RuleContext } from "./rule.ts";
import { isDuplicateCall, isSignal, toEvents } from "./threads.ts";

const REMEMBERED_THREADS = 50;

type Outcome = { sets: RuleSet[]; decisions: RuleDecision[] };
type HookCall = Pick<RuleContext, "now" | "transcripts"> & { hookStartedAt: number };

/** Steps every set through what an adapter has read. The sets are returned in the same order. */
export function advanceAll(sets: RuleSet[], input: LoopEvent | Signal, call: HookCall): Outcome {
  if (!isSignal(input)) return advanceByEvent(sets, input, call);
  // Every set gets the same threads, so one that was set later carries on from the others.
  const known = sets.flatMap(({ threads = [] }) => threads).find(({ id }) => id === input.conversation);
  if (isDuplicateCall(known, input, call.hookStartedAt)) return { sets, decisions: [] };
  const taskAfter = Math.max(0, ...sets.map(({ set_at }) => set_at.until ?? 0));
  const { thread, events } = toEvents(known, input, call.now, taskAfter);
  const others = (set: RuleSet): NonNullable<RuleSet["threads"]> =>
    set.threads?.filter(({ id }) => id !== thread.id) ?? [];
  let outcome: Outcome = {
    sets: sets.map((set) => ({ ...set, threads: [...others(set), thread].slice(-REMEMBERED_THREADS) })),
    decisions: [],
  };
  for (const event of events) {
    const after = advanceByEvent(outcome.sets, event, call);
    outcome = { sets: after.sets, decisions: [...outcome.decisions, ...after.decisions] };
  }
  return outcome;
}

function advanceByEvent(sets: RuleSet[], event: LoopEvent, call: HookCall): Outcome {
  const outcome: Outcome = { sets: [...sets], decisions: [] };
  if (sets.some((set) => isRepeat(set, event))) return outcome;
  const request = sets.map((set) => requestIn(set, event)).find(Boolean);
  for (const before of sets.toSorted((a, b) => precedenceOf(a, sets) - precedenceOf(b, sets))) {
    const isAnswered = followUpOf(outcome.decisions) !== null;
    const { set, decisions } = advance(before, event, { ...call, isAnswered, request }, supersededIn(before, sets));
    outcome.sets[sets.indexOf(before)] = set;
    outcome.decisions.push(
      ...decisions.map((decision) => ({
        ...decision,
        generation: decision.generation ?? event.turnId ?? event.generation,
      })),
    );
  }
  return outcome;
}

export function anyAwaitsResponse(sets: RuleSet[], input: LoopEvent | Signal): boolean {
  return !isSignal(input) && sets.some((set) => awaitsResponse(set, input, supersededIn(set, sets)));
}

/** Only the newest rule of each name acts. */
function supersededIn(set: RuleSet, sets: RuleSet[]): RuleName[] {
  return RULE_NAMES.filter((name) => {
    const holders = sets.filter((each) => hasLiveRule(each, name));
    holders.sort((a, b) => (b.set_at[name] ?? 0) - (a.set_at[name] ?? 0) || (a.folder < b.folder ? -1 : 1));
    return holders[0] !== set;
  });
}

function precedenceOf(set: RuleSet, sets: RuleSet[]): number {
  const superseded = supersededIn(set, sets);
  return RULE_NAMES.findIndex((name) => !superseded.includes(name));
}
