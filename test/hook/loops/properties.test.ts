// Any events in any order, repeats included, against bounds that are worked out from the events alone.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { advance, emptyRuleSet } from "../../../hook/loops/engine.ts";
import { startLearn } from "../../../hook/loops/learn.ts";
import { startReview } from "../../../hook/loops/review.ts";
import { startUntil } from "../../../hook/loops/until.ts";
import { runs } from "../../support/runs.ts";

const MINUTE = 60_000;
const often = (usual, ...rare) => fc.oneof({ weight: 8, arbitrary: fc.constant(usual) }, fc.constantFrom(...rare));
const event = (kind, fields = {}) =>
  fc.record({ kind: fc.constant(kind), conversation: often("a", "b"), generation: fc.nat(9).map(String), ...fields });

const NOTES = "/shop/AGENTS.md";
const digest = fc.option(fc.nat(12).map(String), { freq: 3 });

const anyEvent = fc.oneof(
  { weight: 2, arbitrary: event("prompt", { text: often("Fix it", "Go on", "") }) },
  {
    weight: 6,
    arbitrary: event("response", { text: often("Working.", "Other.", "Shall I?", "<promise>DONE</promise>") }),
  },
  { weight: 3, arbitrary: event("edit", { files: often(["/shop/a.ts"], [NOTES], []), digest }) },
  {
    weight: 2,
    arbitrary: event("delegation", {
      subagent: fc.constantFrom("reviewer", "explore"),
      isCompleted: often(true, false),
      files: fc.constantFrom([], ["/shop/a.ts"], [NOTES]),
      digest,
    }),
  },
  {
    weight: 12,
    arbitrary: event("stop", { status: often("completed", "aborted", "error", null), loopCount: often(0, 1, 2, null) }),
  },
);

const step = fc.record({
  event: anyEvent,
  minutes: fc.nat(3),
  growth: often(1, 0, 0, -2),
  isReadable: often(true, false),
});
/** Chance alone would hardly ever give three orderly turns that say the same. */
const equalTurns = fc.nat(999).map((from) =>
  [0, 1, 2].flatMap((index) =>
    [
      { kind: "response", text: "Working." },
      { kind: "stop", status: "completed", loopCount: 1 },
    ].map((fields) => ({
      event: { ...fields, conversation: "a", generation: `${from}.${index}` },
      ...{ minutes: 0, growth: 1, isReadable: true },
    })),
  ),
);
const steps = fc
  .array(fc.oneof({ weight: 25, arbitrary: step }, equalTurns), { minLength: 10, maxLength: 70, size: "max" })
  .map((list) => list.flat());
const settings = fc.record({
  max: fc.integer({ min: 1, max: 5 }),
  turns: fc.integer({ min: 1, max: 3 }),
  minutes: fc.nat(10),
});

/** Each step with its time, its transcript's size, whether it was seen before, and what the three rules decided. */
function play(sequence, { max, turns, minutes }) {
  const rules = {
    until: startUntil("DONE", max),
    learn: startLearn({ turns, minutes }, false, 0),
    review: startReview("reviewer"),
  };
  let [set, now, size] = [{ ...emptyRuleSet("/shop"), rules }, 0, 0];
  const seen = new Set();
  return sequence.map(({ event, minutes, growth, isReadable }) => {
    now += minutes * MINUTE;
    size += growth;
    const isRepeat = event.digest !== null && seen.size === seen.add(event.digest ?? JSON.stringify(event)).size;
    const frozen = JSON.stringify(set);
    const result = advance(
      set,
      { ...event, transcript: isReadable ? { path: "t", size, changedAt: now } : null },
      { now, isAnswered: false },
    );
    if (JSON.stringify(set) !== frozen) throw new Error("a rule changed its input");
    set = JSON.parse(JSON.stringify(result.set));
    const asking = result.decisions.filter(({ action }) => action === "follow_up").map(({ rule }) => rule);
    return { ...event, now, size, isReadable, isRepeat, asking, reasons: result.decisions.map(({ reason }) => reason) };
  });
}

/** `check` returns how many follow-ups it examined, so that a run which meets none cannot pass. */
async function holds(check, numRuns = runs(400)) {
  let examined = 0;
  const property = fc.property(steps, settings, (sequence, chosen) => {
    examined += check(play(sequence, chosen), chosen, sequence);
  });
  await fc.assert(property, { seed: 6, numRuns, endOnFailure: true });
  expect(examined).toBeGreaterThan(runs(100));
}

const askedBy = (played, rule) => played.flatMap((step, index) => (step.asking.includes(rule) ? index : []));

