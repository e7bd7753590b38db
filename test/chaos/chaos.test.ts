import { expect, it } from "vitest";
import { compare } from "./compare.ts";
import { runChaos } from "./run.ts";

it("loses, doubles, mispairs, moves and brings back nothing in a small run", { timeout: 400_000 }, async () => {
  const { faults, stored, volumes, mishaps } = await runChaos({ seed: 1, turnCount: 150, laptopCount: 2 });
  expect(faults).toEqual({
    lost: [],
    doubled: [],
    mispaired: [],
    moved: [],
    "brought back": [],
    "details never sent": [],
    wrong: [],
    "spool files left": [],
    "objects left": [],
  });
  expect(Math.min(mishaps["copied transcript"], mishaps["member's erasure"])).toBeGreaterThan(2);
  expect(volumes).toBeGreaterThan(3);
  expect([stored > 80, mishaps["kill server"] > 0, mishaps["drop reply"] > 0]).toEqual([true, true, true]);
  const batchFaults = ["drop request", "drop reply", "repeat", "cut request", "cut batch", "cut reply"];
  expect(batchFaults.filter((fault) => !mishaps[`${fault} (batch)`])).toEqual([]);
});

it.each([
  ["nothing", (line) => [line], []],
  ["a missing exchange", () => [], ["lost"]],
  ["a second row", (line) => [line, line], ["doubled"]],
  [
    "a text joined to itself",
    (line) => [{ ...line, prompt: `${line.prompt}\n\n${line.prompt}` }],
    ["doubled", "wrong"],
  ],
  ["another turn's response", (line) => [{ ...line, response: "Answer turn-2" }], ["mispaired", "wrong"]],
  ["another's name", (line) => [{ ...line, user: "copier" }], ["moved"]],
  ["a missing edit", (line) => [{ ...line, files_edited: [] }], ["wrong"]],
  ["the time of delivery", (line) => [{ ...line, prompted_at: new Date(9000).toISOString() }], ["wrong"]],
  ["an erased exchange", (line) => [line], ["brought back"], { erasedBy: "id" }],
  ["an erased user's exchange", (line) => [line], ["brought back"], { user: "leaver" }],
])("notices %s", (_, damage, kinds, more = {}) => {
  const expected = { generation_id: "turn-1", prompt: "Question turn-1", files_edited: ["/a"] };
  const line = {
    ...expected,
    status: "prompt_only",
    response: null,
    prompted_at: new Date(5).toISOString(),
    responded_at: null,
  };
  const turn = { expected, user: "dev", events: [{ half: "prompt", fired: [0, 10] }], ...more };
  const faults = compare([turn], damage(line), () => false, { user: "leaver", from: 1000, to: 1010 });
  expect(Object.keys(faults).filter((kind) => faults[kind].length > 0)).toEqual(kinds);
});
