import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ANSWER, ONE_TURN, QUESTION } from "./desk.ts";
import { testLoops } from "./loops.ts";
import { openDesk } from "./prepare.ts";
import { editingScript, expectWholeTurns } from "./whole-turns.ts";

const write = (name, file_text = "x") => ({ tool: "create", input: { path: `PROJECT/${name}`, file_text } });

test("turns are whole, from before the install and after it", async () => {
  const desk = await openDesk("copilot", editingScript(write), { isInstalled: false });
  await expectWholeTurns(desk, desk.ask, () => desk.install("copilot"));
  expect(await desk.doctor()).toMatchObject({ code: 0 });
});

test("a turn is its own when it runs a repository's hooks for Claude Code", async () => {
  const desk = await openDesk("copilot", ONE_TURN, { isInstalled: false });
  await desk.install("claude-code");
  desk.write("shop/.claude/settings.json", readFileSync(join(desk.home, ".claude/settings.json"), "utf8"));
  await desk.ask(QUESTION);
  expect(await desk.exchanges()).toMatchObject([{ agent: "copilot", prompt: QUESTION, response: ANSWER }]);
});

describe("loops", () =>
  testLoops({
    open: (script) => openDesk("copilot", script),
    ask: (desk, prompt) => desk.ask(prompt),
    edit: write,
    reviewer: "general-purpose",
    delegate: (prompt) => [
      { tool: "task", input: { agent_type: "general-purpose", name: "review", description: "Review", prompt } },
      { text: "Reviewed." },
    ],
    afterError: { ending: "error" },
  }));
