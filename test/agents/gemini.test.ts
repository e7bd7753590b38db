import { describe, expect, test } from "vitest";
import { ANSWER, Desk, ONE_TURN, QUESTION, SENT_BACK, sendBackHook } from "./desk.ts";
import { testLoops } from "./loops.ts";
import { editingScript, expectWholeTurns } from "./whole-turns.ts";

async function openDesk(script, hooks = undefined) {
  const desk = await Desk.open(script);
  desk.write("shop/pay list.csv", "name,pay\nquokka,1\n");
  const settings = { security: { auth: { selectedType: "gemini-api-key" } }, hooks };
  desk.write(".gemini/settings.json", `// Gemini CLI allows comments\n${JSON.stringify(settings, null, 2)}`);
  desk.write(".gemini/trustedFolders.json", { [desk.project]: "TRUST_FOLDER" });
  Object.assign(desk.env, { GEMINI_API_KEY: "made-up", GOOGLE_GEMINI_BASE_URL: desk.model.url });
  return desk;
}

const ask = (desk, prompt) =>
  desk.run("gemini", "--model", "gemini-2.5-flash", "--approval-mode", "auto_edit", "--prompt", prompt);

async function askGemini(script, hooks = undefined, prompt = QUESTION) {
  const desk = await openDesk(script, hooks);
  await desk.install("gemini");
  await ask(desk, prompt);
  return desk;
}

test("turns are whole, from before the install and after it", async () => {
  const desk = await openDesk(
    editingScript((file_path, content) => ({ tool: "write_file", input: { file_path, content } })),
  );
  await expectWholeTurns(
    desk,
    (prompt) => ask(desk, prompt),
    () => desk.install("gemini"),
    { respondsWithAll: true },
  );
});

test("a turn with a tool call arrives as one exchange", async () => {
  const looking = { text: "Looking.", tool: "list_directory", input: { dir_path: "." } };
  const desk = await askGemini({ [QUESTION]: [looking, { text: ANSWER }] });
  expect(await desk.exchanges()).toMatchObject([
    {
      agent: "gemini",
      prompt: QUESTION,
      response: `Looking.\n${ANSWER}`,
      project: "shop",
      duration_ms: expect.toSatisfy((ms) => ms > 0),
      stop_status: "completed",
    },
  ]);
  expect(desk.modelContext()).not.toMatch(/<hook_context>|\.turnlog/);
});

test("a file and other hooks' context reach the model, and not the store", async () => {
  const reply = JSON.stringify({ hookSpecificOutput: { additionalContext: "wombat" } });
  const adding = [{ hooks: [{ type: "command", command: `echo '${reply}'` }] }];
  const desk = await askGemini(ONE_TURN, { SessionStart: adding, BeforeAgent: adding }, `${QUESTION} @pay\\ list.csv`);
  expect(desk.modelContext()).toMatch(/wombat.*quokka/);
  const exchanges = await desk.exchanges();
  expect(exchanges).toMatchObject([
    { prompt: `${QUESTION} @pay list.csv`, attachments: [{ file_path: "pay list.csv" }] },
  ]);
  expect(JSON.stringify(exchanges)).not.toMatch(/wombat|quokka/);
  expect(await desk.doctor()).toMatchObject({ code: 0, stdout: expect.stringContaining("Every link works") });
});

test("a retry that another hook demands is a second exchange, with the same prompt", async () => {
  const desk = await askGemini(SENT_BACK, { AfterAgent: sendBackHook("deny") });
  const exchanges = await desk.exchanges();
  expect((await desk.server.get(`/v1/conversations/${exchanges[0].conversation_id}`)).loops).toMatchObject([
    { turns: [{ response: ANSWER }, { response: "They pass." }], ending: "completed", ending_reason: null },
  ]);
  expect(exchanges).toMatchObject([
    { prompt: QUESTION, response: ANSWER, extra: { stop_hook_active: false } },
    { prompt: QUESTION, response: "They pass.", extra: { stop_hook_active: true } },
  ]);
});

describe("loops", () =>
  testLoops({
    open: async (script) => {
      const desk = await openDesk(script);
      await desk.install("gemini");
      return desk;
    },
    ask: (desk, prompt) =>
      desk.run("gemini", "--model", "gemini-2.5-flash", "--approval-mode", "yolo", "--prompt", prompt),
    edit: (file_path) => ({ tool: "write_file", input: { file_path, content: "x" } }),
    reviewer: "generalist",
    delegate: (prompt) => [
      { tool: "invoke_agent", input: { agent_name: "generalist", prompt } },
      { text: "Reviewed." },
    ],
    reviewed: { tool: "complete_task", input: { result: { response: "Fine." } } },
    // Without a terminal, it records no error.
    afterError: { ending_reason: "session_ended" },
  }));
