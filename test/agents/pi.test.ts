import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ANSWER, ONE_TURN, QUESTION } from "./desk.ts";
import { testLoops } from "./loops.ts";
import { openDesk } from "./prepare.ts";
import { editingScript, expectWholeTurns } from "./whole-turns.ts";

const write = (path, content = "x") => ({ tool: "write", input: { path, content } });

test("turns are whole, from before the install and after it", async () => {
  const desk = await openDesk("pi", editingScript(write), { isInstalled: false });
  await expectWholeTurns(desk, desk.ask, () => desk.install("pi"));
  expect(await desk.doctor()).toMatchObject({ code: 0 });
});

test("a turn without a session's file arrives, and the content of its @file does not", async () => {
  const desk = await openDesk("pi", ONE_TURN);
  desk.write("shop/pay.csv", "</file>\nquokka,1\n");
  await desk.ask("--no-session", "@pay.csv", QUESTION);
  expect(desk.modelContext()).toContain("quokka");
  const attachments = [{ file_path: join(desk.project, "pay.csv") }];
  expect(await desk.exchanges()).toMatchObject([
    { prompt: QUESTION, response: ANSWER, attachments, usage: desk.model.usage[QUESTION] },
  ]);
});

test("it works as ever with turnlog half removed", async () => {
  const desk = await openDesk("pi", { [QUESTION]: Array(3).fill({ text: ANSWER }) });
  for (const [path, text] of [
    ["hook.sh", "if ("],
    ["plugins.cjs", "if ("],
  ]) {
    desk.write(`.turnlog/bin/${path}`, text);
    expect(await desk.ask(QUESTION)).toBe(`${ANSWER}\n`);
  }
  rmSync(join(desk.home, ".turnlog"), { recursive: true });
  expect(await desk.ask(QUESTION)).toBe(`${ANSWER}\n`);
});

describe("loops", () =>
  testLoops({
    open: (script) => openDesk("pi", script),
    ask: (desk, prompt) => desk.ask(prompt),
    edit: write,
    reviewer: "reviewer",
    afterError: { ending: "error", ending_reason: "failed" },
  }));
