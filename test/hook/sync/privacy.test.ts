// What must stay on the laptop has "Secret" in it, and no request may.
import { copyFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { claudeCodeRecords, cursorRecords, jsonLines } from "../../support/transcript-records.ts";
import { writeInto } from "../../support/transcripts.ts";
import { test as base } from "../setting.ts";
import { allSentTo, Chat, commit, flushed, outlast, promptsOf } from "./chat.ts";

const AGENTS = ["claude-code", "codex", "gemini", "cursor"];
const SECRET_STEPS = [{ text: "Secret commentary.", read: "a.ts" }, { text: "Done." }];
const test = base.extend({
  laptop: async ({ bare, server }, use) =>
    use(await bare.install(server, "--agent", AGENTS.join(), "--exclude", "~/clients")),
});

async function expectOnly(laptop, server, prompts) {
  // A sender that gives way to the flush can leave details to be sent again.
  expect([...new Set(promptsOf(await flushed(laptop, server)))].sort()).toEqual(prompts.sort());
  expect(allSentTo(server)).not.toContain("Secret");
}

describe.concurrent("details never hold", () => {
  test("a turn from before the install", async ({ laptop, server }) => {
    for (const agent of AGENTS) {
      const chat = new Chat(laptop, agent);
      const at = Date.now() - 600_000;
      chat.record(chat.next("Secret", { at }));
      chat.record(chat.next("Secret interrupt", { at: at + 5000, end: "aborted" }));
      if (agent === "claude-code") chat.delegate("Secret task", { at: at + 100 });
      if (agent === "cursor") await chat.fire("sessionEnd");
      await chat.play(agent);
      if (agent !== "codex") await chat.fire(agent === "cursor" ? "sessionEnd" : "SessionEnd");
    }
    await expectOnly(laptop, server, [...AGENTS]);
  });

  test.for(AGENTS)("a turn of %s that a pause touched, or its subagent", async (agent, { laptop, server }) => {
    const chat = new Chat(laptop, agent);
    await chat.play("Before");
    await outlast(chat.turns[0]);
    await laptop.must("pause");
    chat.record(chat.next("Secret interrupt", { end: "aborted" }));
    const turn = chat.next("Secret, typed during the pause", { steps: SECRET_STEPS });
    await chat.ask(turn);
    await laptop.must("resume");
    if (agent === "claude-code") {
      const agent_transcript_path = chat.delegate("Secret task, given after the pause");
      await chat.fire("SubagentStop", turn, { agent_transcript_path, last_assistant_message: "Secret answer" });
    }
    chat.record(turn);
    // Gemini CLI's one event has the prompt too, and is sent as it is.
    await chat.stop(turn, { prompt: undefined, prompt_response: "Done." });
    await outlast(turn);
    await chat.play("After");
    await expectOnly(laptop, server, ["Before", "After"]);
  });

  test("a turn typed during a pause, whose transcript is read before its first hook", async ({ laptop, server }) => {
    const chat = new Chat(laptop, "cursor");
    await chat.play("Before");
    await outlast(chat.turns[0]);
    await laptop.must("pause");
    const turn = chat.next("Secret, typed during the pause", { steps: SECRET_STEPS });
    await laptop.must("resume");
    chat.record(turn);
    await chat.fire("sessionEnd");
    await laptop.must("flush");
    await chat.stop(turn);
    await expectOnly(laptop, server, ["Before"]);
  });

  test("a headless run during which capture was paused", async ({ laptop, server }) => {
    const chat = new Chat(laptop, "cursor");
    const turn = chat.next("Secret");
    await laptop.must("pause");
    await laptop.must("resume");
    chat.record(turn);
    await chat.fire("sessionEnd");
    await expectOnly(laptop, server, []);
  });

  test("a turn that went into an excluded folder, or its subagent, even after --no-exclude", async ({
    laptop,
    server,
  }) => {
    const chat = new Chat(laptop, "claude-code");
    await chat.play("Before");
    await outlast(chat.turns[0]);
    const turn = chat.next("Wander", { steps: SECRET_STEPS });
    await chat.ask(turn);
    const agent_transcript_path = chat.delegate("Secret task");
    await chat.stop(turn, { cwd: join(laptop.home, "clients/acme") });
    chat.record(turn);
    await outlast(turn);
    for (const prompt of ["After", "Lifted"]) {
      await chat.play(prompt);
      await chat.fire("SubagentStop", chat.turns.at(-1), { agent_transcript_path });
      await laptop.must("flush");
      await laptop.must("install", "--no-exclude");
    }
    await expectOnly(laptop, server, ["Before", "After", "Lifted"]);
  });

  test("an interrupted turn that ended in an excluded folder", async ({ laptop, server }) => {
    const chat = new Chat(laptop, "claude-code");
    const interrupted = chat.next("Wander", { steps: SECRET_STEPS, end: "aborted" });
    await chat.ask(interrupted);
    await laptop.must("flush");
    const [there, back, clients] = [chat.next("Secret"), chat.next("Back"), join(laptop.home, "clients")];
    const records = (turn, cwd) => claudeCodeRecords(turn, { conversation: chat.id, cwd });
    const wandered = [...records(interrupted, chat.cwd).slice(0, -1), records(interrupted, clients).at(-1)];
    const all = [wandered, records(there, clients), records(back, chat.cwd)];
    writeInto("/", chat.path, jsonLines(all.flat()));
    await chat.ask(back);
    await chat.stop(back);
    await expectOnly(laptop, server, ["Back"]);
  });

  test("an excluded turn of Cursor's editor, at the end of its subagent or its session", async ({ laptop, server }) => {
    const chat = new Chat(laptop, "cursor");
    await chat.play("Before");
    await laptop.must("flush");
    const [turn, fields] = [chat.next("Secret"), { workspace_roots: [chat.cwd, join(laptop.home, "clients")] }];
    await chat.ask(turn, fields);
    const task = jsonLines(cursorRecords(chat.next("Secret task"), {}));
    const agent_transcript_path = writeInto(join(chat.path, ".."), "subagents/task.jsonl", task);
    await chat.stop(chat.record(turn), fields);
    await chat.fire("subagentStop", null, { agent_transcript_path });
    await chat.fire("sessionEnd");
    await expectOnly(laptop, server, ["Before"]);
  });

  test("a waiting turn that a new exclusion covers", async ({ laptop, server }) => {
    await server.down();
    await new Chat(laptop, "codex").play("Secret");
    await laptop.turnlog("flush");
    await laptop.must("install", "--exclude", "~/shop");
    await laptop.must("install", "--no-exclude");
    await server.up();
    await expectOnly(laptop, server, []);
  });

  test("a file that is not the agent's own transcript", async ({ laptop, server }) => {
    const chat = new Chat(laptop, "claude-code");
    const turn = chat.record(chat.next("Secret", { steps: SECRET_STEPS }));
    const outside = join(laptop.workspace, "notes.jsonl");
    copyFileSync(chat.path, outside);
    rmSync(chat.path);
    symlinkSync(outside, chat.path);
    for (const transcript_path of [outside, chat.path, `${laptop.home}/.claude/projects/../../shop/notes.jsonl`]) {
      await chat.stop(turn, { transcript_path });
      await chat.fire("SubagentStop", turn, { transcript_path, agent_transcript_path: transcript_path });
    }
    await expectOnly(laptop, server, []);
  });

  test("a transcript under --no-transcripts, though git's details go", async ({ laptop, server }) => {
    const head = commit(laptop.workspace);
    expect((await laptop.must("install")).stdout).toMatch(/its transcript is read.*--no-transcripts/);
    await laptop.must("install", "--no-transcripts");
    expect((await laptop.must("install")).stdout).toContain("Transcripts are not read");
    const chat = new Chat(laptop, "claude-code");
    await chat.play("Off", { steps: SECRET_STEPS });
    expect(await flushed(laptop, server)).toMatchObject([{ transcript: null, checkout: { head } }]);
    // With transcripts on, doctor would find that this turn had no hook.
    chat.record(chat.next("Secret", { at: Date.now() + 60_000 }));
    expect((await laptop.must("doctor")).stdout).toMatch(/note +Transcripts are not read/);
    chat.turns.pop();
    await laptop.must("install", "--transcripts");
    await chat.play("On");
    await expectOnly(laptop, server, ["On"]);
  });
});
