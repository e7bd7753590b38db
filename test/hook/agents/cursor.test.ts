import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { expect, it } from "vitest";
import { applicationData } from "../../../hook/agents/places.ts";
import { cursorRecords, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const FILE = ".cursor/projects/shop/agent-transcripts/chat/chat.jsonl";
const asks = (text) => ({ role: "user", message: { content: [{ type: "text", text }] } });
const answers = (text) => ({ ...asks(text), role: "assistant" });

function turnsOf(records) {
  const home = homeOf("cursor");
  return home.read(home.put(FILE, records)).turns;
}

/** Writes the editor's database, with one chat whose messages alternate between the person and the agent. */
function writeDatabase(home, chat, texts) {
  const path = join(applicationData({ home: home.path, env: {} }), "Cursor/User/globalStorage/state.vscdb");
  mkdirSync(dirname(path), { recursive: true });
  const database = new DatabaseSync(path);
  database.exec("CREATE TABLE cursorDiskKV (key TEXT PRIMARY KEY, value BLOB)");
  const put = (key, value) =>
    database.prepare("INSERT INTO cursorDiskKV VALUES (?, ?)").run(key, JSON.stringify(value));
  const headers = texts.map((_, n) => ({ bubbleId: `b${n}`, type: 1 + (n % 2) }));
  put(`composerData:${chat}`, { createdAt: turnNumber(1).at, fullConversationHeadersOnly: headers });
  for (const [n, text] of texts.entries()) {
    if (text !== null) put(`bubbleId:${chat}:b${n}`, { ...headers[n], text, codeBlocks: [PRIVATE] });
  }
  database.close();
}

it("finds the workspace from the folder's name only when one folder fits", () => {
  const home = homeOf("cursor");
  const [cwd, twin] = [join(home.path, "My Clients", "acme.shop"), join(home.path, "my-clients-acme", "shop")];
  home.write([turnNumber(1)], { cwd });
  expect(home.turns()).toMatchObject([{ cwd: null }]);
  mkdirSync(cwd, { recursive: true });
  expect(home.turns()).toMatchObject([{ cwd }]);
  mkdirSync(twin, { recursive: true });
  expect(home.turns()).toMatchObject([{ cwd: null }]);
  expect(home.turns()[0].folders.sort()).toEqual([cwd, twin]);
});

it.each([
  ["Tuesday, Jun 9, 2026, 8:54 AM (UTC-7)", "2026-06-09T15:54:00.000Z"],
  ["Tuesday, June 9, 2026, 12:05 AM (UTC+5:30)", "2026-06-08T18:35:00.000Z"],
  ["some day", null],
])("reads the time %s", (time, started_at) => {
  const [turn] = turnsOf([asks(`<timestamp>${time}</timestamp>\n<user_query>\nWhy?\n</user_query>`)]);
  expect(turn).toMatchObject({ prompts: ["Why?"], started_at, ended_at: null });
});

it("is not misled by an attached file that quotes the tag", () => {
  const text = `<attached_files>\n<user_query>\n${PRIVATE}\n</user_query>\n</attached_files>\n<user_query>\nWhy?\n</user_query>`;
  expect(turnsOf([asks(text)])[0].prompts).toEqual(["Why?"]);
});

it("does not take Cursor's own prompt for the person's", () => {
  const own =
    "<user_query>Briefly inform the user about the task result and perform any follow-up actions (if needed).</user_query>";
  const turns = turnsOf([
    asks("<user_query>Build</user_query>"),
    answers("Started."),
    asks(own),
    answers("It passed."),
  ]);
  expect(turns.map(({ origin }) => origin)).toEqual(["user", "system"]);
});

it("finds a chat that has no workspace", () => {
  const home = homeOf("cursor");
  home.put(FILE.replace("shop/", ""), cursorRecords(turnNumber(1), {}));
  expect(home.turns()).toMatchObject([{ prompts: ["Question 1"], cwd: null }]);
});

it("sends a duplicated chat's turns once, and what it then adds", async () => {
  const home = homeOf("cursor");
  home.write([turnNumber(1), turnNumber(2)], { conversation: "a-first" });
  home.write([turnNumber(1), turnNumber(2), turnNumber(3)], { conversation: "b-duplicate" });
  expect((await home.backfill()).turns.map(({ conversation_id, prompts }) => [conversation_id, ...prompts])).toEqual([
    ["a-first", "Question 1"],
    ["a-first", "Question 2"],
    ["b-duplicate", "Question 3"],
  ]);
});

it("reads a chat from the editor's database, where a lost prompt gives its answer to no other", () => {
  const home = homeOf("cursor");
  writeDatabase(home, "chat", ["First?", "One.", null, "Two."]);
  expect(home.turns().map((turn) => [turn.prompts, answersOf(turn)])).toEqual([
    [["First?"], ["One."]],
    [[], ["Two."]],
  ]);
  expect(JSON.stringify(home.turns())).not.toContain(PRIVATE);
  home.write([turnNumber(1)], { conversation: "chat" });
  expect(home.turns()).toMatchObject([{ prompts: ["Question 1"] }]);
});

it("puts a subagent in its parent's conversation, under another id", () => {
  const home = homeOf("cursor");
  for (const file of [FILE, FILE.replace("chat.jsonl", "subagents/child.jsonl")])
    home.put(file, cursorRecords(turnNumber(1), {}));
  expect(
    home
      .turns()
      .map((turn) => [turn.origin, turn.conversation_id])
      .sort(),
  ).toEqual([
    ["subagent", "chat"],
    ["user", "chat"],
  ]);
});
