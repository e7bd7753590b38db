// Any payloads of the agents that do not count their stops, through their adapters, against bounds that no order may pass.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { agentNamed } from "../../../hook/agents/index.ts";
import { emptyRuleSet } from "../../../hook/loops/engine.ts";
import { startLearn } from "../../../hook/loops/learn.ts";
import { startReview } from "../../../hook/loops/review.ts";
import { startUntil } from "../../../hook/loops/until.ts";
import { advanceAll } from "../../../hook/loops/workspace.ts";
import { recognize } from "../../../schema/normalize.ts";

const often = (usual, ...rare) => fc.oneof({ weight: 8, arbitrary: fc.constant(usual) }, fc.constantFrom(...rare));
const act = fc.record({
  what: fc.oneof(
    ...Object.entries({ stop: 14, edit: 5, prompt: 2, failure: 1, review: 1, notice: 1 }).map(([what, weight]) => ({
      weight,
      arbitrary: fc.constant(what),
    })),
  ),
  session_id: often("a", "b"),
  id: often("one", "two"),
  isActive: often(true, false),
  text: fc.constantFrom("Red.", "Red.", "Red.", "Other.", "Other.", "", "<promise>DONE</promise>"),
});

const stopHooks = (idField, failure, tool) => (act) => ({
  [idField]: act.id,
  ...{
    prompt: { hook_event_name: "UserPromptSubmit", prompt: "Fix it" },
    notice: {
      hook_event_name: "UserPromptSubmit",
      prompt: "<task-notification>",
      agent_id: idField === "turn_id" ? "sub" : undefined,
    },
    stop: { hook_event_name: "Stop", stop_hook_active: act.isActive, last_assistant_message: act.text },
    failure: { hook_event_name: failure },
    edit: { hook_event_name: "PostToolUse", tool_name: tool },
    review: { hook_event_name: "SubagentStop", agent_type: "reviewer", agent_id: "sub" },
  }[act.what],
});
const PAYLOADS = {
  "claude-code": stopHooks("prompt_id", "StopFailure", "Edit"),
  codex: stopHooks("turn_id", "Interrupt", "apply_patch"),
  gemini: ({ what, isActive, text }) => ({
    ...{ timestamp: "2026-06-01T10:00:00Z", prompt: "Fix it" },
    ...{
      prompt: { hook_event_name: "BeforeAgent" },
      notice: { hook_event_name: "BeforeAgent", prompt: "Another hook's follow-up" },
      stop: { hook_event_name: "AfterAgent", stop_hook_active: isActive, prompt_response: text },
      failure: { hook_event_name: "SessionEnd" },
      edit: { hook_event_name: "AfterTool", tool_name: "replace" },
      review: { hook_event_name: "AfterTool", tool_name: "invoke_agent", tool_input: { agent_name: "reviewer" } },
    }[what],
  }),
};

/** Each act with the rules that asked for another turn at it. The rules are set in two folders of one workspace. */
function play(agent, acts, max) {
  const others = { review: startReview("reviewer"), learn: startLearn({ turns: 1, minutes: 0 }, false, 0) };
  let sets = [
    { ...emptyRuleSet("/shop"), rules: others },
    { ...emptyRuleSet("/shop/src"), rules: { until: startUntil("DONE", max) } },
  ];
  return acts.map((act, now) => {
    const payload = JSON.parse(JSON.stringify({ session_id: act.session_id, ...PAYLOADS[agent](act) }));
    const read = agentNamed(agent).loops.read(recognize(payload, { agent }), { agent, conversation: act.session_id });
    if (!read) return { ...act, asking: [] };
    const signal = { ...read, transcript: { path: "t", size: now, changedAt: now } };
    const outcome = advanceAll(sets, signal, { now, hookStartedAt: act.isCopy ? now - 2 : now, transcripts: null });
    sets = JSON.parse(JSON.stringify(outcome.sets));
    return { ...act, asking: outcome.decisions.flatMap(({ action, rule }) => (action === "follow_up" ? rule : [])) };
  });
}

describe.for(Object.keys(PAYLOADS))("%s", (agent) => {
  const task = { what: "prompt", session_id: "a", id: "one" };
  const stop = { what: "stop", session_id: "a", id: "one", isActive: true, text: "Red." };

  test("no sequence gets until past its limit, its promise or a failure, and only a stop gets a follow-up", async () => {
    let atLimit = 0;
    const acts = fc.array(act, { minLength: 10, maxLength: 40, size: "max" });
    const property = fc.property(acts, fc.integer({ min: 1, max: 5 }), (sequence, max) => {
      const played = play(agent, [task, { ...stop, isActive: false }, ...sequence], max);
      expect(played.filter(({ what, asking }) => asking.length > (what === "stop" ? 1 : 0))).toEqual([]);
      const own = played.filter(({ session_id }) => session_id === "a");
      const end = own.findIndex(({ what, text }) => what === "failure" || (what === "stop" && text.includes("DONE")));
      const allowed = own
        .slice(0, end < 0 ? undefined : end)
        .filter(({ what }) => what === "stop")
        .slice(0, max - 1);
      const asked = played.filter(({ asking }) => asking.includes("until"));
      expect(asked.filter((step) => !allowed.includes(step))).toEqual([]);
      if (max > 2 && asked.length === max - 1) atLimit++;
    });
    await fc.assert(property, { seed: 15, numRuns: 150, endOnFailure: true });
    expect(atLimit).toBeGreaterThan(10);
  });

  test("a hook that is registered twice counts each stop once", () => {
    const acts = [task, ...[false, true, true].map((isActive, index) => ({ ...stop, isActive, text: `${index}` }))];
    const twice = acts.flatMap((one) => [one, { ...one, isCopy: true }]);
    const asking = play(agent, twice, 3).map((step) => step.asking.join());
    expect(asking).toEqual(["", "", "until", "", "until", "", "learn", ""]);
  });

  test("equal stops each count, and all rules together come to an end", () => {
    const again = Array(30)
      .fill([{ ...stop, what: "edit" }, stop])
      .flat();
    const asking = play(agent, [task, { ...stop, isActive: false }, ...again], 5).flatMap((step) => step.asking);
    expect(asking).toEqual(["until", "until", "until", "until", "review", "learn"]);
  });
});
