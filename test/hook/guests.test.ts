// Other agents that run the hooks in Claude Code's settings.
import { expect } from "vitest";
import { callerOf } from "../../schema/agents/index.ts";
import { test } from "./setting.ts";
import { problem } from "./stand-in.ts";

const PROMPT = { hook_event_name: "UserPromptSubmit", session_id: "s", prompt_id: "p", prompt: "Hello" };

test.for([
  ["devin", { DEVIN_PROJECT_DIR: "/srv/shop" }],
  ["grok", { GROK_HOOK_EVENT: "user_prompt_submit" }],
  ["claude-code", { DEVIN_PROJECT_DIR: "" }],
])("the environment shows %s, to both forms of the hook", async ([name, variables], { bare, server }) => {
  await bare.install(server, "--agent", "claude-code");
  await bare.fire(PROMPT, { agent: "claude-code", env: { ...bare.env, ...variables } });
  await bare.must("flush");
  expect(server.taken.map(({ url }) => url)).toEqual([`/v1/events?agent=${name}`]);
  expect([callerOf("claude-code", variables), callerOf("codex", variables)]).toEqual([name, "codex"]);
});

test("an event of an agent that an older server does not know waits for the upgrade", async ({ bare, server }) => {
  server.answer = ({ url }) => (url.endsWith("=devin") ? problem(400, "invalid_parameter") : undefined);
  await bare.install(server, "--agent", "claude-code");
  server.version = null;
  await bare.fire(PROMPT, { agent: "claude-code", env: { ...bare.env, DEVIN_PROJECT_DIR: "/srv/shop" } });
  expect(await bare.turnlog("flush")).toMatchObject({ code: 1, stderr: expect.stringContaining("Upgrade the server") });
  server.answer = () => undefined;
  await bare.must("flush");
  expect([server.payloads, bare.refused()]).toEqual([[PROMPT], []]);
});
