import { expect, it } from "vitest";
import { readTurn, subagentTranscripts } from "../../../hook/transcripts/index.ts";
import { CWD, claudeCodeRecords, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const fileOf = (name) => `.claude/projects/shop/${name}.jsonl`;
const recordsOf = (n, fields, options) =>
  claudeCodeRecords(turnNumber(n, fields), { conversation: "main", ...options });
const user = (content, more) => ({ type: "user", sessionId: "main", message: { content }, ...more });
const reply = (text, more) => ({ type: "assistant", message: { content: [{ type: "text", text }] }, ...more });
const attachment = (fields) => ({ type: "attachment", attachment: fields });
const COMPACTION = [
  { type: "system", subtype: "compact_boundary", uuid: "compaction", compactMetadata: { preTokens: 9000 } },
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

it("goes on through a compaction, which counts once, and through records that are written again", () => {
  const records = recordsOf(1, { steps: [{ read: "a.ts" }, { text: "Done." }] });
  const compacted = [...records.slice(0, 6), ...COMPACTION, ...records.slice(3)];
  const home = homeOf("claude-code");
  home.put(fileOf("a-fork"), [...COMPACTION, ...records.slice(3)]);
  const transcript = home.put(fileOf("main"), [...compacted, ...records]);
  expect(home.turns()).toMatchObject([
    {
      generation_id: "compaction",
      origin: "system",
      prompts: [],
      usage_estimated: true,
      usage: { input_tokens: 9000 },
      copied: false,
    },
    { generation_id: "turn-1", usage: { output_tokens: 100 }, messages: [{ text: "Done." }] },
  ]);
  expect(readTurn(transcript).turn.generation_id).toBe("turn-1");
});

it("gives a fork's copy the hooks' id, and only when the original is gone", () => {
  const home = homeOf("claude-code");
  const inFork = (record) => ({ ...record, sessionId: "fork", ...(record.promptId && { promptId: "turn-2" }) });
  home.put(fileOf("fork"), [...recordsOf(1), ...recordsOf(2)].map(inFork));
  const brief = () => home.turns().map((turn) => [turn.generation_id, turn.conversation_id, turn.copied]);
  expect(brief()).toEqual([
    ["turn-2", "fork", false],
    ["turn-1", "fork", true],
  ]);
  home.put(fileOf("main"), recordsOf(1));
  expect(brief().sort()).toEqual([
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
  const { path } = home.put(fileOf("main/subagents/agent-a1"), records);
  expect(subagentTranscripts(parent, "main", 0)).toMatchObject([{ path }]);
  expect(subagentTranscripts(parent, "main", Date.now() + 5000)).toEqual([]);
  expect(readTurn(home.check(path)).turn).toMatchObject({
    origin: "subagent",
    generation_id: "turn-2",
    hooks_know_id: false,
    conversation_id: "main",
  });
});

it("untangles subagents that version 1 wrote into the parent's file", () => {
  const [parent, first, second] = [1, 2, 3].map((n) => recordsOf(n, {}, { isOld: true, isSidechain: n > 1 }));
  const turns = turnsOf([parent[0], ...first.flatMap((record, index) => [record, second[index]]), ...parent.slice(1)]);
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
