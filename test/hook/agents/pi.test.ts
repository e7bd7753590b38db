import { expect, it } from "vitest";
import { piHeader, piRecords } from "../../support/more-records.ts";
import { CWD, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const fileOf = (id) => `.pi/agent/sessions/--shop--/2026_${id}.jsonl`;
const HEADER = piHeader({ conversation: "main" });
const recordsOf = (n, fields) => piRecords(turnNumber(n, fields), {});
const timeOf = (n) => new Date(turnNumber(n).at).toISOString();

it("counts a fork's copies and a compaction once, each call with Pi's own cost", async () => {
  const home = homeOf("pi");
  const usage = { input: 900, output: 9, cost: { total: 0.5 } };
  const first = [...recordsOf(1), { type: "compaction", timestamp: timeOf(2), summary: PRIVATE, usage }];
  home.put(fileOf("fork"), [
    piHeader({ conversation: "fork" }, { parentSession: "x", timestamp: timeOf(3) }),
    ...first,
    ...recordsOf(3),
  ]);
  home.put(fileOf("main"), [HEADER, ...first]);
  const { turns } = await home.backfill();
  const costs = turns.map((turn) => `${turn.conversation_id} ${turn.origin} ${turn.usage_by_model[0].agent_cost_usd}`);
  expect(costs.sort()).toEqual(["fork user 0.01", "main system 0.5", "main user 0.01"]);
});

it("joins a message in mid-turn to its turn, but not one after a crash", () => {
  const home = homeOf("pi");
  const working = { steps: [{ read: "a" }] };
  const records = [
    recordsOf(1, working),
    recordsOf(2, { at: turnNumber(1).at + 120 }),
    recordsOf(3, working),
    recordsOf(4),
  ];
  home.put(fileOf("main"), [HEADER, ...records.flat()]);
  expect(home.turns().map((turn) => [turn.prompts, answersOf(turn)])).toEqual([
    [["Question 1", "Question 2"], ["Answer 2"]],
    [["Question 3"], []],
    [["Question 4"], ["Answer 4"]],
  ]);
});

it.for([
  [`<skill name="pdf" location="/s/SKILL.md">\n${PRIVATE}\n</skill>\n\nMerge them`, "/skill:pdf Merge them", []],
  [
    `piped\n<file name="${CWD}/a">\n${PRIVATE}\n</file>\n<file name="${CWD}/b"></file>\nSum up`,
    "piped\n\nSum up",
    ["a", "b"],
  ],
  ['What does <file name="a"> mean?', 'What does <file name="a"> mean?', []],
])("takes only what was typed from %j", ([content, typed, files]) => {
  const home = homeOf("pi");
  const [prompt, ...rest] = recordsOf(1);
  home.put(fileOf("main"), [HEADER, { ...prompt, message: { ...prompt.message, content } }, ...rest]);
  expect(home.turns()).toMatchObject([
    { prompts: [typed], attachments: files.map((name) => ({ file_path: `${CWD}/${name}` })) },
  ]);
});

it("finds sessions in the folder that its settings name", () => {
  const home = homeOf("pi");
  home.put(".pi/agent/settings.json", '{"sessionDir": "~/chats"}');
  home.put("chats/2026_my_own_id.jsonl", [HEADER, ...recordsOf(1)]);
  expect(home.turns()).toMatchObject([{ conversation_id: "my_own_id" }]);
});
