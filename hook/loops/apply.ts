import type { Home } from "../home.ts";
import { followUpOf, isLive, type RuleSet } from "./engine.ts";
import { areOneWorkspace, canonicalFolder } from "./folders.ts";
import { readLoopEvent } from "./read-event.ts";
import { reportDecisions } from "./report.ts";
import { readRuleSets, rest, withRulesLocked, writeRuleSet } from "./store.ts";
import { advanceAll, anyAwaitsResponse } from "./workspace.ts";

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
    readRuleSets(home).sets.filter(
      (set) => isLive(set) && roots.some((root) => areOneWorkspace(home, root, set.folder)),
    );

  const deadline = Date.now() + RESPONSE_WAIT_MS;
  for (;;) {
    const decisions = await withRulesLocked(home, () => {
      const sets = readOwnSets();
      if (Date.now() < deadline && anyAwaitsResponse(sets, event)) return null;
      const after = advanceAll(sets, event, Date.now());
      for (const set of after.changed) writeRuleSet(home, set);
      return after.decisions;
    });
    if (decisions) {
      await reportDecisions(home, decisions, surroundings);
      const message = followUpOf(decisions);
      return message === null ? null : JSON.stringify({ followup_message: message });
    }
    await rest(25);
  }
}
