import { expect, it } from "vitest";
import { compare } from "./compare.ts";
import { runChaos } from "./run.ts";

it("loses, doubles and mispairs nothing in a small run", { timeout: 400_000 }, async () => {
  const { faults, stored, volumes, mishaps } = await runChaos({ seed: 1, turnCount: 150, laptopCount: 2 });
  expect(faults).toEqual({
    lost: [],
    doubled: [],
    mispaired: [],
    wrong: [],
    "spool files left": [],
    "objects left": [],
  });
  expect(volumes).toBeGreaterThan(3);
  expect([stored > 120, mishaps["kill server"] > 0, mishaps["drop reply"] > 0]).toEqual([true, true, true]);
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
  ["a missing edit", (line) => [{ ...line, files_edited: [] }], ["wrong"]],
  ["the time of delivery", (line) => [{ ...line, prompted_at: new Date(9000).toISOString() }], ["wrong"]],
])("notices %s", (_, damage, kinds) => {
  const expected = { generation_id: "turn-1", prompt: "Question turn-1", files_edited: ["/a"] };
  const line = {
    ...expected,
    status: "prompt_only",
    response: null,
    prompted_at: new Date(5).toISOString(),
    responded_at: null,
  };
  const faults = compare([{ expected, events: [{ half: "prompt", fired: [0, 10] }] }], damage(line), () => false);
  expect(Object.keys(faults).filter((kind) => faults[kind].length > 0)).toEqual(kinds);
});
