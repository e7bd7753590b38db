import { describe, expect, it } from "vitest";
import { matchTurns, sketchAnswer, sketchPrompt } from "../../schema/match.ts";

const ms = (seconds) => (seconds === null ? null : seconds * 1000);
const sketch = (id, prompt, answer, [from, to = null]) => ({
  ...{ id, startedAt: ms(from), endedAt: ms(to) },
  ...{ prompt: prompt && sketchPrompt(prompt), answer: sketchAnswer([answer ?? []].flat()) },
});
const read = (id, prompt, answer, times, more) => ({
  ...sketch(id, prompt, answer, times),
  ...{ isAborted: false, seenAt: Infinity, ...more },
});
const hook = (id, prompt, answer, times, historyId = null) => ({ ...sketch(id, prompt, answer, times), historyId });
const pairsOf = (history, hooks) =>
  matchTurns(history, hooks)
    .map((pair) => `${pair.read.id}${pair.isSure ? "=" : "?"}${pair.hooked.id}`)
    .sort();

describe("a history with exact times", () => {
  const history = [read("a", "yes", "Done.", [0, 5]), read("b", "yes", "Done.", [300, 305])];

  it.each([
    { at: 5.2, pairs: ["a=h"] },
    { at: 305.2, pairs: ["b=h"] },
    { at: 60, pairs: ["a?h"] },
    { at: 200, pairs: [] },
  ])("gives a hook at second $at to the turn that had just ended", ({ at, pairs }) => {
    expect(pairsOf(history, [hook("h", "yes", "Done.", [at, at])])).toEqual(pairs);
  });

  it("gives no hook to a turn with other texts, or to one that was interrupted", () => {
    expect(pairsOf(history, [hook("h", "no", "Stopped.", [5, 5])])).toEqual([]);
    expect(pairsOf([read("a", "yes", null, [0, 5], { isAborted: true })], [hook("h", "yes", "Done.", [6, 6])])).toEqual(
      [],
    );
  });

  it("knows an answer that a hook gives with all that was said", () => {
    expect(
      pairsOf([read("a", "x", ["Looking.", "Done."], [0, 5])], [hook("h", null, "Looking. \nDone.", [5, 5])]),
    ).toEqual(["a=h"]);
  });
});

describe("a history without them", () => {
  it("tells equal prompts apart by their answers, and equal turns by their minute", () => {
    const history = [read("a", "yes", "One.", [0]), read("b", "yes", "Two.", [0]), read("c", "yes", "One.", [600])];
    expect(pairsOf(history, [hook("h", "yes", "One.", [10]), hook("i", "yes", "Two.", [20])])).toEqual(["a=h", "b=i"]);
  });

  it("gives hooks the last of equal turns, and keeps a pair that was made", () => {
    const history = ["a", "b", "c"].map((id) => read(id, "yes", "Done.", [null]));
    expect(pairsOf(history, [hook("h", "yes", "Done.", [1]), hook("i", "yes", "Done.", [2])])).toEqual(["b=h", "c=i"]);
    expect(pairsOf(history, [hook("h", "yes", "Done.", [1], "c"), hook("i", "yes", "Done.", [2])])).toEqual([
      "b=i",
      "c=h",
    ]);
  });

  it("leaves a running turn its own record, though an earlier follow-up gave the same answer", () => {
    const history = [read("a", "Run the tests", "Done.", [0]), read("b", "Once more", "Done.", [0])];
    expect(pairsOf(history, [hook("h", null, "Done.", [10]), hook("i", "Once more", null, [20])])).toEqual([
      "a=h",
      "b?i",
    ]);
  });

  it("doubts a pair that shares only its prompt, and makes none with a turn that was read before the hook ran", () => {
    expect(pairsOf([read("a", "yes", "Done.", [0])], [hook("h", "yes", null, [10])])).toEqual(["a?h"]);
    expect(pairsOf([read("a", "yes", "Done.", [0], { seenAt: 5000 })], [hook("h", "yes", "Done.", [10])])).toEqual([]);
  });
});
