import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { describe, expect, it, onTestFinished } from "vitest";
import { openCodeMessages } from "../../support/opencode-history.ts";
import { CWD, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const DATABASE = ".local/share/opencode/opencode.db";
const promptsAndAnswers = (turns) => turns.map((turn) => [turn.prompts, answersOf(turn), turn.stop_status]);
const WORKING = { steps: [{ text: "Looking.", read: "a" }] };

describe.each([false, true])("in files: %s", (isOld) => {
  it("gives whole turns and a subagent's, from the start or a cursor, and nothing private", () => {
    const home = homeOf("opencode");
    const steps = [
      { text: "Trying.", edit: "a" },
      { edit: "b", fails: true },
      { text: "Red.", sentBack: true },
      { text: "Green." },
    ];
    const ends = ["aborted", "error"].map((end, n) => turnNumber(n + 2, { ...WORKING, end }));
    home.write([turnNumber(1, { prompt: '"Fix \\"it\\" now"\n', steps }), ...ends], { isOld });
    home.write([turnNumber(4)], { isOld, conversation: "child", parentID: "conversation-1", created: 2 });
    home.write([turnNumber(5)], { isOld, conversation: "other" });
    const sources = home.locate("conversation-1");
    const turns = sources.flatMap((source) => home.read(source).turns);
    expect(promptsAndAnswers(turns)).toEqual([
      [['Fix "it" now'], ["Red.", "Green."], "completed"],
      [["Question 2"], [], "aborted"],
      [["Question 3"], [], "error"],
      [["Question 4"], ["Answer 4"], "completed"],
    ]);
    expect(turns[0]).toMatchObject({
      files_edited: [`${CWD}/a`],
      iterations: [{}, {}],
      usage: { input_tokens: 4520, output_tokens: 200 },
    });
    expect(turns[0].usage_by_model).toMatchObject([{ provider: "anthropic", agent_cost_usd: 0.04 }]);
    expect(turns[3]).toMatchObject({ origin: "subagent", conversation_id: "conversation-1" });
    expect(home.read(sources[0], turns[1].cursor).turns).toEqual(turns.slice(1, 3));
    expect(JSON.stringify(turns)).not.toContain(PRIVATE);
  });

  it("counts a fork's copies and a compaction once", async () => {
    const home = homeOf("opencode");
    const first = (id) => {
      const [asked, summary] = openCodeMessages(turnNumber(2, { id: `${id}-c`, steps: [{ text: PRIVATE }] }));
      const compaction = [
        { ...asked, parts: [{ type: "compaction" }] },
        { ...summary, summary: true },
      ];
      return [turnNumber(1, { id }), { messages: compaction }];
    };
    home.write(first("original"), { isOld });
    home.write([...first("copy"), turnNumber(3)], { isOld, conversation: "fork", created: turnNumber(3).at });
    const { turns } = await home.backfill();
    expect(turns.map(({ generation_id, origin }) => `${generation_id} ${origin}`)).toEqual([
      "original user",
      "original-c_1 system",
      "turn-3 user",
    ]);
    expect(JSON.stringify(turns)).not.toContain(PRIVATE);
  });
});

it("joins a message in mid-turn to its turn, but not one after a crash or a refusal", () => {
  const home = homeOf("opencode");
  const [crashed, refused] = [3, 5].map((n) => openCodeMessages(turnNumber(n, WORKING)));
  delete crashed[1].time.completed;
  const error = "The user rejected permission to use this specific tool call";
  Object.assign(refused[1].parts[3].state, { status: "error", error });
  const steered = openCodeMessages(turnNumber(1, WORKING));
  Object.assign(steered[1].parts[3].state, {
    status: "error",
    error: `${error} with the following feedback: Not that`,
  });
  const second = turnNumber(2, { at: turnNumber(1).at + 120 });
  home.write([{ messages: steered }, second, { messages: crashed }, turnNumber(4), { messages: refused }]);
  expect(promptsAndAnswers(home.turns())).toEqual([
    [["Question 1", "Not that", "Question 2"], ["Answer 2"], "completed"],
    [["Question 3"], [], "aborted"],
    [["Question 4"], ["Answer 4"], "completed"],
    [["Question 5"], [], "aborted"],
  ]);
});

it("reads a session that was imported once, while OpenCode is writing, and names a database that it cannot read", () => {
  const home = homeOf("opencode");
  for (const isOld of [true, false]) home.write([turnNumber(1)], { isOld });
  const writer = new DatabaseSync(join(home.path, DATABASE));
  onTestFinished(() => writer.close());
  writer.exec("BEGIN IMMEDIATE; INSERT INTO part VALUES ('torn', 'turn-1', '{')");
  expect(home.turns()).toMatchObject([{ agent_version: "1.19.5" }]);
  writer.exec("COMMIT");
  expect(home.turns()).toMatchObject([{ prompts: ["Question 1"] }]);
  writer.exec("UPDATE message SET data = '{'");
  expect(home.readings()).toMatchObject([{ problem: "not_understood" }]);
  writer.exec("DROP TABLE session");
  expect(home.list().leftOut).toEqual([
    { path: join(home.path, DATABASE), cause: expect.stringContaining("no such table") },
  ]);
});
