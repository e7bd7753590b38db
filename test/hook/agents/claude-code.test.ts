import { expect, it } from "vitest";
import { CWD, claudeCodeRecords, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const fileOf = (name) => `.claude/projects/shop/${name}.jsonl`;
const recordsOf = (n, fields, options) =>
  claudeCodeRecords(turnNumber(n, fields), { conversation: "main", ...options });
const user = (content, more) => ({ type: "user", sessionId: "main", message: { content }, ...more });
const reply = (text, more) => ({ type: "assistant", message: { content: [{ type: "text", text }] }, ...more });
const attachment = (fields) => ({ type: "attachment", attachment: fields });
const COMPACTION = [
  {
    type: "system",
    subtype: "compact_boundary",
    uuid: "compaction",
    timestamp: "2026-03-02T10:01:30Z",
    compactMetadata: { preTokens: 9000 },
  },
  user(PRIVATE, { isCompactSummary: true, uuid: "summary" }),
];

function turnsOf(records) {
  const home = homeOf("claude-code");
  home.put(fileOf("main"), records);
  return home.turns();
}

it("counts one-hour cache writes", () => {
  expect(turnsOf(recordsOf(1))[0].usage).toMatchObject({ cache_write_tokens: 100, cache_write_1h_tokens: 60 });
});

it("spells commands as they were typed, and passes over those that call no model", () => {
  const turns = turnsOf([
    user("<command-name>/model</command-name>", { uuid: "a" }),
    user(`<local-command-stdout>${PRIVATE}</local-command-stdout>`, { uuid: "b" }),
    user("<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>42</command-args>", {
      uuid: "c",
    }),
    user(PRIVATE, { isMeta: true, uuid: "d" }),
    reply("Fixed."),
    user("<bash-input>ls</bash-input>", { uuid: "e" }),
    user(`<bash-stdout>${PRIVATE}</bash-stdout>`, { uuid: "f", turnPromptId: "shell" }),
    reply("Two files."),
  ]);
  expect(turns).toMatchObject([
    { prompts: ["/fix 42"], generation_id: "c" },
    { prompts: ["!ls"], generation_id: "shell" },
  ]);
  expect(JSON.stringify(turns)).not.toContain(PRIVATE);
});

it("keeps what was typed or attached, and marks the agent's own prompts", () => {
  const notice = "<task-notification>Done</task-notification>";
  const turns = turnsOf([
    user(
      [
        { type: "image", source: { data: PRIVATE } },
        { type: "text", text: "See @a.ts" },
      ],
      { turnPromptId: "one", cwd: CWD },
    ),
    attachment({ type: "file", filename: `${CWD}/a.ts`, content: PRIVATE.repeat(300) }),
    attachment({ type: "queued_command", prompt: "And this", commandMode: "prompt" }),
    attachment({ type: "queued_command", prompt: notice, commandMode: "task-notification" }),
    reply("Seen."),
    user(notice, { turnPromptId: "two" }),
  ]);
  const attachments = [
    { type: "image", file_path: null },
    { type: "file", file_path: `${CWD}/a.ts` },
  ];
  expect(turns).toMatchObject([
    { prompts: ["See @a.ts", "And this"], attachments },
    { origin: "system", finished: false },
  ]);
  expect(JSON.stringify(turns)).not.toContain(PRIVATE);
});

it("goes on through a compaction, which counts once, and through records that are written again", async () => {
  const records = recordsOf(1, { steps: [{ read: "a.ts" }, { text: "Done." }] });
  const compacted = [...records.slice(0, 6), ...COMPACTION, ...records.slice(3)];
  const home = homeOf("claude-code");
  home.put(fileOf("a-fork"), [...COMPACTION, ...records.slice(3)]);
  home.put(fileOf("main"), [...compacted, ...records]);
  expect((await home.backfill()).turns).toMatchObject([
    { generation_id: "turn-1", usage: { output_tokens: 100 }, messages: [{ text: "Done." }] },
    {
      generation_id: "compaction",
      origin: "system",
      prompts: [],
      usage_estimated: true,
      usage: { input_tokens: 9000 },
      copied: false,
    },
  ]);
});

it("gives a fork's copy the hooks' id, and only when the original is gone", async () => {
  const home = homeOf("claude-code");
  const inFork = (record) => ({ ...record, sessionId: "fork", ...(record.promptId && { promptId: "turn-2" }) });
  home.put(fileOf("fork"), [...recordsOf(1), ...recordsOf(2)].map(inFork));
  const brief = async () =>
    (await home.backfill()).turns.map((turn) => [turn.generation_id, turn.conversation_id, turn.copied]);
  expect(await brief()).toEqual([
    ["turn-2", "fork", false],
    ["turn-1", "fork", true],
  ]);
  home.put(fileOf("main"), recordsOf(1));
  expect((await brief()).sort()).toEqual([
    ["turn-1", "main", false],
    ["turn-2", "fork", false],
  ]);
});

it("leaves out copies whose id the fork has overwritten", () => {
  const records = [1, 2, 3]
    .flatMap((n) => recordsOf(n))
    .map(({ turnPromptId, ...record }) => ({ ...record, promptId: "third" }));
  expect(turnsOf(records)).toMatchObject([{ generation_id: "third", hooks_know_id: true, prompts: ["Question 3"] }]);
});

it("gives a subagent a turn of its own in its parent's conversation", () => {
  const home = homeOf("claude-code");
  const parent = home.put(fileOf("main"), recordsOf(1));
  const records = recordsOf(2, {}, { isSidechain: true }).map((record) => ({ ...record, promptId: "turn-1" }));
  const child = home.put(fileOf("main/subagents/agent-a1"), records);
  expect(home.locate("main", parent.name)).toEqual([parent, child]);
  expect(home.read(child).turns[0]).toMatchObject({
    origin: "subagent",
    generation_id: "turn-2",
    hooks_know_id: false,
    conversation_id: "main",
  });
});

it("untangles subagents that version 1 wrote into the parent's file", () => {
  const [parent, first, second] = [1, 2, 3].map((n) => recordsOf(n, {}, { isOld: true, isSidechain: n > 1 }));
  const home = homeOf("claude-code");
  home.put(fileOf("main"), [parent[0], ...first.flatMap((record, n) => [record, second[n]]), ...parent.slice(1)]);
  const turns = home.finishedTurns();
  expect(
    turns.map((turn) => [turn.origin, ...turn.prompts, ...answersOf(turn), turn.usage.output_tokens]).sort(),
  ).toEqual([
    ["subagent", "Question 2", "Answer 2", 50],
    ["subagent", "Question 3", "Answer 3", 50],
    ["user", "Question 1", "Answer 1", 50],
  ]);
});

it("is not finished while a stop hook has sent the agent back", () => {
  const records = recordsOf(1, { steps: [{ text: "First.", sentBack: true }] });
  expect(turnsOf(records)).toMatchObject([{ finished: false, messages: [{ ends_stop: true }] }]);
});

it("gives unknown usage, and not zero, for counts that it cannot read", () => {
  const answer = { type: "assistant", message: { content: "Yes.", usage: { tokens_in: 5 } } };
  expect(turnsOf([user("Well?", { uuid: "a" }), answer])).toMatchObject([
    { usage: null, messages: [{ text: "Yes." }] },
  ]);
});

const toolCall = (id, name, input = {}) => ({
  type: "assistant",
  uuid: `call-${id}`,
  message: { id, content: [{ type: "tool_use", id, name, input }], usage: { input_tokens: 100, output_tokens: 10 } },
});
const toolResult = (id, content, more = {}, result = {}) =>
  user([{ type: "tool_result", tool_use_id: id, content, ...result }], more);
const queued = (operation, more) => ({ type: "queue-operation", operation, sessionId: "main", ...more });
const REFUSED = "The user doesn't want to proceed with this tool use. It was rejected, and the user said:\n";

it("keeps all that was typed in a turn, in order, and nothing that a tool said", () => {
  const turns = turnsOf([
    user("Add retries", { turnPromptId: "one" }),
    toolCall("write", "Write", { file_path: `${CWD}/a.ts`, content: PRIVATE }),
    toolResult("write", `${REFUSED}Use no library`, {}, { is_error: true }),
    toolCall("cat", "Bash"),
    toolResult("cat", `notes.txt: ${REFUSED}${PRIVATE}`, {}, { is_error: true }),
    toolCall("ask", "AskUserQuestion"),
    toolResult("ask", PRIVATE, { toolUseResult: { answers: { [PRIVATE]: "Eleven", Where: ["Here", "There"] } } }),
    queued("enqueue", { content: "Mind the tests" }),
    queued("enqueue", { content: "And then the docs" }),
    queued("remove"),
    attachment({ type: "queued_command", prompt: "Mind the tests" }),
    reply("Added."),
    queued("dequeue"),
    user("And then the docs", { turnPromptId: "two" }),
  ]);
  expect(turns).toMatchObject([
    { prompts: ["Add retries", "Use no library", "Eleven", "Here, There", "Mind the tests"], files_edited: [] },
    { prompts: ["And then the docs"] },
  ]);
  expect(JSON.stringify(turns)).not.toContain(PRIVATE);
});

it("takes the tags from around a paste", () => {
  const pasted = 'Explain\n<pasted_content id="7c2e">\nTypeError\n</pasted_content id="7c2e">';
  expect(turnsOf([user(pasted, { turnPromptId: "one" })])[0].prompts[0]).toMatch(/^Explain\s+TypeError\s*$/);
});

it("marks an approved plan, and names the conversation that made it", () => {
  const text = `Implement the following plan:\n\n# Retry twice\n\nThen stop.\n\nIf you need specific details from before exiting plan mode, read the full transcript at: /home/dev/.claude/projects/shop/planning.jsonl`;
  expect(turnsOf([user(text, { turnPromptId: "one" })])).toMatchObject([
    { origin: "plan", planned_in: "planning", prompts: ["# Retry twice\n\nThen stop."] },
  ]);
});

it("counts a forked subagent's own work, and not the call that it copies from its parent", () => {
  const home = homeOf("claude-code");
  const directive = `<fork-boilerplate>${PRIVATE}</fork-boilerplate>\n\nYour directive: Count the carts`;
  const fork = home.put(fileOf("main/subagents/agent-f1"), [
    { type: "fork-context-ref", agentId: "f1" },
    toolCall("parent", "Agent"),
    user(
      [
        { type: "tool_result", tool_use_id: "parent", content: "Started" },
        { type: "text", text: directive },
      ],
      {
        uuid: "task",
      },
    ),
    toolCall("own", "Write", { file_path: `${CWD}/count.txt` }),
    toolResult("own", "Written"),
    reply("Three."),
  ]);
  expect(home.read(fork).turns).toMatchObject([
    {
      origin: "subagent",
      prompts: ["Count the carts"],
      usage: { input_tokens: 100 },
      files_edited: [`${CWD}/count.txt`],
    },
  ]);
});

it("keeps the work of a skill's subagent, and not the skill's text", () => {
  const home = homeOf("claude-code");
  const records = [user(PRIVATE, { isMeta: true, uuid: "skill" }), toolCall("read", "Read"), reply("No faults.")];
  const { turns } = home.read(home.put(fileOf("main/subagents/agent-s1"), records));
  expect(turns).toMatchObject([{ prompts: [], usage: { input_tokens: 100 }, messages: [{ text: "No faults." }] }]);
});

it("sends a turn once that the Agent SDK's forks have copied under new ids", async () => {
  const home = homeOf("claude-code");
  const original = recordsOf(1, {}, { isOld: true });
  const forkOf = (records, sessionId) =>
    records.map((record) => ({
      ...record,
      ...{ sessionId, uuid: `${record.uuid}-${sessionId}` },
      forkedFrom: { sessionId: record.sessionId, messageUuid: record.uuid },
    }));
  home.put(fileOf("main"), original);
  home.put(fileOf("fork"), forkOf(original, "fork"));
  home.put(fileOf("second"), forkOf(forkOf(original, "fork"), "second"));
  expect(await home.backfill()).toMatchObject({ turns: [{ generation_id: "turn-1" }], tally: { copies: 2 } });
});

it("finds the desktop app's sessions, which stay on the laptop under any exclusion", async () => {
  const home = homeOf("claude-code");
  const folder = process.platform === "darwin" ? "Library/Application Support" : ".config";
  const records = recordsOf(1, {}, { cwd: "/sessions/busy-bee" });
  home.put(`${folder}/Claude/local-agent-mode-sessions/org/user/local_1/${fileOf("main")}`, records);
  expect((await home.backfill()).turns).toHaveLength(1);
  expect(await home.backfill({ exclude: ["/clients"] })).toMatchObject({ turns: [], tally: { unknown_workspace: 1 } });
});
