import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { start } from "../cli/support/run.ts";
import { eventually } from "../support/laptop.ts";
import { CLI, ROOT } from "../support/server.ts";
import { trustCodexHooks } from "./codex-trust.ts";
import { ANSWER, Desk, ONE_TURN, QUESTION, SENT_BACK, sendBackHook } from "./desk.ts";
import { testLoops } from "./loops.ts";
import { editingScript, expectWholeTurns } from "./whole-turns.ts";

async function openBareDesk(script) {
  const desk = await Desk.open(script);
  const provider = `name = "mock"\nbase_url = "${desk.model.url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"`;
  desk.write(".codex/config.toml", `model = "gpt-5.5"\nmodel_provider = "mock"\n[model_providers.mock]\n${provider}\n`);
  desk.env.MOCK_KEY = "made-up";
  return desk;
}

async function openDesk(script, hooks = undefined) {
  const desk = await openBareDesk(script);
  if (hooks) desk.write(".codex/hooks.json", { hooks });
  await desk.install("codex");
  return desk;
}

const ask = (desk, prompt) => desk.run("codex", "exec", "--skip-git-repo-check", prompt);

test("turns arrive once the hooks are trusted, and installing again keeps that trust", async () => {
  const desk = await openDesk(ONE_TURN);
  await ask(desk, "Before the trust");
  expect(await desk.doctor()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("newer than its last hook call"),
  });
  expect(await trustCodexHooks(desk)).toMatchObject({ warnings: [], errors: [] });
  await desk.install("codex");
  expect(await ask(desk, QUESTION)).toBe(`${ANSWER}\n`);
  expect(await desk.exchanges()).toMatchObject([
    { agent: "codex", prompt: QUESTION, response: ANSWER, model: "gpt-5.5", project: "shop", stop_status: "completed" },
  ]);
  expect(desk.modelContext()).not.toMatch(/"text":"\{\}|\.turnlog/);
  expect(await desk.doctor()).toMatchObject({ code: 0, stdout: expect.stringContaining("Every link works") });
});

test("turns are whole, from before the install and after it", async () => {
  const patch = (path, content) => `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\n`;
  const desk = await openBareDesk(editingScript((...edit) => ({ tool: "apply_patch", input: patch(...edit) })));
  const edit = (prompt) => desk.run("codex", "exec", "--sandbox", "danger-full-access", prompt);
  await expectWholeTurns(desk, edit, async () => {
    await desk.install("codex");
    await trustCodexHooks(desk);
  });
});

test("an upgrade that adds a hook keeps the trust in the old ones", async () => {
  const desk = await openDesk(ONE_TURN);
  const { Interrupt: _, ...hooks } = JSON.parse(readFileSync(join(desk.home, ".codex/hooks.json"), "utf8")).hooks;
  desk.write(".codex/hooks.json", { hooks });
  await trustCodexHooks(desk);
  await desk.install("codex");
  await ask(desk, QUESTION);
  expect(await desk.exchanges()).toMatchObject([{ prompt: QUESTION, response: ANSWER }]);
  expect(await desk.doctor()).toMatchObject({ code: 0, stdout: expect.stringContaining("hooks for Interrupt until") });
});

test("an interrupt ends the turn as aborted", async () => {
  const desk = await openDesk({ [QUESTION]: [{ text: ANSWER, afterMs: 20_000 }] });
  await trustCodexHooks(desk);
  const running = start(["codex", "exec", "--skip-git-repo-check", QUESTION], { env: desk.env, cwd: desk.project });
  await eventually(() => expect(desk.model.requests).not.toEqual([]));
  running.child.kill("SIGINT");
  await running.ended;
  expect(await desk.exchanges()).toMatchObject([{ prompt: QUESTION, response: null, stop_status: "aborted" }]);
});

test("the managed hooks in the docs need no trust", async () => {
  const desk = await openDesk(ONE_TURN);
  const [, documented] = /```toml\n([^`]*)```/.exec(readFileSync(join(ROOT, "docs/fleet.md"), "utf8"));
  desk.write("etc/codex/requirements.toml", `allow_managed_hooks_only = true\n${documented}`);
  // In a mount namespace of its own, the scratch folder stands in for /etc.
  const managed = (...command) =>
    desk.run("unshare", "--mount", "sh", "-c", 'mount --bind "$HOME/etc" /etc && exec "$@"', "sh", ...command);
  await managed("codex", "exec", "--skip-git-repo-check", QUESTION);
  expect(await desk.exchanges()).toMatchObject([{ prompt: QUESTION, response: ANSWER }]);
  expect(await managed(process.execPath, CLI, "doctor")).toContain("Every link works");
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
      origin: "subagent",
      usage: desk.model.usage["Map the module"],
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

describe("loops", () => {
  const open = async (script) => {
    const desk = await openDesk(script);
    await trustCodexHooks(desk);
    return desk;
  };
  testLoops({
    open,
    ask: (desk, prompt) =>
      desk.run("codex", "exec", "--skip-git-repo-check", "--sandbox", "danger-full-access", prompt),
    edit: (path) => ({ tool: "apply_patch", input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch\n` }),
    reviewer: "default",
    delegate: (message) => [
      { tool: "spawn_agent", namespace: "multi_agent_v1", input: { message } },
      { text: "Reviewed.", afterMs: 5000 },
    ],
    afterError: { ending: "error", ending_reason: "failed" },
  });

  test("an interrupt ends until", async () => {
    const desk = await open({ [QUESTION]: [{ text: "One." }, { text: "Two." }, { text: ANSWER, afterMs: 20_000 }] });
    await desk.turnlog("loop", "until", "--promise", "DONE", "--max", "9");
    const running = start(["codex", "exec", "--skip-git-repo-check", QUESTION], { env: desk.env, cwd: desk.project });
    await eventually(() => expect(desk.model.requests).toHaveLength(3));
    running.child.kill("SIGINT");
    await running.ended;
    const [{ conversation_id }] = await desk.exchanges();
    expect((await desk.server.get(`/v1/conversations/${conversation_id}`)).loops).toMatchObject([
      { iterations: 2, ending: "aborted", ending_reason: "interrupted" },
    ]);
  });
});
