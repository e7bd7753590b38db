import type { Home } from "../home.ts";
import { advance, awaitsResponse, followUpOf, isLive, type RuleDecision, type RuleSet } from "./engine.ts";
import { areOneWorkspace, canonicalFolder } from "./folders.ts";
import { readLoopEvent } from "./read-event.ts";
import { reportDecisions } from "./report.ts";
import { readRuleSets, rest, withRulesLocked, writeRuleSet } from "./store.ts";

const RESPONSE_WAIT_MS = 1000;

/** Gives one of Cursor's events to the rules. Returns the reply if it is a follow-up; any failure must mean none. */
export async function applyRules(home: Home, bytes: Uint8Array): Promise<string | null> {
  const read = readLoopEvent(bytes);
  if (!read) return null;
  const { event, surroundings } = read;
  // On Windows the payload can name no workspace.
  const named = surroundings.roots.length > 0 ? surroundings.roots : process.env.CURSOR_PROJECT_DIR || [];
  const roots = [named].flat().map(canonicalFolder);
  const readOwnSets = (): RuleSet[] =>
    readRuleSets(home)
      .sets.filter((set) => isLive(set) && roots.some((root) => areOneWorkspace(home, root, set.folder)))
      .sort((a, b) => Number(hasTask(b)) - Number(hasTask(a)));

  const deadline = Date.now() + RESPONSE_WAIT_MS;
  for (;;) {
    const decisions = await withRulesLocked(home, () => {
      const sets = readOwnSets();
      if (Date.now() < deadline && sets.some((set) => awaitsResponse(set, event))) return null;
      const made: RuleDecision[] = [];
      for (const before of sets) {
        const after = advance(before, event, { now: Date.now(), isAnswered: followUpOf(made) !== null });
        if (JSON.stringify(after.set) !== JSON.stringify(before)) writeRuleSet(home, after.set);
        made.push(...after.decisions);
      }
      return made;
    });
    if (decisions) {
      await reportDecisions(home, decisions, surroundings);
      const message = followUpOf(decisions);
      return message === null ? null : JSON.stringify({ followup_message: message });
    }
    await rest(25);
  }
}

/** `until` goes first even when the rules were set in different subfolders. */
function hasTask({ rules }: RuleSet): boolean {
  return rules.until?.phase === "running";
}
