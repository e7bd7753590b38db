import { setTimeout as sleep } from "node:timers/promises";
import { decode } from "../../schema/decode.ts";
import { readConversationId } from "../../schema/ids.ts";
import { readWorkspaceRoots, recognize } from "../../schema/normalize.ts";
import { type LoopAdapter, lookAtTranscript } from "../agents/loop-adapter.ts";
import type { Home } from "../system/home.ts";
import { endUntilRules } from "./endings.ts";
import { followUpOf, isLive, type RuleSet } from "./engine.ts";
import { areOneWorkspace, canonicalFolder } from "./folders.ts";
import { reportDecisions } from "./report.ts";
import { readRuleSets, withRulesLocked, writeRuleSet } from "./store.ts";
import { transcriptsOf } from "./transcripts.ts";
import { endIfForgotten } from "./until.ts";
import { advanceAll, anyAwaitsResponse } from "./workspace.ts";

const RESPONSE_WAIT_MS = 1000;
/** How long to wait for an answer to reach the transcript. It usually does within 100 ms. */
const TRANSCRIPT_WAIT_MS = 4000;

/**
 * Gives an event of an agent's hook to the rules. Returns the reply if it is a follow-up; any failure must mean none.
 */
export async function applyRules(
  home: Home,
  agent: string,
  adapter: LoopAdapter,
  bytes: Uint8Array,
): Promise<string | null> {
  // Expires old rules in every workspace, since one forgotten rule makes all hooks start Node.
  await endUntilRules(home, (until, set) => endIfForgotten(until, set.set_at.until ?? 0, Date.now()));
  const recognized = recognize(decode(bytes).payload, { agent });
  const { fields, agent: table } = recognized;
  const conversation = readConversationId(fields, table);
  // An agent that runs another's hooks gets no follow-up from them.
  if (table.name !== agent || conversation === null) return null;
  const event = adapter.read(recognized, { agent, conversation });
  if (!event) return null;
  const named = readWorkspaceRoots(recognized);
  const roots = (adapter.folders?.(named, process.env) ?? named).map(canonicalFolder);
  const transcripts = transcriptsOf(home, agent, adapter);
  const findSets = (): RuleSet[] =>
    readRuleSets(home).sets.filter(
      (set) => isLive(set) && roots.some((root) => areOneWorkspace(home, root, set.folder)),
    );

  const findAnswer = adapter.records?.findAnswer;
  if (event.kind === "answer" && findAnswer && findSets().length > 0) {
    const text = await awaitText(() => {
      // At a conversation's first stop, even the file may be still to come.
      event.transcript ??= lookAtTranscript(fields);
      const records = event.transcript && transcripts?.lastRecords(event.transcript.path);
      return records ? findAnswer(records, fields) : null;
    });
    // The answer may hold the promise, so without it no further turn is asked for.
    Object.assign(event, text === null ? { status: "error" } : { text });
  }

  const hookStartedAt = Date.now() - process.uptime() * 1000;
  for (const deadline = Date.now() + RESPONSE_WAIT_MS; ; await sleep(25)) {
    const decisions = await withRulesLocked(home, () => {
      const sets = findSets();
      if (Date.now() < deadline && anyAwaitsResponse(sets, event)) return null;
      const after = advanceAll(sets, event, { now: Date.now(), hookStartedAt, transcripts });
      for (const [index, set] of after.sets.entries()) {
        if (JSON.stringify(set) !== JSON.stringify(sets[index])) writeRuleSet(home, set);
      }
      return after.decisions;
    });
    if (!decisions) continue;
    const userEmail = fields.text(table.aliases.user ?? []);
    await reportDecisions(home, decisions, { agent, conversation, roots: named, userEmail });
    const message = followUpOf(decisions);
    return message === null ? null : JSON.stringify(adapter.reply(message));
  }
}

async function awaitText(look: () => string | null): Promise<string | null> {
  for (const deadline = Date.now() + TRANSCRIPT_WAIT_MS; ; await sleep(25)) {
    const text = look();
    if (text !== null || Date.now() > deadline) return text;
  }
}
