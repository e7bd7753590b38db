import { zstdCompressSync } from "node:zlib";
import { expect, it } from "vitest";
import { CWD, codexHeader, codexRecords, jsonLines, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const FILE = ".codex/archived_sessions/rollout-2026-01-01T00-00-00-thread.jsonl";
const idAt = (time) => `01a2ae12-${time}-7000-8000-000000000000`;

function turnsOf(records) {
  const home = homeOf("codex");
  home.put(FILE, records);
  const turns = home.finishedTurns();
  expect(JSON.stringify(turns)).not.toContain(PRIVATE);
  return turns;
}

it("takes a subagent's own turn, and the turn that it replays only if its parent's file is gone", async () => {
  const home = homeOf("codex");
  const session = () => ({ conversation: idAt(1000), isOld: true });
  const source = { subagent: { thread_spawn: { parent_thread_id: idAt(1000) } } };
  const replaying = session();
  home.put(FILE, [
    codexHeader({ conversation: idAt(3000), isOld: true }, { source, forked_from_id: idAt(1000) }),
    codexHeader(replaying),
    ...codexRecords(turnNumber(1, { id: idAt(2000) }), replaying),
    ...codexRecords(turnNumber(2, { id: idAt(4000) }), replaying),
  ]);
  const common = { conversation_id: idAt(1000), usage: { input_tokens: 1130 } };
  const own = { generation_id: idAt(4000), origin: "subagent", repo: "git.example.com/acme/shop", branch: "main" };
  const parents = { generation_id: idAt(2000), origin: "user", ...common };
  expect((await home.backfill()).turns).toMatchObject([
    { ...own, ...common },
    { ...parents, copied: true },
  ]);
  home.write([turnNumber(1, { id: idAt(2000) })], session());
  expect((await home.backfill()).turns).toMatchObject([{ ...parents, copied: false }, own]);
});

it("counts a compaction as a turn without a prompt", () => {
  const records = codexRecords(turnNumber(1, { steps: [{}] }), {}).filter(
    ({ payload }) => payload.item?.type !== "UserMessage",
  );
  const summary = { type: "compacted", payload: { message: PRIVATE } };
  expect(turnsOf([codexHeader({ conversation: "c" }), ...records, summary])).toMatchObject([
    { origin: "system", prompts: [], messages: [], usage: { input_tokens: 1130 }, usage_estimated: false },
  ]);
});

it("keeps only the tokens of Codex's own helpers", () => {
  const header = codexHeader({ conversation: "c" }, { source: { subagent: { other: "guardian" } } });
  const records = codexRecords(turnNumber(1, { prompt: PRIVATE, steps: [{ text: PRIVATE }] }), {});
  expect(turnsOf([header, ...records])).toMatchObject([{ origin: "system", usage: { output_tokens: 50 } }]);
});

it("cuts the editor's selection from a prompt", () => {
  const prompt = `# Context from my IDE setup:\n\n## Active selection of the file:\n${PRIVATE}\n## My request for Codex:\nWhy?`;
  expect(turnsOf(codexRecords(turnNumber(1, { prompt }), {}))).toMatchObject([{ prompts: ["Why?"] }]);
});

it("reads files from before turns had ids, and passes over a fork's replay there too", () => {
  const session = { conversation: "parent", isOld: true };
  const [first, second] = [1, 2].map((n) =>
    codexRecords(turnNumber(n, { prompt: "Go on" }), session).filter(({ payload }) => !/^task_/.test(payload.type)),
  );
  const turns = turnsOf([codexHeader(session), ...first, ...second]);
  expect(turns.map((turn) => [turn.hooks_know_id, ...answersOf(turn), turn.usage.output_tokens])).toEqual([
    [false, "Answer 1", 50],
    [false, "Answer 2", 50],
  ]);
  expect(turns[0].generation_id).not.toBe(turns[1].generation_id);
  const replayed = first.map((record) => ({ ...record, timestamp: "2026-03-02T10:01:30.000Z" }));
  const fork = turnsOf([codexHeader({ conversation: "fork" }), codexHeader(session), ...replayed, ...second]);
  expect(fork.map(answersOf)).toEqual([["Answer 2"]]);
});

it("reads the oldest files, which hold bare items and patch through the shell", () => {
  const message = (role, text) => ({ type: "message", role, content: [{ type: "input_text", text }] });
  const patch = (call_id, output, exit_code) => [
    {
      type: "function_call",
      name: "shell",
      call_id,
      arguments: JSON.stringify({ command: ["apply_patch", `*** Begin Patch\n*** Add File: ${call_id}\n+${PRIVATE}`] }),
    },
    { type: "function_call_output", call_id, output: JSON.stringify({ output, metadata: { exit_code } }) },
  ];
  const turns = turnsOf([
    { id: "thread", timestamp: "2025-08-01T10:00:00.000Z", instructions: PRIVATE },
    { record_type: "state" },
    message("user", `<environment_context>\n<cwd>${CWD}</cwd>${PRIVATE}</environment_context>`),
    message("user", "Add it"),
    ...patch("a.ts", "Success. Updated the following files:\nA a.ts", 0),
    ...patch("b.ts", PRIVATE, 1),
    message("assistant", "Added."),
    message("user", "Add it"),
  ]);
  expect(turns).toMatchObject([
    {
      prompts: ["Add it"],
      cwd: CWD,
      files_edited: [`${CWD}/a.ts`],
      tool_calls: [{ failed: false }, { failed: true }],
      usage: null,
    },
    { prompts: ["Add it"], messages: [] },
  ]);
});

it("takes the files that the desktop app mentions as attachments", () => {
  const prompt = `\n# Files mentioned by the user:\n\n## a.ts: ${CWD}/a.ts\n\n# Selected text:\n${PRIVATE}\n## My request:\nWhy?\n`;
  expect(turnsOf(codexRecords(turnNumber(1, { prompt }), {}))).toMatchObject([
    { prompts: ["Why?"], attachments: [{ file_path: `${CWD}/a.ts` }] },
  ]);
});

it.each([
  `# In app browser:\n- Current URL: ${PRIVATE}\n\n## My request for Codex:\nWhy?\n`,
  `\n<in-app-browser-context source="ambient-ui-state">\n${PRIVATE}\n</in-app-browser-context>\n\n## My request:\nWhy?\n`,
])("cuts the app's browser from a prompt", (prompt) => {
  expect(turnsOf(codexRecords(turnNumber(1, { prompt }), {}))).toMatchObject([{ prompts: ["Why?"] }]);
});

it("leaves out the turns that were imported from another agent, and says so", async () => {
  const home = homeOf("codex");
  const imported = turnNumber(1, { id: "external-import-turn-1", prompt: PRIVATE, steps: [{ text: PRIVATE }] });
  const { name } = home.write([imported, turnNumber(2)]);
  expect(await home.backfill()).toMatchObject({
    turns: [{ generation_id: "turn-2" }],
    tally: { leftOut: [{ path: name, cause: "has turns imported from another agent" }] },
  });
});

it("counts a review's tokens beside its parent's turn of the same id", async () => {
  const home = homeOf("codex");
  home.write([turnNumber(1, { steps: [] })], { conversation: "parent" });
  const header = codexHeader({ conversation: "reviewer" }, { source: { subagent: "review" }, session_id: "parent" });
  home.put(FILE, [header, ...codexRecords(turnNumber(1), {})]);
  expect((await home.backfill()).turns.toSorted((a, b) => a.origin.localeCompare(b.origin))).toMatchObject([
    { origin: "subagent", conversation_id: "parent", usage: { input_tokens: 1130 } },
    { origin: "user", usage: null },
  ]);
});

it("keeps the answers to Codex's questions", () => {
  const records = codexRecords(turnNumber(1), {});
  const item = (payload) => ({ type: "response_item", payload: { call_id: "ask", ...payload } });
  records.splice(
    5,
    0,
    item({ type: "function_call", name: "request_user_input", arguments: JSON.stringify({ question: PRIVATE }) }),
    item({ type: "function_call_output", output: JSON.stringify({ answers: { tries: { answers: ["Eleven"] } } }) }),
  );
  expect(turnsOf(records)).toMatchObject([{ prompts: ["Question 1", "Eleven"] }]);
});

it("reads a compressed file as it does the plain one", () => {
  const records = [codexHeader({ conversation: "c" }), ...codexRecords(turnNumber(1), {})];
  const home = homeOf("codex");
  home.put(`${FILE}.zst`, zstdCompressSync(jsonLines(records)));
  expect(home.turns()).toMatchObject(turnsOf(records).map(({ cursor, ...turn }) => turn));
});
