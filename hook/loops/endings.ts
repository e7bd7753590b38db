// Ends `until` rules from outside their own conversation: by a command, or because they were forgotten.
import { DEFAULT_AGENT } from "../../schema/agents/index.ts";
import type { Home } from "../system/home.ts";
import type { RuleSet } from "./engine.ts";
import { reportDecisions } from "./report.ts";
import type { Step } from "./rule.ts";
import { readRuleSets, withRulesLocked, writeRuleSet } from "./store.ts";
import type { UntilState } from "./until.ts";

/** Ends each rule for which `end` gives an ending, and returns their folders. */
export async function endUntilRules(
  home: Home,
  end: (until: UntilState, set: RuleSet) => Step<UntilState> | null,
): Promise<string[]> {
  const findEndings = (): { set: RuleSet; until: UntilState; ending: Step<UntilState> }[] =>
    readRuleSets(home).sets.flatMap((set) => {
      const { until } = set.rules;
      const ending = until && until.phase !== "over" && end(until, set);
      return ending ? { set, until, ending } : [];
    });
  if (findEndings().length === 0) return [];
  const ended = await withRulesLocked(home, () => {
    const found = findEndings();
    for (const { set, ending } of found) writeRuleSet(home, { ...set, rules: { ...set.rules, until: ending.state } });
    return found;
  });
  for (const { until, ending } of ended) await reportEnding(home, until, ending);
  return ended.map(({ set }) => set.folder);
}

/** The server is told of a loop that had begun. */
export async function reportEnding(home: Home, before: UntilState, { decision }: Step<UntilState>): Promise<void> {
  if (before.phase !== "running" || !decision) return;
  const { agent = DEFAULT_AGENT, conversation, roots } = before;
  await reportDecisions(home, [{ ...decision, rule: "until" }], { agent, conversation, roots, userEmail: null });
}
