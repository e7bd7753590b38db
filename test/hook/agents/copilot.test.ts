import { expect, it } from "vitest";
import { copilotHeader, copilotRecords } from "../../support/more-records.ts";
import { CWD, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const fileOf = (id) => `.copilot/session-state/${id}/events.jsonl`;
const HEADER = copilotHeader({ conversation: "main" });
const recordsOf = (n, fields, options = {}) => copilotRecords(turnNumber(n, fields), options);
const event = (type, data, more) => ({ type, data, id: type, ...more });

it("parts a subagent's records from its parent's, and resumes only where none is under way", () => {
  const home = homeOf("copilot");
  const child = recordsOf(2, { steps: [{ edit: "a.md" }, { text: "Written." }] }, { agentId: "child" });
  const ended = event("subagent.completed", {}, { agentId: "child" });
  const records = [...recordsOf(1), ...child.slice(0, 4), ...recordsOf(3), ...child.slice(4), ended, ...recordsOf(4)];
  home.put(fileOf("main"), [HEADER, ...records]);
  const [source] = home.locate("main");
  expect(
    home.read(source).turns.map((turn) => [turn.origin, turn.cursor !== null, turn.files_edited, ...answersOf(turn)]),
  ).toEqual([
    ["user", true, [], "Answer 1"],
    ["subagent", false, [`${CWD}/a.md`], "Written."],
    ["user", false, [], "Answer 3"],
    ["user", true, [], "Answer 4"],
  ]);
  expect([home.locate("other"), home.locate("../../..")]).toEqual(["missing", []]);
});

it("counts a fork's copies and a compaction once", async () => {
  const home = homeOf("copilot");
  const compactionTokensUsed = { inputTokens: 900, outputTokens: 9 };
  const first = [
    ...recordsOf(1),
    event(
      "session.compaction_complete",
      { compactionTokensUsed, summaryContent: PRIVATE },
      { timestamp: recordsOf(1).at(-1).timestamp },
    ),
  ];
  const startTime = new Date(turnNumber(2).at).toISOString();
  home.put(fileOf("fork"), [copilotHeader({ conversation: "fork", startTime }), ...first, ...recordsOf(2)]);
  home.put(fileOf("main"), [HEADER, ...first]);
  const { turns } = await home.backfill();
  expect(turns.map((turn) => `${turn.conversation_id} ${turn.origin} ${turn.usage.input_tokens}`).sort()).toEqual([
    "fork user 1130",
    "main system 900",
    "main user 1130",
  ]);
});

it("keeps all that was typed, and takes a notice or a skill for no prompt", () => {
  const home = homeOf("copilot");
  const first = recordsOf(1, {
    steps: [
      { read: "a", output: "User selected: Eleven" },
      { read: "b", output: `User selected: ${PRIVATE}` },
      { text: "So." },
    ],
  });
  first[3].data.toolRequests[0].name = "ask_user";
  first.splice(
    5,
    0,
    event("permission.completed", { result: { feedback: "Not that file" } }),
    event("user.message", { content: PRIVATE, source: "skill-pdf" }),
    event("user.message", { content: "Mind the tests", delivery: "steering" }),
  );
  home.put(fileOf("main"), [
    HEADER,
    ...first,
    event("system.notification", { content: PRIVATE }),
    ...recordsOf(2).slice(1),
  ]);
  expect(home.turns()).toMatchObject([
    { prompts: ["Question 1", "Eleven", "Not that file", "Mind the tests"], stop_status: "completed" },
    { origin: "system", prompts: [], messages: [{ text: "Answer 2" }] },
  ]);
});

it("shares an old version's input among the turns of its process, by their calls", () => {
  const home = homeOf("copilot");
  const turns = [
    recordsOf(1, {}, { isOld: true }),
    recordsOf(2, { steps: [{ read: "a" }, { text: "So." }] }, { isOld: true }),
  ];
  const modelMetrics = {
    "claude-sonnet-4.5": { requests: { count: 3 }, usage: { inputTokens: 1000, outputTokens: 150 } },
  };
  home.put(fileOf("main"), [
    HEADER,
    ...turns.flatMap((records) => records.slice(0, -1)),
    event("session.shutdown", { modelMetrics }),
  ]);
  expect(home.turns()).toMatchObject([
    { usage: { input_tokens: 333, output_tokens: 50 } },
    { usage: { input_tokens: 667, output_tokens: 100 }, cursor: null },
  ]);
});
