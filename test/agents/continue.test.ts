import { expect, test } from "vitest";
import { eventually } from "../support/laptop.ts";
import { CLI } from "../support/server.ts";
import { Desk, ONE_TURN, QUESTION } from "./desk.ts";

test("a teammate hands a conversation from Claude Code to Codex, in a terminal", async () => {
  const desk = await Desk.open({ ...ONE_TURN, "wait for my answer": [{ text: "I have the thread." }] });
  Object.assign(desk.env, { ANTHROPIC_BASE_URL: desk.model.url, ANTHROPIC_API_KEY: "made-up", MOCK_KEY: "made-up" });
  desk.env.CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC = "1";
  await desk.install("claude-code");
  await desk.run("claude", "-p", QUESTION);
  const [{ conversation_id }] = await desk.exchanges();
  const [owner, mate] = [
    await desk.server.mint("admin", "owner@example.com"),
    await desk.server.mint("read", "mate@example.com"),
  ];
  await owner.must("POST", "/v1/shares", { conversation_id, with: ["mate@example.com"] });

  const provider = `name = "mock"\nbase_url = "${desk.model.url}/v1"\nenv_key = "MOCK_KEY"\nwire_api = "responses"`;
  const trust = `[projects.${JSON.stringify(desk.project)}]\ntrust_level = "trusted"`;
  desk.write(
    ".codex/config.toml",
    `model = "mock"\nmodel_provider = "mock"\n[model_providers.mock]\n${provider}\n${trust}\n`,
  );
  desk.model.requests.length = 0;
  const reading = [`TURNLOG_URL=${desk.server.url}`, `TURNLOG_TOKEN=${mate.token}`];
  const terminal = await desk.openTerminal(
    "env",
    ...reading,
    process.execPath,
    CLI,
    "continue",
    conversation_id,
    "--in",
    "codex",
  );
  await terminal.shows("[y/N]");
  expect(desk.model.requests).toEqual([]);
  for (const keys of ["y", "Enter"]) await terminal.press(keys);
  await terminal.shows("I have the thread.");
  await eventually(() =>
    expect(JSON.stringify(desk.model.requests.map(({ input }) => input))).toMatch(
      /> Why is the build red\? 为什么.*> Update it\./,
    ),
  );
});
