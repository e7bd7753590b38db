import type { Home } from "../system/home.ts";
import { readHeard } from "./adapters/index.ts";
import { followUpOf, isLive, type RuleSet } from "./engine.ts";
import { areOneWorkspace, canonicalFolder } from "./folders.ts";
import { reportDecisions } from "./report.ts";
import { readRuleSets, rest, withRulesLocked, writeRuleSet } from "./store.ts";
import { transcriptsOf } from "./transcripts.ts";
import { advanceAll, anyAwaitsResponse } from "./workspace.ts";

const RESPONSE_WAIT_MS = 1000;

/** Gives an event of this agent's hook to the rules. Returns the reply if it is a follow-up; any failure must mean none. */
export async function applyRules(home: Home, agent: string, bytes: Uint8Array): Promise<string | null> {
  const read = readHeard(agent, bytes);
  if (!read) return null;
  const { adapter, heard, surroundings } = read;
  const roots = adapter.folders(surroundings.roots, process.env).map(canonicalFolder);
  const readOwnSets = (): RuleSet[] =>
    readRuleSets(home).sets.filter(
      (set) => isLive(set) && roots.some((root) => areOneWorkspace(home, root, set.folder)),
    );

  const hookStartedAt = Date.now() - process.uptime() * 1000;
  const deadline = Date.now() + RESPONSE_WAIT_MS;
  for (;;) {
    const decisions = await withRulesLocked(home, () => {
      const sets = readOwnSets();
      if (Date.now() < deadline && anyAwaitsResponse(sets, heard)) return null;
      const after = advanceAll(sets, heard, {
        now: Date.now(),
        hookStartedAt,
        transcripts: transcriptsOf(home, adapter),
      });
      for (const [index, set] of after.sets.entries()) {
        if (JSON.stringify(set) !== JSON.stringify(sets[index])) writeRuleSet(home, set);
      }
      return after.decisions;
    });
    if (decisions) {
      await reportDecisions(home, decisions, surroundings);
      const message = followUpOf(decisions);
      return message === null ? null : JSON.stringify(adapter.reply(message));
    }
    await rest(25);
  }
}
