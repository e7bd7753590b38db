import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { CWD, geminiHeader, geminiRecords, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const FILE = ".gemini/tmp/shop/chats/session-1.jsonl";
const HEADER = geminiHeader({ conversation: "main" });

/** What compression appends: a summary, and the history that it keeps, under new ids. */
function compression(timestamp) {
  const said = [`<state_snapshot>${PRIVATE}`, "Got it.", "Question 1", "Answer 1", "Question 2"];
  const copies = said.map((text, n) => ({
    id: `copy-${n}`,
    timestamp,
    type: n % 2 ? "gemini" : "user",
    content: [{ text }],
  }));
  return [...copies, { $patch: { removeIds: ["turn-1", "turn-2"] } }];
}

it("neither doubles nor loses a turn when history is compressed in the middle of one, or rewound", () => {
  const home = homeOf("gemini");
  const second = geminiRecords(turnNumber(2, { steps: [{ read: "a.ts" }, { text: "Answer 2" }] }), {});
  const records = [
    ...geminiRecords(turnNumber(1), {}),
    ...second.slice(0, -2),
    ...compression(second.at(-3).timestamp),
    ...second.slice(-2),
  ];
  home.put(FILE, [HEADER, ...records, { $rewindTo: "turn-2" }, ...geminiRecords(turnNumber(3), {})]);
  expect(home.turns().map((turn) => [turn.generation_id, ...answersOf(turn), turn.usage.output_tokens])).toEqual([
    ["turn-1", "Answer 1", 50],
    ["turn-2", "Answer 2", 100],
    ["turn-3", "Answer 3", 50],
  ]);
});

it("takes a subagent's task and the answer that it hands in", () => {
  const home = homeOf("gemini");
  const parent = home.put(FILE, [HEADER]);
  const handIn = {
    id: "call",
    name: "complete_task",
    args: { result: { response: "Three files." } },
    status: "success",
  };
  home.put(".gemini/tmp/shop/chats/main/child.jsonl", [
    { sessionId: "child", kind: "subagent" },
    {
      id: "task",
      type: "user",
      content: [{ text: `\n<loaded_context>${PRIVATE}</loaded_context>` }, { text: "Map it" }],
    },
    { id: "nudge", type: "user", content: [{ text: "You must finish now." }] },
    { id: "reply", type: "gemini", content: "", toolCalls: [handIn] },
  ]);
  expect(home.locate("main", parent.name).flatMap((source) => home.read(source).turns)).toMatchObject([
    {
      origin: "subagent",
      conversation_id: "main",
      prompts: ["Map it"],
      messages: [{ text: "Three files.", ends_stop: true }],
    },
  ]);
});

it("lists referenced files as attachments", () => {
  const home = homeOf("gemini");
  home.write([turnNumber(1, { prompt: "Sum up @notes.txt" })]);
  expect(home.turns()[0].attachments).toEqual([{ type: "file", file_path: `${CWD}/notes.txt` }]);
});

it("finds the workspace of a folder that is named by its hash, or says that it is unknown", () => {
  const home = homeOf("gemini");
  const folder = createHash("sha256").update(CWD).digest("hex");
  home.put(
    `.gemini/tmp/${folder}/chats/session-1.json`,
    JSON.stringify({ ...HEADER, messages: geminiRecords(turnNumber(1), { isOld: true }) }),
  );
  expect(home.turns()).toMatchObject([{ cwd: null, conversation_id: "main" }]);
  home.put(".gemini/trustedFolders.json", JSON.stringify({ "/elsewhere": "TRUST_FOLDER", [CWD]: "TRUST_FOLDER" }));
  expect(home.turns()).toMatchObject([{ cwd: CWD }]);
});

it("keeps the answers to its questions, a plan's rejection and a message in mid-turn", () => {
  const home = homeOf("gemini");
  const calls = (id, name, output) => ({
    ...{ id, type: "gemini", content: "", model: "gemini-2.5-pro" },
    toolCalls: [{ id, name, status: "success", result: [{ functionResponse: { response: { output } } }] }],
  });
  const [prompt, ...answer] = geminiRecords(turnNumber(1), {});
  const asked = calls("ask", "ask_user", JSON.stringify({ answers: { 0: "Eleven" } }));
  const steering = `User steering update:\n<user_input>\nMind the tests\n</user_input>\n${PRIVATE}`;
  home.put(FILE, [
    ...[HEADER, prompt, asked, asked],
    calls("plan", "exit_plan_mode", "Plan rejected. User feedback: Too long"),
    calls("read", "read_file", `Plan rejected. User feedback: ${PRIVATE}`),
    { id: "steer", type: "user", content: [{ text: steering }] },
    ...answer,
  ]);
  expect(home.turns()).toMatchObject([{ prompts: ["Question 1", "Eleven", "Too long", "Mind the tests"] }]);
});
