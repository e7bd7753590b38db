import { expect, test } from "vitest";
import { trustCodexHooks } from "./codex-trust.ts";
import { ANSWER, Desk, ONE_TURN, QUESTION, SENT_BACK, sendBackHook } from "./desk.ts";

async function openDesk(script, hooks = undefined) {
  const desk = await Desk.open(script);
  const provider = `name = "mock"\nbase_url = "${desk.model.url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"`;
  desk.write(".codex/config.toml", `model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\n${provider}\n`);
  desk.env.MOCK_KEY = "made-up";
  if (hooks) desk.write(".codex/hooks.json", { hooks });
  await desk.install("codex");
  return desk;
}

const ask = (desk, prompt) => desk.run("codex", "exec", "--skip-git-repo-check", prompt);

test("turns arrive once the hooks are trusted, and installing again keeps that trust", async () => {
  const desk = await openDesk(ONE_TURN);
  await ask(desk, "Before the trust");
  expect(await trustCodexHooks(desk)).toMatchObject({ warnings: [], errors: [] });
  await desk.install("codex");
  expect(await ask(desk, QUESTION)).toBe(`${ANSWER}\n`);
  expect(await desk.exchanges()).toMatchObject([
    { agent: "codex", prompt: QUESTION, response: ANSWER, model: "gpt-5.5", project: "shop", stop_status: "completed" },
  ]);
  expect(desk.modelContext()).not.toMatch(/"text":"\{\}|\.turnlog/);
});

test("a stop that another hook blocks adds to the same exchange", async () => {
  const desk = await openDesk(SENT_BACK, { Stop: sendBackHook("block") });
  await trustCodexHooks(desk);
  await ask(desk, QUESTION);
  expect(await desk.exchanges()).toMatchObject([{ prompt: QUESTION, response: `${ANSWER}\n\nThey pass.` }]);
});

test("a subagent's task and answer are an exchange of their own, in the same conversation", async () => {
  const spawn = { tool: "spawn_agent", namespace: "multi_agent_v1", input: { message: "Map the module" } };
  // The parent must outlast its subagent, and is asked once more when that has ended.
  const desk = await openDesk({
    [QUESTION]: [spawn, { text: ANSWER, afterMs: 5000 }, { text: ANSWER }],
    "Map the module": [{ text: "Three files." }],
  });
  await trustCodexHooks(desk);
  await ask(desk, QUESTION);
  const exchanges = await desk.exchanges();
  expect(exchanges).toMatchObject([
    { prompt: QUESTION, response: ANSWER },
    {
      prompt: "Map the module",
      response: "Three files.",
      conversation_id: exchanges[0].conversation_id,
      extra: { agent_type: "default" },
    },
  ]);
});

test("a turn without an answer keeps its prompt", async () => {
  const desk = await openDesk({ [QUESTION]: [{}] });
  await trustCodexHooks(desk);
  await ask(desk, QUESTION);
  expect(await desk.exchanges()).toMatchObject([{ status: "prompt_only", prompt: QUESTION }]);
});