test("the sequences reach every decision, and edits that are repeats or a subagent's", async () => {
  const played = [];
  await holds((some) => played.push(...some), 400);
  expect([...new Set(played.flatMap(({ reasons }) => reasons))].sort().join(" ")).toBe(
    "already_asked edits_unreviewed failed interrupted limit_reached no_review_reported no_transcript other_loop " +
      "other_rule promise_made promise_not_made prompt_typed question_asked stalled too_soon transcript_unchanged update_due",
  );
  expect(played.some(({ kind, isRepeat }) => kind === "edit" && isRepeat)).toBe(true);
  expect(played.some(({ kind, files }) => kind === "delegation" && files.length > 0)).toBe(true);
});

test("only a new, completed stop is followed up, and once", () =>
  holds((played) => {
    const answered = played.filter(({ asking }) => asking.length > 0);
    for (const step of answered) {
      expect([step.kind, step.status, step.isRepeat, step.asking.length]).toEqual(["stop", "completed", false, 1]);
    }
    return answered.length;
  }));

test("repeating prompts, stops, edits and subagents changes no follow-up", () =>
  holds((played, chosen, sequence) => {
    const again = (step) =>
      ["prompt", "stop"].includes(step?.event.kind) || step?.event.digest ? { ...step, minutes: 0, growth: 0 } : [];
    const repeated = sequence.flatMap((step, index) => [step, again(step), again(sequence[index - 3])].flat());
    const followUps = (all) => all.filter(({ asking }) => asking.length > 0);
    expect(followUps(play(repeated, chosen))).toEqual(followUps(played));
    return followUps(played).length;
  }));

test("until stays within its limit and its conversation, and stays over", () =>
  holds((played, { max }) => {
    const asked = askedBy(played, "until");
    const start = played.findIndex(({ kind, text }) => kind === "prompt" && text !== "");
    const earlier = played
      .slice(0, start)
      .filter(({ isRepeat, generation }) => !isRepeat && generation !== played[start]?.generation)
      .map(({ generation }) => generation);
    const isOwn = (step) => step.conversation === played[start].conversation;
    const isEnding = (step) =>
      step.kind === "prompt"
        ? !step.isRepeat
        : !earlier.includes(step.generation) &&
          (step.text?.includes("DONE") || (step.kind === "stop" && step.status !== "completed"));
    expect(asked.length).toBeLessThan(max);
    for (const index of asked) {
      expect(start >= 0 && index > start && isOwn(played[index])).toBe(true);
      expect(
        played
          .slice(start + 1, index)
          .filter(isOwn)
          .filter(isEnding),
      ).toEqual([]);
    }
    return asked.length;
  }));

test("learn asks only when turns, time and the transcript all agree", () =>
  holds((played, { turns, minutes }) => {
    const asked = askedBy(played, "learn");
    for (const [count, index] of asked.entries()) {
      const last = asked[count - 1] ?? -1;
      const counted = played
        .slice(last + 1, index + 1)
        .filter((step) => step.status === "completed" && step.loopCount === 0 && !step.isRepeat);
      expect(counted.length).toBeGreaterThanOrEqual(turns);
      if (last < 0) continue;
      expect(played[index].now - played[last].now).toBeGreaterThanOrEqual(minutes * MINUTE);
      // A transcript that shrank, or could not be read, grows from there.
      const looks = played
        .slice(last, index)
        .filter((step) => step.status === "completed" && !step.isRepeat && step.isReadable);
      const least = Math.min(played[last].isReadable ? Infinity : -Infinity, ...looks.map(({ size }) => size));
      expect(played[index].isReadable && played[index].size > least).toBe(true);
    }
    return asked.length;
  }));

test("review asks only about an unreviewed edit, at most twice, and once between two prompts", () =>
  holds((played) => {
    const asked = askedBy(played, "review");
    for (const index of asked) {
      const before = played.slice(0, index).filter(({ conversation }) => conversation === played[index].conversation);
      const isReview = ({ subagent, isCompleted }) => subagent === "reviewer" && isCompleted;
      const isEdit = ({ kind, subagent, files }) => kind === "edit" || (subagent === "explore" && files.length > 0);
      const latestWork = before.findLastIndex((step) => !step.isRepeat && (isEdit(step) || isReview(step)));
      expect(isEdit(before[latestWork] ?? {})).toBe(true);
      expect(askedBy(before.slice(latestWork), "review").length).toBeLessThan(2);
      const latest = before.findLast(
        (step) => step.asking.includes("review") || (step.kind === "prompt" && !step.isRepeat),
      );
      expect(latest?.kind).not.toBe("stop");
    }
    return asked.length;
  }));
