// An open workspace can hold several folders with rules. They act as one set, so that no bound is passed twice over.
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
} from "./engine.ts";
import type { LoopEvent } from "./rule.ts";

/** Returns the sets that changed. */
export function advanceAll(
  sets: RuleSet[],
  event: LoopEvent,
  now: number,
): { changed: RuleSet[]; decisions: RuleDecision[] } {
  const changed: RuleSet[] = [];
  const decisions: RuleDecision[] = [];
  if (sets.some((set) => isRepeat(set, event))) return { changed, decisions };
  for (const before of sets.toSorted((a, b) => precedenceOf(a, sets) - precedenceOf(b, sets))) {
    const after = advance(
      before,
      event,
      { now, isAnswered: followUpOf(decisions) !== null },
      outrankedIn(before, sets),
    );
    if (JSON.stringify(after.set) !== JSON.stringify(before)) changed.push(after.set);
    decisions.push(...after.decisions);
  }
  return { changed, decisions };
}

export function anyAwaitsResponse(sets: RuleSet[], event: LoopEvent): boolean {
  return sets.some((set) => awaitsResponse(set, event, outrankedIn(set, sets)));
}

/** Only the newest rule of each name acts. */
function outrankedIn(set: RuleSet, sets: RuleSet[]): RuleName[] {
  return RULE_NAMES.filter((name) => {
    const holders = sets.filter((each) => hasLiveRule(each, name));
    holders.sort((a, b) => (b.set_at[name] ?? 0) - (a.set_at[name] ?? 0) || (a.folder < b.folder ? -1 : 1));
    return holders[0] !== set;
  });
}

function precedenceOf(set: RuleSet, sets: RuleSet[]): number {
  const outranked = outrankedIn(set, sets);
  return RULE_NAMES.findIndex((name) => !outranked.includes(name));
}
