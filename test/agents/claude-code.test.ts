import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually } from "../support/laptop.ts";
import { ROOT } from "../support/server.ts";
import { ANSWER, Desk, ONE_TURN, QUESTION, SENT_BACK, sendBackHook } from "./desk.ts";
import { testLoops } from "./loops.ts";
import { editingScript, expectWholeTurns } from "./whole-turns.ts";

const SETTINGS = ".claude/settings.json";

async function openDesk(script) {
  const desk = await Desk.open(script);
  Object.assign(desk.env, {
    ANTHROPIC_BASE_URL: desk.model.url,
    ANTHROPIC_API_KEY: "made-up",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  });
  return desk;
}

test("turns arrive in their conversation, and the model sees nothing of the hook", async () => {
  const desk = await openDesk({ ...ONE_TURN, "And now?": [{ text: "Green." }] });
  await desk.install("claude-code");
  expect(await desk.run("claude", "-p", QUESTION)).toBe(`${ANSWER}\n`);
  await desk.run("claude", "--continue", "-p", "And now?");
  const [first, second, ...more] = await desk.exchanges();
  expect(first).toMatchObject({ agent: "claude-code", prompt: QUESTION, response: ANSWER, user: "owner@example.com" });
  expect(first).toMatchObject({ project: "shop", model: desk.model.requests[0].model, stop_status: "completed" });
  expect(second).toMatchObject({ prompt: "And now?", response: "Green.", conversation_id: first.conversation_id });
  expect(more).toEqual([]);
  expect(desk.modelContext()).not.toMatch(/UserPromptSubmit|\.turnlog/);
});

test("the default model's turns cost what Claude Code says, whether or not it has a list price", async () => {
  const desk = await openDesk({ ...ONE_TURN, "And now?": [{ text: "Green." }] });
  await desk.install("claude-code");
  const ask = async (...args) => JSON.parse(await desk.run("claude", "--output-format", "json", ...args));
  const results = [await ask("-p", QUESTION), await ask("--continue", "-p", "And now?")];
  await eventually(async () => {
    const { groups } = await desk.server.get("/v1/stats?group_by=agent");
    expect(groups).toMatchObject([{ exchanges: 2, cost_usd: expect.closeTo(results[1].total_cost_usd, 6) }]);
  });
});

test("turns are whole, from before the install and after it", async () => {
  const desk = await openDesk(
    editingScript((file_path, content) => ({ tool: "Write", input: { file_path, content } })),
  );
  const ask = (prompt) => desk.run("claude", "--permission-mode", "acceptEdits", "-p", prompt);
  await expectWholeTurns(desk, ask, () => desk.install("claude-code"));
});

test("a stop that another hook blocks adds to the same exchange", async () => {
  const desk = await openDesk(SENT_BACK);
  desk.write(SETTINGS, { hooks: { Stop: sendBackHook("block") } });
  await desk.install("claude-code");
  await desk.run("claude", "-p", QUESTION);
  const output_tokens = Object.values(desk.model.usage).reduce((sum, usage) => sum + usage.output_tokens, 0);
  const exchanges = await desk.exchanges();
  expect((await desk.server.get(`/v1/conversations/${exchanges[0].conversation_id}`)).loops).toMatchObject([
    {
      turns: [{ response: ANSWER }, { response: "They pass." }],
      output_tokens,
      ending: "completed",
      ending_reason: null,
    },
  ]);
  expect(exchanges).toMatchObject([
    { prompt: QUESTION, response: `${ANSWER}\n\nThey pass.`, commentary: null, usage: { output_tokens } },
  ]);
});

test("a subagent's answer is not taken for its parent's", async () => {
  const input = { description: "Map", prompt: "Map the module", subagent_type: "general-purpose" };
  const script = {
    [QUESTION]: [{ tool: "Agent", input }, { text: ANSWER }],
    [input.prompt]: [{ text: "Three files." }],
  };
  const desk = await openDesk(script);
  await desk.install("claude-code");
  await desk.run("claude", "-p", QUESTION);
  expect(desk.modelContext()).toContain("Three files.");
  const exchanges = await desk.exchanges();
  expect(exchanges[0].prompt).toContain(QUESTION);
  expect(exchanges[0].response).toContain(ANSWER);
  expect(exchanges.filter(({ response }) => response?.includes("Three files."))).toMatchObject([
    {
      origin: "subagent",
      prompt: input.prompt,
      conversation_id: exchanges[0].conversation_id,
      usage: desk.model.usage[input.prompt],
    },
  ]);
});

test("a fork's tokens and edits count once, apart from its parent's", async () => {
  const input = { description: "Fix", prompt: "Mend the cart", subagent_type: "fork" };
  const desk = await openDesk((project) => ({
    [QUESTION]: [{ tool: "Agent", input }, { text: ANSWER }],
    [input.prompt]: [
      { tool: "Write", input: { file_path: join(project, "cart.ts"), content: "x" } },
      { text: "Mended." },
    ],
  }));
  desk.env.CLAUDE_CODE_FORK_SUBAGENT = "1";
  await desk.install("claude-code");
  await desk.run("claude", "--permission-mode", "acceptEdits", "-p", QUESTION);
  const exchanges = await desk.exchanges();
  expect(exchanges.filter(({ origin }) => origin === "subagent")).toMatchObject([
    { prompt: input.prompt, response: "Mended.", files_edited: [join(desk.project, "cart.ts")] },
  ]);
  const total = (usages) => usages.reduce((sum, usage) => sum + usage.input_tokens, 0);
  expect(total(exchanges.map(({ usage }) => usage))).toBe(total(Object.values(desk.model.usage)));
});

