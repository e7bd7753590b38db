// `turnlog run`, around stand-ins for an agent. test/agents has it around a real one.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { eventually } from "../support/laptop.ts";
import { writeTranscript } from "../support/transcripts.ts";
import { test } from "./setting.ts";
import { detailsAt, promptsOf, STEPS } from "./sync/chat.ts";

const envOf = ({ url, token }) => ({ TURNLOG_URL: url, TURNLOG_INGEST_TOKEN: token });
const turnAt = (at, prompt, more) => ({ id: `turn-${at}`, at, prompt, steps: STEPS, ...more });

/** The command waits for its input. `meanwhile` is called once it runs, with the process of `turnlog run`. */
function runAround(laptop, server, meanwhile, ...flags) {
  const onStart = (child) => child.stdout.once("data", () => meanwhile(child));
  const script = 'trap "echo ended; exit 7" TERM; exec 3<&0; cat <&3 & echo started; wait; exit 3';
  return laptop.turnlogWith(
    { env: envOf(server), keepsInputOpen: true, onStart },
    "run",
    ...flags,
    "--",
    "sh",
    "-c",
    script,
  );
}

describe.concurrent("run", () => {
  test("sends any agent's turns though no hook ran, none from before, and leaves the command its streams", async ({
    bare,
    server,
  }) => {
    // Node 20 cannot read OpenCode's database.
    bare.node = process.execPath;
    const earlier = turnAt(Date.now() - 60_000, "Earlier");
    const agents = ["claude-code", "codex", "copilot", "gemini", "opencode", "pi", "qwen"];
    const result = await runAround(bare, server, (child) => {
      for (const agent of agents)
        writeTranscript(bare.home, agent, [earlier, turnAt(Date.now(), agent)], { cwd: bare.workspace });
      child.stdin.end("typed é\n");
    });
    expect(result).toMatchObject({
      code: 3,
      stdout: "started\ntyped é\n",
      stderr: expect.not.stringContaining("turnlog:"),
    });
    expect(promptsOf(detailsAt(server)).sort()).toEqual(agents);
  });

  test("passes a signal on, and sends the turn that it cut short", async ({ bare, server }) => {
    const cutShort = (child) => {
      writeTranscript(bare.home, "claude-code", [
        turnAt(Date.now(), "Cut", { steps: [{ edit: "a.ts" }], end: "never" }),
      ]);
      child.stdout.once("data", () => child.stdin.end());
      child.kill("SIGTERM");
    };
    expect(await runAround(bare, server, cutShort, "--agent", "claude-code")).toMatchObject({
      code: 7,
      stdout: "started\nended\n",
    });
    expect(detailsAt(server)).toMatchObject([{ transcript: { prompts: ["Cut"], stop_status: null } }]);
  });

  test("says what it could not send in time, and keeps it", async ({ bare, server }) => {
    await server.down();
    const work = (child) => child.stdin.end(writeTranscript(bare.home, "pi", [turnAt(Date.now(), "Lost?")]) && "");
    const { code, stderr } = await runAround(bare, server, work, "--agent", "pi", "--wait", "5");
    expect([code, stderr]).toEqual([3, expect.stringMatching(/1 event could not be sent within 5 s\./)]);
    await eventually(() => expect(bare.waiting()).toHaveLength(1));
    expect(existsSync(bare.files.commandLock)).toBe(false);
  });

  test("keeps back a turn in progress where it could yet touch an excluded folder", async ({ bare, server }) => {
    await bare.install(server, "--agent", "qwen", "--exclude", "/elsewhere");
    const work = (child) => {
      writeTranscript(bare.home, "qwen", [
        turnAt(Date.now(), "Over"),
        turnAt(Date.now() + 900, "Open", { steps: [{ read: "a" }] }),
      ]);
      setTimeout(() => child.stdin.end(), 1000);
    };
    await runAround(bare, server, work, "--agent", "qwen");
    expect(promptsOf(detailsAt(server))).toEqual(["Over"]);
  });

  test.for([
    [{ TURNLOG_URL: "" }, ["sh", "-c", "exit 4"], 4, /TURNLOG_URL is not set/],
    [{ TURNLOG_INGEST_TOKEN: "" }, ["true"], 0, /TURNLOG_INGEST_TOKEN is not set/],
    [{ TURNLOG_URL: "not a url" }, ["true"], 0, /TURNLOG_URL must be the server's address/],
    [{}, ["sh", "-c", "kill -9 $$"], 137, /left no turn of any agent/],
    [{}, ["/no/such/pi"], 127, /pi was not found.*left no turn of Pi/s],
    [{}, ["/"], 126, /could not be run/],
  ])("with %j, %j exits %i", async ([variables, command, code, said], { bare, server }) => {
    const result = await bare.turnlogWith({ env: { ...envOf(server), ...variables } }, "run", "--", ...command);
    expect(result).toMatchObject({ code, stdout: "", stderr: expect.stringMatching(said) });
    if (code === 127) expect(existsSync(join(bare.home, ".claude"))).toBe(false);
  });
});
