// The plugins, given the events that their agents would give them, and the file that loads them.
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { plugin as openCodePlugin } from "../../hook/agents/opencode/plugin.ts";
import { plugin as piPlugin } from "../../hook/agents/pi/plugin.ts";
import { run } from "../support/laptop.ts";
import { piRecords } from "../support/more-records.ts";
import { openCodeMessages } from "../support/opencode-history.ts";
import { PRIVATE } from "../support/transcript-records.ts";
import { homeOf, turnNumber } from "./agents/home.ts";
import { test } from "./setting.ts";

/** Each plays turns to a plugin. A turn that `goesOn` has no stop before the next prompt. */
const PLAYERS = {
  async pi(turns, runHook) {
    const handlers = {};
    piPlugin({ on: (name, handler) => Object.assign(handlers, { [name]: handler }) }, runHook);
    const context = { cwd: "/shop", sessionManager: { getSessionId: () => "conversation-1", getSessionFile() {} } };
    for (const turn of turns) {
      for (const { message } of piRecords(turn, {})) await handlers.message_end({ message }, context);
      for (const name of turn.goesOn ? [] : ["agent_end", "agent_settled"]) await handlers[name]({}, context);
    }
    await handlers.message_end(null);
  },
  async opencode(turns, runHook) {
    const hooks = openCodePlugin({ directory: "/shop" }, runHook);
    const sessionID = "conversation-1";
    const tell = (type, properties) => hooks.event({ event: { type, properties } });
    for (const turn of turns) {
      for (const { parts, ...fields } of openCodeMessages(turn)) {
        const info = { ...fields, sessionID };
        if (info.role === "user") await hooks["chat.message"]({}, { message: info, parts });
        await tell("message.updated", { info });
        for (const part of parts)
          await tell("message.part.updated", { part: { ...part, sessionID, messageID: info.id } });
        await tell("message.updated", { info });
      }
      for (const _ of turn.goesOn ? [] : [1, 2]) await tell("session.idle", { sessionID });
    }
    await hooks.event(null);
  },
};

describe.each(["pi", "opencode"])("%s", (agent) => {
  it("tells of each turn under the id that its history gives it, and of nothing private", async () => {
    const working = [{ text: "Looking.", read: "a" }];
    const turns = [
      turnNumber(1, { steps: working, goesOn: true }),
      turnNumber(2, { at: turnNumber(1).at + 120 }),
      ...["aborted", "error"].map((end, n) => turnNumber(n + 3, { steps: working, end })),
    ];
    const told = [];
    await PLAYERS[agent](turns, async (event, payload) => String(told.push({ event, ...payload })));
    const home = homeOf(agent);
    home.write(turns);
    const ids = home.turns().map(({ generation_id }) => generation_id);
    expect(
      told.map((one) => [
        ids.indexOf(one.turn_id),
        one.event,
        one.prompt ?? one.last_assistant_message,
        one.output_tokens,
      ]),
    ).toEqual([
      [0, "UserPromptSubmit", "Question 1", undefined],
      [0, "UserPromptSubmit", "Question 2", undefined],
      [0, "Stop", "Answer 2", 100],
      [1, "UserPromptSubmit", "Question 3", undefined],
      [1, "Interrupt", undefined, 50],
      [2, "UserPromptSubmit", "Question 4", undefined],
      [2, "StopFailure", undefined, 50],
    ]);
    expect(JSON.stringify(told)).not.toContain(PRIVATE);
  });

  test("has its file checked, mended and removed, even without the config", async ({ bare, server }) => {
    const path = bare.settingsPath(agent);
    bare.write(path, "export default () => {};\n");
    const install = () => bare.turnlog("install", "--url", server.url, "--token", server.token, "--agent", agent);
    expect((await install()).stderr).toContain("turnlog did not write it");
    rmSync(join(bare.home, path));
    expect((await install()).stdout.includes("from npm")).toBe(agent === "opencode");
    bare.write(path, `${bare.read(path)}export const more = 1;\n`);
    expect(await bare.turnlog("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("It was edited") });
    await install();
    rmSync(bare.files.pluginsProgram);
    expect(await bare.turnlog("doctor")).toMatchObject({ code: 1, stdout: expect.stringContaining("plugins.cjs") });
    rmSync(bare.files.config);
    await bare.must("uninstall");
    expect(existsSync(join(bare.home, path))).toBe(false);
  });
});

test("an exclusion holds for a turn that has no history, by the files that the plugin saw edited", async ({
  bare,
  server,
}) => {
  await bare.install(server, "--agent", "pi", "--exclude", join(bare.workspace, "secret"));
  const host = `
    const on = {};
    await start({ on: (name, handler) => { on[name] = handler; } });
    const context = { cwd: process.cwd(), sessionManager: { getSessionId: () => "s", getSessionFile() {} } };
    for (const [timestamp, path] of [[1, "secret/a"], [2, "open/a"]]) {
      await on.message_end({ message: { role: "user", content: path, timestamp } }, context);
      await on.tool_result({ toolName: "write", input: { path } }, context);
      await on.message_end({ message: { role: "assistant", content: "Done.", stopReason: "stop" } }, context);
      await on.agent_end({}, context);
    }`;
  const program = bare.read(bare.settingsPath("pi")).replace("export default", "const start =") + host;
  await run(bare.node, ["--input-type=module", "-e", program], { cwd: bare.workspace, env: bare.env });
  await bare.must("flush");
  expect(server.payloads).toMatchObject([{ prompt: "open/a" }, { turn_id: "s@2", last_assistant_message: "Done." }]);
});
