import { expect, it } from "vitest";
import { qwenRecords } from "../../support/more-records.ts";
import { CWD, PRIVATE } from "../../support/transcript-records.ts";
import { answersOf, homeOf, turnNumber } from "./home.ts";

const CHAT = ".qwen/projects/shop/chats/main.jsonl";
const recordsOf = (n, fields) => qwenRecords(turnNumber(n, fields), { conversation: "main" });
const system = (subtype, systemPayload) => ({
  ...recordsOf(1)[0],
  uuid: subtype,
  type: "system",
  subtype,
  systemPayload,
});
const logged = (prompt_id, input_token_count) =>
  system("ui_telemetry", { uiEvent: { "event.name": "qwen-code.api_response", prompt_id, input_token_count } });

it("counts a subagent's calls once, and its own memory and compaction calls as one more turn", () => {
  const home = homeOf("qwen");
  const calls = [logged("main#helper-1#0", 1130), logged("main#memory-2#0", 700), logged("compress-3", 20)];
  const chat = home.put(CHAT, [...recordsOf(1), ...calls]);
  const child = recordsOf(2, { steps: [{ text: "Writing." }, { edit: "a.md" }, { text: "Written." }] });
  home.put(
    ".qwen/projects/shop/subagents/main/agent-helper-1.jsonl",
    child.flatMap(({ model, ...record }) => (record.type === "system" ? [] : record)),
  );
  home.put(".qwen/projects/shop/subagents/main/agent-helper-1.meta.json", '{"persistedCliFlags":{"model":"small"}}');
  const turns = home.locate("main", chat.name).flatMap((source) => home.read(source).turns);
  expect(turns.map((turn) => [turn.origin, turn.usage.input_tokens, ...answersOf(turn)])).toEqual([
    ["user", 1130, "Answer 1"],
    ["system", 720],
    ["subagent", 3390, "Written."],
  ]);
  expect(turns[2]).toMatchObject({ conversation_id: "main", model: "small", files_edited: [`${CWD}/a.md`] });
});

it("back-fills a fork's copy only if its original is gone", async () => {
  const home = homeOf("qwen");
  const copies = [...recordsOf(1), logged("fork#memory#0", 700)].map((record) => ({ ...record, forkedFrom: {} }));
  home.put(".qwen/projects/shop/chats/fork.jsonl", [...copies, ...recordsOf(2)]);
  const places = async () =>
    (await home.backfill()).turns.map((turn) => `${turn.generation_id} ${turn.conversation_id}`);
  expect((await places()).sort()).toEqual(["turn-1 fork", "turn-2 fork"]);
  home.put(CHAT, recordsOf(1));
  expect((await places()).sort()).toEqual(["turn-1 main", "turn-2 fork"]);
});

it("keeps all that was typed, and none of what a command, a file or a notice added", () => {
  const home = homeOf("qwen");
  const [prompt, ...rest] = recordsOf(1, { prompt: PRIVATE, steps: [{ read: "a" }, { text: "Hm." }, { text: "So." }] });
  const user = (subtype, displayText) => ({ ...prompt, uuid: subtype, subtype, systemPayload: { displayText } });
  rest[2].toolCallResult.resultDisplay = { type: "ask_user_question_answers", answers: [{ answer: "Eleven" }] };
  home.put(CHAT, [
    system("slash_command", { rawCommand: "/audit pay", sentToModel: true }),
    system("at_command", { filesRead: ["pay.csv"] }),
    ...[prompt, ...rest.slice(0, 5), user("mid_turn_user_message", "Mind the tests"), ...rest.slice(5)],
    ...[user("notification", PRIVATE), ...recordsOf(2).slice(1)],
  ]);
  expect(home.turns()).toMatchObject([
    {
      prompts: ["/audit pay", "Eleven", "Mind the tests"],
      attachments: [{ file_path: `${CWD}/pay.csv` }],
      iterations: [{}],
    },
    { origin: "system", prompts: [], messages: [{ text: "Answer 2" }] },
  ]);
});

it("adds reasoning to the output where the model's protocol leaves it out", () => {
  const home = homeOf("qwen");
  const records = recordsOf(1);
  records.at(-1).usageMetadata.totalTokenCount += 7;
  home.put(CHAT, records);
  expect(home.turns()[0].usage.output_tokens).toBe(57);
});
