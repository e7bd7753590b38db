import { spawn } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { eventually } from "../support/laptop.ts";
import { ANSWER, ONE_TURN, QUESTION } from "./desk.ts";
import { testLoops } from "./loops.ts";
import { openDesk } from "./prepare.ts";
import { editingScript, expectWholeTurns } from "./whole-turns.ts";

const write = (name, content = "x") => ({ tool: "write", input: { filePath: `PROJECT/${name}`, content } });
const QUIET_MS = 4000;

/** Its terminal is a client of this server too. Resolves once the session has long been idle, and rejects if it failed. */
async function askServer(desk, text) {
  const server = spawn("opencode", ["serve"], { cwd: desk.project, env: { PATH: process.env.PATH, ...desk.env } });
  try {
    let printed = "";
    server.stdout.on("data", (bytes) => {
      printed += bytes;
    });
    const url = await eventually(() => /http:\/\/127\.0\.0\.1:\d+/.exec(printed)[0]);
    const call = async (path, body) => {
      const sent = body && {
        method: "POST",
        body: JSON.stringify(body),
        headers: { "content-type": "application/json" },
      };
      return (await fetch(url + path, sent)).json();
    };
    const { id } = await call("/session", {});
    await call(`/session/${id}/message`, { parts: [{ type: "text", text }] });
    let messages = [];
    for (let count = -1; count < messages.length || id in (await call("/session/status")); ) {
      count = messages.length;
      await sleep(QUIET_MS);
      messages = await call(`/session/${id}/message`);
    }
    if (messages.at(-1).info.error) throw new Error("the turn failed");
  } finally {
    server.kill();
    await once(server, "exit");
  }
}

test("turns are whole, from before the install and after it", async () => {
  const desk = await openDesk("opencode", editingScript(write), { isInstalled: false });
  await expectWholeTurns(desk, desk.ask, () => desk.install("opencode"));
  expect(await desk.doctor()).toMatchObject({ code: 0 });
});

test("no rule takes a prompt of `opencode run`, and the rule says so", async () => {
  const desk = await openDesk("opencode", ONE_TURN);
  expect(await desk.turnlog("loop", "until", "--promise", "OK", "--max", "3")).toContain('"opencode run" exits');
  await desk.ask(QUESTION);
  expect(await desk.exchanges()).toMatchObject([{ prompt: QUESTION, response: ANSWER }]);
  expect(await desk.turnlog("loop", "status")).toContain("waiting");
});

test("it works as ever with turnlog half removed", async () => {
  const desk = await openDesk("opencode", { [QUESTION]: Array(2).fill({ text: ANSWER }) });
  desk.write(".turnlog/bin/hook.sh", "if (");
  expect(await desk.ask(QUESTION)).toContain(ANSWER);
  rmSync(join(desk.home, ".turnlog"), { recursive: true });
  expect(await desk.ask(QUESTION)).toContain(ANSWER);
});

describe("loops", () =>
  testLoops({
    open: (script) => openDesk("opencode", script),
    ask: askServer,
    edit: write,
    reviewer: "general",
    delegate: (prompt) => [
      { tool: "task", input: { subagent_type: "general", description: "Review", prompt } },
      { text: "Reviewed." },
    ],
    afterError: { ending: "error", ending_reason: "failed" },
  }));
