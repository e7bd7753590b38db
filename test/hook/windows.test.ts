// The command that is generated for Windows, under PowerShell on this system. Windows itself is not tried.
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect } from "vitest";
import { hookCommand } from "../../cli/laptop/install/hook-command.ts";
import { AGENTS } from "../../hook/agents/index.ts";
import { eventually, Laptop, run } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { findProgram, test as withServer } from "./setting.ts";

const pwsh = findProgram("pwsh");

const test = withServer.extend({
  // A Windows path holds no double quote.
  bare: async ({ task: _ }, use) => {
    const laptop = new Laptop({ homeName: "Dev O'Test ’s (é)" });
    laptop.env.PATH = `${dirname(process.execPath)}:${laptop.env.PATH}`;
    await use(laptop);
    await laptop.remove();
  },
});

function commandFor(laptop, event, name = "cursor") {
  return hookCommand(
    laptop.files,
    AGENTS.find((agent) => agent.name === name),
    event,
    { isWindows: true },
  );
}

/** Cursor pipes a here-string into the command, with or without the call operator. */
function fire(laptop, payload, operator = "& ") {
  const script = `@'\n${JSON.stringify(payload)}\n'@ | ${operator}${commandFor(laptop, payload.hook_event_name)}`;
  const env = { ...laptop.env, DOTNET_SYSTEM_GLOBALIZATION_INVARIANT: "1", POWERSHELL_TELEMETRY_OPTOUT: "1" };
  return run(pwsh, ["-NoProfile", "-NonInteractive", "-Command", script], { env });
}

describe.skipIf(!pwsh).concurrent("under PowerShell", () => {
  test("the command answers and the turn is sent", async ({ laptop, server }) => {
    const [prompt, response] = turn().pair("naïve 🙂", "日本語");
    expect(await fire(laptop, prompt)).toMatchObject({ code: 0, stdout: '{"continue":true}\n', stderr: "" });
    expect(await fire(laptop, response, "")).toMatchObject({ code: 0, stdout: "{}\n", stderr: "" });
    await eventually(() => expect(server.payloads).toEqual([prompt, response]));
  });

  test("it never blocks when its files are gone", async ({ laptop }) => {
    rmSync(laptop.files.root, { recursive: true });
    expect((await fire(laptop, turn().prompt())).code).not.toBe(2);
  });
});

describe.concurrent("capture in Node", () => {
  const capture = (laptop, payload, options = {}) =>
    run("/bin/sh", ["-c", commandFor(laptop, payload.hook_event_name, "codex").replace("codex", "cursor")], {
      env: laptop.env,
      input: JSON.stringify(payload),
      ...options,
    });

  test("returns with stdin left open", async ({ laptop, server }) => {
    const payload = turn().stop();
    expect(await capture(laptop, payload, { keepsInputOpen: true })).toMatchObject({ code: 0, stdout: "{}\n" });
    await eventually(() => expect(server.payloads).toEqual([payload]));
  });

  test("keeps nothing while paused, and carries on with a damaged config", async ({ laptop }) => {
    await laptop.must("pause");
    await capture(laptop, turn().stop());
    expect(laptop.waiting()).toEqual([]);
    await laptop.must("resume");
    laptop.write(".turnlog/config.json", "{");
    expect(await capture(laptop, turn().stop())).toMatchObject({ code: 0, stdout: "{}\n", stderr: "" });
  });

  test("applies loop rules", async ({ laptop }) => {
    await laptop.must("loop", "learn", "--turns", "1");
    const { stdout } = await capture(laptop, turn({ workspace_roots: [laptop.workspace] }).stop());
    expect(JSON.parse(stdout).followup_message).toMatch(/AGENTS\.md/);
  });
});
