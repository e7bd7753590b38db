import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { readRuleSets, writeRuleSet } from "../../../hook/loops/store.ts";
import { turn } from "../../support/turn.ts";
import { test } from "../setting.ts";

const UNTIL = ["loop", "until", "--promise", "DONE", "--max", "9"];

const turnIn = (folder, conversation_id = "chat") => turn({ conversation_id, workspace_roots: [folder] });
const followUp = ({ stdout }) => JSON.parse(stdout).followup_message;
const rulesFile = ({ files }) => join(files.loops, readdirSync(files.loops)[0]);

async function play(laptop, { folder = laptop.workspace, prompt = "Fix it", response = "Not yet." } = {}) {
  const next = turnIn(folder);
  const results = await laptop.fireAll([
    ...(prompt ? [next.prompt(prompt)] : []),
    next.response(response),
    next.stop(),
  ]);
  return followUp(results.at(-1));
}

describe.concurrent("through the installed hooks", () => {
  test("a loop runs offline, and its decisions reach the server later", async ({ laptop, server }) => {
    await server.down();
    await laptop.must(...UNTIL);
    const task = 'Fix 100% of `it`\\n "$(now)" 🙂';
    expect(await play(laptop, { prompt: task })).toContain(task);
    expect((await laptop.must("loop", "status")).stdout).toMatch(/turn 2 of at most 9.*\n.*<promise>DONE<\/promise>/);
    expect(await play(laptop, { prompt: null, response: "<promise>DONE</promise>" })).toBeUndefined();
    expect((await laptop.must("loop", "status")).stdout).toMatch(/over since .* The promise was made/);
    // With no file of this kind, hooks no longer start Node.
    expect(rulesFile(laptop)).not.toMatch(/\.json$/);

    await server.up();
    await laptop.must("flush");
    const stops = server.payloads.filter((payload) => payload.hook_event_name === "stop");
    expect(server.payloads.filter(({ rule }) => rule)).toMatchObject([
      {
        generation_id: stops[0].generation_id,
        conversation_id: "chat",
        action: "follow_up",
        reason: "promise_not_made",
      },
      {
        generation_id: stops[1].generation_id,
        workspace_roots: [laptop.workspace],
        action: "end",
        reason: "promise_made",
      },
    ]);
  });

  test("hooks that run at once lose no update, and one stop gets one follow-up", async ({ laptop }) => {
    await laptop.must("loop", "learn", "--turns", "7");
    await Promise.all(Array.from({ length: 6 }, () => laptop.fire(turnIn(laptop.workspace).stop())));
    expect((await laptop.must("loop", "status")).stdout).toMatch(/6 of 7 turns/);
    const stop = turnIn(laptop.workspace).stop();
    const replies = await Promise.all([1, 2, 3, 4].map(() => laptop.fire(stop)));
    expect(replies.filter(followUp)).toHaveLength(1);
  });

  test("a stop that overtakes its response waits a second for it", async ({ laptop }) => {
    await laptop.must(...UNTIL);
    const [first, second] = [turnIn(laptop.workspace), turnIn(laptop.workspace)];
    await laptop.fire(first.prompt());
    const alone = await laptop.fire(first.stop());
    expect([followUp(alone), alone.ms > 1000]).toEqual([expect.any(String), true]);
    const late = sleep(100).then(() => laptop.fire(second.response("<promise>DONE</promise>")));
    const [stop] = await Promise.all([laptop.fire(second.stop()), late]);
    expect(followUp(stop)).toBeUndefined();
  });

  test("a rule holds above and below its folder and through a link, but not beside it", async ({ laptop }) => {
    const folder = join(laptop.workspace, "src");
    for (const path of [join(folder, "deep"), `${laptop.workspace}-two`]) mkdirSync(path, { recursive: true });
    symlinkSync(laptop.workspace, join(laptop.scratch, "link"));
    const set = () => laptop.turnlogWith({ cwd: folder }, ...UNTIL);
    await set();
    for (const other of [`${laptop.workspace}-two`, laptop.home])
      expect(await play(laptop, { folder: other })).toBeUndefined();
    for (const own of [`${laptop.scratch}/link/`, join(folder, "deep")]) {
      await set();
      expect(await play(laptop, { folder: own })).toMatch(/Fix it/);
    }
    expect((await laptop.must("loop", "cancel")).stdout).toMatch(/Cancelled the until rule/);
  });

  test("a payload that came through Windows PowerShell is read as typed", async ({ laptop }) => {
    await laptop.must(...UNTIL);
    const next = turn({ workspace_roots: [] });
    const env = { ...laptop.env, CURSOR_PROJECT_DIR: laptop.workspace };
    const fire = (payload) =>
      laptop.fire(payload, {
        env,
        input: `\uFEFF\uFEFF${Buffer.from(JSON.stringify(payload)).toString("latin1")}\r\n`,
      });
    for (const payload of next.pair("Répare le café")) await fire(payload);
    expect(followUp(await fire(next.stop()))).toMatch(/^Répare le café/);
  });

  test("no rule answers another agent's hook, even with Cursor's payload", async ({ bare, server }) => {
    await bare.install(server, "--agent", "cursor", "--agent", "claude-code");
    await bare.must("loop", "learn", "--turns", "1");
    const stop = turnIn(bare.workspace).stop();
    expect((await bare.fire(stop, { agent: "claude-code", event: "Stop" })).stdout).toMatch(/^(\{\}\n)?$/);
    expect(followUp(await bare.fire(stop))).toMatch(/AGENTS\.md/);
  });

  test.for([
    ["cut short", (text) => text.slice(0, 40), /not JSON/],
    ["with a changed number", (text) => text.replace('"max":9', '"max":900'), /checksum/],
    ["of another shape", () => "null", /checksum/],
  ])("state %s gives no follow-up, and status says why", async ([_, harm, cause], { laptop }) => {
    await laptop.must(...UNTIL);
    writeFileSync(rulesFile(laptop), harm(readFileSync(rulesFile(laptop), "utf8")));
    expect(await play(laptop)).toBeUndefined();
    expect((await laptop.must("loop", "status")).stdout).toMatch(cause);
    await laptop.must("loop", "cancel");
    expect(readdirSync(laptop.files.loops)).toEqual([]);
  });

  test("a failure of Node, or a pause, means no follow-up", async ({ laptop }) => {
    await laptop.must("loop", "learn", "--turns", "1");
    await laptop.must("pause");
    expect(await play(laptop)).toBeUndefined();
    await laptop.must("resume");
    writeFileSync(laptop.files.rulesProgram, 'console.log("noise")');
    expect(await laptop.fire(turnIn(laptop.workspace).stop())).toMatchObject({ code: 0, stdout: "{}\n", stderr: "" });
  });

  test("cancelling one rule keeps the others, and tells the server", async ({ laptop, server }) => {
    await laptop.must(...UNTIL);
    await laptop.must("loop", "review", "--subagent", "reviewer");
    await play(laptop);
    await laptop.must("loop", "cancel", "until");
    expect((await laptop.must("loop", "status")).stdout).toMatch(/^In .*\n {2}review: /);
    await laptop.must("flush");
    expect(server.payloads.at(-1)).toMatchObject({
      reason: "cancelled",
      generation_id: server.payloads[0].generation_id,
    });
  });

  test.for(["waits for its task", "runs"])(
    "a forgotten until that %s expires at any hook",
    async (phase, { laptop }) => {
      await laptop.must(...UNTIL);
      if (phase === "runs") expect(await play(laptop)).toMatch(/^Fix it/);
      const halfADayEarlier = (time) => String(Number(time) - 12 * 3_600_000);
      const [set] = readRuleSets(laptop.files).sets;
      writeRuleSet(laptop.files, JSON.parse(JSON.stringify(set).replace(/\b1\d{12}\b/g, halfADayEarlier)));
      await play(laptop, { folder: join(laptop.home, "elsewhere") });
      expect(rulesFile(laptop)).toMatch(/\.over$/);
      expect(await play(laptop)).toBeUndefined();
      expect((await laptop.must("loop", "status")).stdout).toMatch(/for 12 hours/);
    },
  );

  test("a bad flag gets a clear error, and sets nothing", async ({ laptop }) => {
    for (const [line, cause] of [
      ["until --promise DONE", /--max/],
      ["until --promise DONE --max 0", /--max.*whole number from 1/],
      ["until --promise DONE --max 2.5", /--max.*whole number/],
      ["until --promise <promise></promise> --max 2", /--promise.*empty/],
      ["until --promise DONE --max 2 --max-minutes 2h", /--max-minutes.*above 0/],
      ["until --promise DONE --max 2 --max-tokens 1,5", /--max-tokens.*500k/],
      ["learn --minutes -1", /--minutes.*from 0/],
      ["review --subagent --home", /--subagent.*missing/],
      ["cancel all", /until, review, learn/],
    ]) {
      expect(await laptop.turnlog("loop", ...line.split(" "))).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(cause),
      });
    }
    expect((await laptop.must("loop", "status")).stdout).toMatch(/No rule is set/);
  });
});
