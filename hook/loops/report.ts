import { LOOP_DECISION_EVENT, type LoopDecisionPayload } from "../../schema/event.ts";
import type { Place } from "../agents/loop-adapter.ts";
import { addIncoming } from "../spool/incoming.ts";
import { spoolFor } from "../spool/layout.ts";
import { wakeSender } from "../spool/wake.ts";
import { requireConfig } from "../system/config.ts";
import type { Home } from "../system/home.ts";
import type { RuleDecision } from "./engine.ts";

/** What a decision repeats of the event that led to it. */
type DecisionContext = Place & { roots: string[]; userEmail: string | null };

/** Spools each decision for the server. A follow-up's text stays on the laptop. */
export async function reportDecisions(home: Home, decisions: RuleDecision[], about: DecisionContext): Promise<void> {
  if (decisions.length === 0) return;
  const spool = spoolFor(home, requireConfig(home).url);
  for (const { rule, action, reason, detail, generation } of decisions) {
    const payload: LoopDecisionPayload = {
      hook_event_name: LOOP_DECISION_EVENT,
      conversation_id: about.conversation,
      generation_id: generation ?? about.conversation,
      workspace_roots: about.roots,
      user_email: about.userEmail,
      rule,
      action,
      reason,
      detail,
    };
    addIncoming(spool, { agent: about.agent, event: LOOP_DECISION_EVENT }, JSON.stringify(payload));
  }
  await wakeSender(home);
}