test("what is typed on refusing a tool call joins the prompt, and the refused edit is not counted", async () => {
  const correction = "Leave that file alone";
  const desk = await openDesk((project) => ({
    [QUESTION]: [{ tool: "Write", input: { file_path: join(project, "cart.ts"), content: "x" } }],
    [correction]: [{ text: "I left it." }],
  }));
  // Otherwise it asks the model for a title too.
  desk.env.CLAUDE_CODE_DISABLE_TERMINAL_TITLE = "1";
  desk.write(".claude.json", {
    hasCompletedOnboarding: true,
    customApiKeyResponses: { approved: ["made-up"] },
    projects: { [desk.project]: { hasTrustDialogAccepted: true } },
  });
  await desk.install("claude-code");
  const terminal = await desk.openTerminal("claude", "--permission-mode", "default", QUESTION);
  await terminal.shows("Do you want to");
  for (const keys of ["Down", "Down", "Tab", correction, "Enter"]) await terminal.press(keys);
  await terminal.shows("I left it.");
  await eventually(
    async () =>
      expect(await desk.exchanges()).toMatchObject([
        { prompt: `${QUESTION}\n\n${correction}`, response: "I left it.", files_edited: [] },
      ]),
    20,
  );
});

test("an API error ends the turn as an error", async () => {
  const desk = await openDesk({ [QUESTION]: Array(50).fill({ status: 400 }) });
  await desk.install("claude-code");
  await expect(desk.run("claude", "-p", QUESTION)).rejects.toThrow("400");
  expect(await desk.exchanges()).toMatchObject([{ prompt: QUESTION, response: null, stop_status: "error" }]);
  expect(await desk.doctor()).toMatchObject({ code: 0 });
});

test.for([
  ["a comment", '// mine\n{ "theme": "dark" }'],
  ["a trailing comma", '{ "theme": "dark", }'],
])("with %s in its settings it runs no hook, and doctor says so", async ([cause, settings]) => {
  const desk = await openDesk(ONE_TURN);
  desk.write(SETTINGS, settings);
  await desk.install("claude-code");
  await desk.run("claude", "-p", QUESTION);
  expect(await desk.exchanges()).toEqual([]);
  expect(await desk.doctor()).toMatchObject({ code: 1, stdout: expect.stringContaining(cause) });
});

test("doctor notices a turn for which a project turned hooks off", async () => {
  const desk = await openDesk(ONE_TURN);
  desk.write(`shop/${SETTINGS}`, { disableAllHooks: true });
  await desk.install("claude-code");
  await desk.run("claude", "-p", QUESTION);
  expect(await desk.doctor()).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("newer than its last hook call"),
  });
});

test("the HTTP hooks in the docs work with nothing installed, and an outage loses the turn but does not block it", async () => {
  const desk = await openDesk({ ...ONE_TURN, "Anyone there?": [{ text: "Only me." }] });
  const [, documented] = /```json\n([^`]*"type": "http"[^`]*)```/.exec(
    readFileSync(join(ROOT, "docs/hook.md"), "utf8"),
  );
  desk.write(SETTINGS, documented.replaceAll("https://turnlog.example.workers.dev", desk.server.url));
  desk.env.TURNLOG_TOKEN = desk.laptop.token;
  await desk.run("claude", "-p", QUESTION);
  expect(desk.modelContext()).not.toMatch(/UserPromptSubmit|exchange_id/);

  await desk.server.kill();
  expect(await desk.run("claude", "-p", "Anyone there?")).toBe("Only me.\n");
  await desk.server.up();
  expect(await desk.exchanges()).toMatchObject([{ agent: "claude-code", prompt: QUESTION, response: ANSWER }]);
});

describe("loops", () => {
  const open = async (script) => {
    const desk = await openDesk(script);
    await desk.install("claude-code");
    return desk;
  };
  // The default model can be too new to have a price.
  const ask = (desk, prompt) =>
    desk.run("claude", "--model", "claude-sonnet-4-5", "--permission-mode", "acceptEdits", "-p", prompt);
  testLoops({
    open,
    ask,
    edit: (file_path) => ({ tool: "Write", input: { file_path, content: "x" } }),
    reviewer: "general-purpose",
    delegate: (prompt) => [
      { tool: "Agent", input: { description: "Review", prompt, subagent_type: "general-purpose" } },
      { text: "Reviewed." },
    ],
    afterError: { ending: "error", ending_reason: "failed" },
  });

  test("its own limit cuts until short, unless it is lifted as loop until says", async () => {
    const until = ["loop", "until", "--promise", "DONE", "--max", "11"];
    const desk = await open({
      [QUESTION]: Array.from({ length: 30 }, (_, index) => ({ text: `${90 - index} left.` })),
    });
    const [, name, value] = /start it with (\w+)=(\d+)/.exec(await desk.turnlog(...until));
    await ask(desk, QUESTION);
    expect(await desk.turnlog("loop", "status")).toMatch(/Turn 10 was refused by the agent's own limit/);
    desk.env[name] = value;
    expect(await desk.turnlog(...until)).not.toContain(name);
    await ask(desk, QUESTION);
    expect(desk.model.requests).toHaveLength(9 + 11);
  });
});
