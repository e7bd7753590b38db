import { describe, expect, test } from "vitest";
import { ONE_TURN, QUESTION } from "./desk.ts";
import { testLoops } from "./loops.ts";
import { openDesk } from "./prepare.ts";
import { editingScript, expectWholeTurns } from "./whole-turns.ts";

const write = (name, content = "x") => ({ tool: "write_file", input: { file_path: `PROJECT/${name}`, content } });

test("turns are whole, from before the install and after it", async () => {
  const desk = await openDesk("qwen", editingScript(write), { isInstalled: false });
  await expectWholeTurns(desk, desk.ask, () => desk.install("qwen"));
});

test("a file reaches the model and not the store, and the model sees nothing of the hook", async () => {
  const desk = await openDesk("qwen", ONE_TURN);
  desk.write("shop/pay.csv", "quokka,1\n");
  await desk.ask(`${QUESTION} @pay.csv`);
  expect(desk.modelContext()).toContain("quokka");
  const said = desk.model.requests.flatMap(({ messages }) => messages.filter(({ role }) => role === "user"));
  expect(JSON.stringify(said)).not.toMatch(/user-prompt-submit|\.turnlog/);
  expect(await desk.exchanges()).toMatchObject([{ agent: "qwen", prompt: `${QUESTION} @pay.csv` }]);
  expect(await desk.doctor()).toMatchObject({ code: 0 });
});

test("its own cap ends a loop where the rule says that it will", async () => {
  const desk = await openDesk("qwen", {
    [QUESTION]: Array.from({ length: 12 }, (_, n) => ({ text: "No".repeat(n + 1) })),
  });
  expect(await desk.turnlog("loop", "until", "--promise", "OK", "--max", "12")).toContain("after 8 turns");
  await desk.ask(QUESTION);
  expect(desk.model.requests).toHaveLength(8);
});

describe("loops", () =>
  testLoops({
    open: (script) => openDesk("qwen", script),
    ask: (desk, prompt) => desk.ask(prompt),
    edit: write,
    reviewer: "general-purpose",
    delegate: (prompt) => [
      {
        tool: "agent",
        input: { subagent_type: "general-purpose", description: "Review", prompt, run_in_background: false },
      },
      { text: "Reviewed." },
    ],
    isPriced: false,
  }));
