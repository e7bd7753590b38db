import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { possibleWorkspaces, readTurn } from "../../../hook/transcripts/index.ts";
import { cursorRecords, PRIVATE } from "../../support/transcript-records.ts";
import { homeOf, turnNumber } from "./home.ts";

const FILE = ".cursor/projects/shop/agent-transcripts/chat/chat.jsonl";
const asks = (text) => ({ role: "user", message: { content: [{ type: "text", text }] } });

it("finds the workspace from the folder's name only when one folder fits", () => {
  const home = homeOf("cursor");
  const [cwd, twin] = [join(home.path, "My Clients", "acme.shop"), join(home.path, "my-clients-acme", "shop")];
  const transcript = home.write([turnNumber(1)], { cwd });
  expect(home.turns()).toMatchObject([{ cwd: null }]);
  mkdirSync(cwd, { recursive: true });
  expect(home.turns()).toMatchObject([{ cwd }]);
  mkdirSync(twin, { recursive: true });
  expect(home.turns()).toMatchObject([{ cwd: null }]);
  expect(possibleWorkspaces(transcript).sort()).toEqual([cwd, twin]);
});

it.each([
  ["Tuesday, Jun 9, 2026, 8:54 AM (UTC-7)", "2026-06-09T15:54:00.000Z"],
  ["Tuesday, June 9, 2026, 12:05 AM (UTC+5:30)", "2026-06-08T18:35:00.000Z"],
  ["some day", null],
])("reads the time %s", (time, started_at) => {
  const transcript = homeOf("cursor").put(FILE, [
    asks(`<timestamp>${time}</timestamp>\n<user_query>\nWhy?\n</user_query>`),
  ]);
  expect(readTurn(transcript).turn).toMatchObject({ prompts: ["Why?"], started_at, ended_at: null });
});

it("is not misled by an attached file that quotes the tag", () => {
  const text = `<attached_files>\n<user_query>\n${PRIVATE}\n</user_query>\n</attached_files>\n<user_query>\nWhy?\n</user_query>`;
  expect(readTurn(homeOf("cursor").put(FILE, [asks(text)])).turn.prompts).toEqual(["Why?"]);
});

it("ends a turn without turn_ended when the caller knows that it is over", () => {
  const transcript = homeOf("cursor").write([turnNumber(1)], { isOld: true });
  expect(readTurn(transcript).turn).toMatchObject({ finished: false, stop_status: null });
  expect(readTurn(transcript, { isOver: true }).turn).toMatchObject({ finished: true, stop_status: "completed" });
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
