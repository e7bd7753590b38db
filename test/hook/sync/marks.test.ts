// Agents whose hooks only say when to read the history, through real hooks and senders.
import { randomUUID } from "node:crypto";
import { appendFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { readConfig, writeConfig } from "../../../hook/system/config.ts";
import { eventually } from "../../support/laptop.ts";
import { jsonLines, PRIVATE } from "../../support/transcript-records.ts";
import { writeTranscript } from "../../support/transcripts.ts";
import { test } from "../setting.ts";
import { allSentTo, commit, detailsAt, flushed, promptsOf, STEPS } from "./chat.ts";

/** `play` writes one more turn and fires an event. */
function chatOf(laptop, agent, cwd = laptop.workspace) {
  const [session_id, turns] = [randomUUID(), []];
  const write = (all = turns) => writeTranscript(laptop.home, agent, all, { conversation: session_id, cwd }).path;
  const transcript_path = write();
  const fire = (hook_event_name, fields = {}, options = {}) =>
    laptop.fire(
      { hook_event_name, session_id, cwd, transcript_path, prompt: PRIVATE, ...fields },
      { agent, ...options },
    );
  const record = (prompt, steps = STEPS) =>
    turns.push({ id: randomUUID(), at: Date.now() - 1, prompt, steps }) && write();
  return { turns, write, fire, record, transcript_path };
}

describe.concurrent.each(["copilot", "qwen"])("%s", (agent) => {
  test("sends the prompt at once, and the whole turn at its end, but no hook's payload", async ({ bare, server }) => {
    await bare.install(server, "--agent", agent);
    const [head, chat] = [commit(bare.workspace), chatOf(bare, agent)];
    chat.record("Fix it", []);
    await chat.fire("UserPromptSubmit");
    await eventually(() =>
      expect(detailsAt(server)).toMatchObject([{ transcript: { prompts: ["Fix it"], finished: false } }]),
    );
    // The answer is written after the hook.
    await chat.fire("Stop");
    chat.turns[0].steps = STEPS;
    chat.write();
    expect((await flushed(bare, server)).at(-1)).toMatchObject({
      ...{ agent, generation_id: chat.turns[0].id, checkout: { head }, hook_ran: true },
      transcript: { stop_status: "completed", files_edited: [join(bare.workspace, "b.ts")] },
    });
    expect(allSentTo(server)).not.toContain(PRIVATE);
  });

  test("does not vouch for a turn that had long ended when a hook ran, as in a resumed copy", async ({
    bare,
    server,
  }) => {
    await bare.install(server, "--agent", agent);
    writeConfig(bare.files, { ...readConfig(bare.files), reading_since: { [agent]: "2020-01-01T00:00:00Z" } });
    const chat = chatOf(bare, agent);
    chat.write([{ id: randomUUID(), at: Date.now() - 600_000, prompt: "A teammate's", steps: STEPS }]);
    await chat.fire("Stop");
    const details = await flushed(bare, server);
    expect([promptsOf(details), details.filter(({ hook_ran }) => hook_ran)]).toEqual([["A teammate's"], []]);
  });

  test("keeps back a turn that edits an excluded folder, and one from a pause", async ({ bare, server }) => {
    await bare.install(server, "--agent", agent, "--exclude", join(bare.workspace, "secret"));
    const chat = chatOf(bare, agent);
    chat.record("Excluded", [{ read: "a.ts" }]);
    await chat.fire("UserPromptSubmit");
    await bare.must("flush");
    chat.turns[0].steps = [{ edit: "secret/a.ts" }, { text: "Done." }];
    chat.write();
    await chat.fire("Stop");
    await bare.must("pause");
    chat.record("Paused");
    await bare.must("resume");
    // A turn is dated a millisecond ago, which must be after the pause's last.
    await sleep(5);
    chat.record("Allowed");
    await chat.fire("Stop");
    await bare.idle();
    expect(promptsOf(await flushed(bare, server))).toEqual(["Allowed"]);
  });

  test("reports a history that it cannot understand, or may not read", async ({ bare, server }) => {
    await bare.install(server, "--agent", agent);
    const chat = chatOf(bare, agent);
    writeFileSync(chat.transcript_path, '{"kind":"utterance"}\n');
    await chat.fire("Stop");
    await eventually(() => expect(detailsAt(server)).toMatchObject([{ problem: { cause: "not_understood" } }]));
    expect((await bare.turnlog("doctor")).stdout).toContain("could not be understood");
    expect((await bare.must("install", "--no-transcripts")).stdout).toContain("known only from its transcripts");
  });
});

describe.concurrent("Copilot's hooks and others'", () => {
  const COPILOT = { COPILOT_CLI: "1" };

  test("its turn is stored once, as its own, when it runs Claude Code's hooks", async ({ bare, server }) => {
    await bare.install(server, "--agent", "claude-code");
    const chat = chatOf(bare, "copilot");
    chat.record("Fix it");
    const through = { agent: "claude-code", env: { ...bare.env, ...COPILOT } };
    for (const event of ["UserPromptSubmit", "Stop"]) await chat.fire(event, { timestamp: new Date() }, through);
    await bare.must("flush");
    expect(server.payloads).toMatchObject([{ agent: "copilot", transcript: { prompts: ["Fix it"] } }]);
  });

  test.for([
    ["claude-code", "claude-code", ".claude/projects/shop/s.jsonl", COPILOT],
    ["vscode", "copilot", "Code/User/workspaceStorage/1/GitHub.copilot-chat/transcripts/s.jsonl", {}],
  ])("a prompt of %s that looks like Copilot's is sent", async ([, agent, path, env], { bare, server }) => {
    await bare.install(server, "--agent", agent);
    const ids = { session_id: "s", prompt_id: "p", timestamp: "2026-03-02T10:00:00Z" };
    const payload = {
      hook_event_name: "UserPromptSubmit",
      ...ids,
      prompt: "Hi",
      transcript_path: join(bare.home, path),
    };
    await bare.fire(payload, { agent, env: { ...bare.env, ...env } });
    await bare.must("flush");
    expect(server.payloads).toEqual([payload]);
  });

  test("until waits for the answer, which its stop does not carry, and at first for the file", async ({
    bare,
    server,
  }) => {
    await bare.install(server, "--agent", "copilot");
    await bare.must("loop", "until", "--promise", "OK", "--max", "5");
    const chat = chatOf(bare, "copilot");
    rmSync(chat.transcript_path);
    await chat.fire("UserPromptSubmit");
    const stop = async (content, timestamp) => {
      const reply = chat.fire("Stop", { timestamp: new Date(timestamp) });
      const started = { type: "hook.start", data: { hookType: "agentStop", input: { timestamp } } };
      setTimeout(
        appendFileSync,
        300,
        chat.transcript_path,
        jsonLines([{ type: "assistant.message", data: { content } }, started]),
      );
      return JSON.parse((await reply).stdout).decision;
    };
    expect([await stop("Not yet.", 1000), await stop("<promise>OK</promise>", 2000)]).toEqual(["block", undefined]);
    expect((await bare.must("loop", "status")).stdout).toContain("The promise was made");
  });
});
