// The details that follow a turn's end, from real hooks and senders.
import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { eventually } from "../../support/laptop.ts";
import { CALL, cursorRecords, jsonLines, PRIVATE } from "../../support/transcript-records.ts";
import { writeInto } from "../../support/transcripts.ts";
import { test as base } from "../setting.ts";
import { allSentTo, Chat, commit, detailsAt, flushed, git, outlast, promptsOf, STEPS } from "./chat.ts";

const AGENTS = ["claude-code", "codex", "gemini", "cursor"];
const test = base.extend({
  laptop: async ({ bare, server }, use) => use(await bare.install(server, "--agent", AGENTS.join())),
});

describe.concurrent("a turn's details", () => {
  test("come for each agent under the hooks' id, with nothing private", async ({ laptop, server }) => {
    const head = commit(laptop.workspace);
    git(laptop.workspace, "remote", "add", "origin", `https://dev:${PRIVATE}@git.example.com/acme/shop.git`);
    const ids = [];
    for (const agent of AGENTS) ids.push(await new Chat(laptop, agent).play(`Ask ${agent}`));
    await eventually(() => expect(detailsAt(server)).toHaveLength(4));
    expect(await flushed(laptop, server)).toMatchObject(
      AGENTS.map((agent, index) => ({
        agent,
        generation_id: ids[index],
        workspace_roots: [laptop.workspace],
        checkout: { project: "shop", repo: "git.example.com/acme/shop", branch: "main", head },
        problem: null,
        transcript: {
          prompts: [`Ask ${agent}`],
          messages: [
            { text: "Looking.", ends_stop: false },
            { text: "Done.", ends_stop: true },
          ],
          files_edited: [join(laptop.workspace, "b.ts")],
          usage: agent === "cursor" ? null : { input_tokens: 3 * CALL.input_tokens },
          tool_calls: [],
        },
      })),
    );
    expect(allSentTo(server)).not.toContain(PRIVATE);

    await laptop.must("install", "--tools");
    await new Chat(laptop, "claude-code").play("With tools");
    expect((await flushed(laptop, server)).at(-1).transcript.tool_calls).toMatchObject([
      { name: "Read" },
      { name: "Write" },
    ]);
    expect(allSentTo(server)).not.toContain(PRIVATE);
  });

  test.for(AGENTS)(
    "wait for %s's lagging transcript, whose last turn reads the same",
    async (agent, { laptop, server }) => {
      const chat = new Chat(laptop, agent);
      await chat.play("Go on");
      await eventually(() => expect(detailsAt(server)).toHaveLength(1));
      const turn = chat.next("Go on", { steps: [{ edit: "second.ts" }, ...STEPS] });
      await chat.ask(turn);
      appendFileSync(chat.path, '{"type":"user","mess');
      const id = await chat.stop(turn);
      await eventually(() =>
        expect(server.payloads.filter((payload) => /^(stop|after\w+t)$/i.test(payload.hook_event_name))).toHaveLength(
          2,
        ),
      );
      expect(await flushed(laptop, server)).toHaveLength(1);
      chat.record(turn);
      await eventually(() => expect(detailsAt(server)).toHaveLength(2));
      expect(detailsAt(server)[1]).toMatchObject({ generation_id: id, transcript: { files_edited: { length: 2 } } });
    },
  );

  test("hold the head of the turn's end, offline and after the sender is killed", async ({ laptop, server }) => {
    const head = commit(laptop.workspace);
    await server.down();
    const chat = new Chat(laptop, "claude-code");
    const turn = chat.next("Why?");
    await chat.ask(turn);
    await chat.stop(turn);
    const { conversations } = laptop.spool;
    await eventually(() =>
      expect(readFileSync(join(conversations, readdirSync(conversations)[0]), "utf8")).toContain(head),
    );
    await laptop.killSender();
    commit(laptop.workspace);
    chat.record(turn);
    await server.up();
    expect((await flushed(laptop, server)).at(-1)).toMatchObject({
      checkout: { head },
      transcript: { prompts: ["Why?"] },
    });
  });

  test("after an outage of the sender give each of Cursor's equal turns its own, and no head", async ({
    laptop,
    server,
  }) => {
    commit(laptop.workspace);
    rmSync(laptop.files.launcher);
    const chat = new Chat(laptop, "cursor", { isOld: true });
    const ids = [];
    for (const edit of ["one.ts", "two.ts"])
      ids.push(await chat.play("Go on", { steps: [{ edit }, { text: "Done." }] }));
    const { incoming } = laptop.spool;
    const config = JSON.parse(laptop.read(".turnlog/config.json"));
    laptop.write(".turnlog/config.json", JSON.stringify({ ...config, reading_since: { cursor: "2026-01-01" } }));
    for (const path of readdirSync(incoming).map((name) => join(incoming, name))) {
      const time = statSync(path).mtimeMs / 1000 - 300;
      utimesSync(path, time, time);
    }
    expect(await flushed(laptop, server)).toMatchObject(
      ["one.ts", "two.ts"].map((name, index) => ({
        generation_id: ids[index],
        transcript: { files_edited: [join(laptop.workspace, name)] },
        checkout: { project: "shop", branch: null, head: null },
      })),
    );
  });

  test("are sent again after a stop hook's follow-up", async ({ laptop, server }) => {
    const chat = new Chat(laptop, "claude-code");
    await chat.play("Fix it");
    await flushed(laptop, server);
    const [turn] = chat.turns;
    turn.steps = [...STEPS.slice(0, 2), { text: "Done.", sentBack: true }, { text: "Done." }];
    await chat.stop(turn, { stop_hook_active: true });
    chat.write();
    const tokens = (await flushed(laptop, server)).map(({ transcript }) => transcript.usage.output_tokens);
    expect(tokens).toEqual([3 * CALL.output_tokens, 4 * CALL.output_tokens]);
  });

  test("come for interrupts, compactions and a subagent that outlives its turn, once each", async ({
    laptop,
    server,
  }) => {
    const chat = new Chat(laptop, "claude-code");
    const interrupted = chat.next("Interrupted", { end: "aborted" });
    await chat.ask(interrupted);
    chat.record(interrupted);
    const parent = chat.next("Delegate");
    await chat.ask(parent);
    expect(await flushed(laptop, server)).toMatchObject([
      { generation_id: interrupted.id, transcript: { stop_status: "aborted" } },
    ]);

    const subagent = { id: "late", at: Date.now() };
    chat.delegate("Map it", { ...subagent, steps: [{ read: "a.ts" }], end: "not yet" });
    await chat.stop(chat.record(parent));
    expect(promptsOf(await flushed(laptop, server))).toEqual(["Interrupted", "Delegate"]);
    const agent_transcript_path = chat.delegate("Map it", subagent);
    await chat.fire("SubagentStop", parent, { agent_transcript_path, last_assistant_message: "Mapped." });
    expect((await flushed(laptop, server)).at(-1)).toMatchObject({
      generation_id: "late",
      conversation_id: chat.id,
      transcript: { origin: "subagent", prompts: ["Map it"] },
    });

    const compaction = { type: "system", subtype: "compact_boundary", uuid: "compaction", sessionId: chat.id };
    const when = { timestamp: new Date().toISOString(), cwd: chat.cwd };
    appendFileSync(chat.path, jsonLines([{ ...compaction, ...when, compactMetadata: { preTokens: 9000 } }]));
    await chat.fire("SessionEnd", parent);
    const details = await flushed(laptop, server);
    expect(details.map(({ generation_id }) => generation_id)).toEqual([
      interrupted.id,
      parent.id,
      "late",
      "compaction",
    ]);
    expect(allSentTo(server)).not.toMatch(/SubagentStop|SessionEnd/);
  });

  test("come for Gemini CLI's follow-up that called a tool, whose hook then has no mark", async ({
    laptop,
    server,
  }) => {
    const chat = new Chat(laptop, "gemini");
    await chat.play("Fix it", { steps: [{ text: "Fixed." }] });
    await flushed(laptop, server);
    const followUp = chat.record(chat.next("Fix it", { steps: [{ edit: "notes.md" }, { text: "Noted." }] }));
    const id = await chat.stop(followUp, { prompt_response: "Fixed.\nNoted.", stop_hook_active: false });
    expect((await flushed(laptop, server)).slice(1)).toMatchObject([
      { generation_id: id, transcript: { files_edited: [join(laptop.workspace, "notes.md")] } },
    ]);
  });

  test("come for Gemini CLI's interrupted turn under the transcript's id", async ({ laptop, server }) => {
    const chat = new Chat(laptop, "gemini");
    const interrupted = chat.record(chat.next("Interrupted", { steps: STEPS.slice(0, 1), end: "aborted" }));
    const id = await chat.play("Again");
    await chat.fire("SessionEnd");
    const ids = (await flushed(laptop, server)).map(({ generation_id }) => generation_id);
    expect(ids.sort()).toEqual([id, interrupted.id].sort());
  });

  test("come at the end of Cursor's headless run, and never twice for its editor", async ({ laptop, server }) => {
    const [editor, headless] = [new Chat(laptop, "cursor"), new Chat(laptop, "cursor")];
    const id = await editor.play("In the editor");
    await editor.fire("stop", editor.turns[0], { status: "completed", through: "claude-code", event: "Stop" });
    headless.record(headless.next("Headless"));
    for (const chat of [editor, headless]) {
      await chat.fire("sessionEnd");
      await chat.fire("sessionEnd", null, { through: "claude-code", event: "SessionEnd" });
    }
    expect(await flushed(laptop, server)).toMatchObject([
      { generation_id: id, transcript: { prompts: ["In the editor"] } },
      { generation_id: expect.stringContaining(`${headless.id}@`), transcript: { prompts: ["Headless"] } },
    ]);
  });

  test("come for a follow-up and a subagent in Cursor's editor, which have no prompt's hook", async ({
    laptop,
    server,
  }) => {
    const chat = new Chat(laptop, "cursor");
    const first = chat.next("Delegate");
    await chat.ask(first);
    const task = chat.next("Map it", { steps: [{ text: "Mapped." }] });
    writeInto(join(chat.path, ".."), "subagents/mapper.jsonl", jsonLines(cursorRecords(task, {})));
    await chat.stop(chat.record(first));
    const followUp = chat.record(chat.next("Run the tests"));
    await chat.stop(followUp);
    const last = await chat.play("Once more");
    const details = await flushed(laptop, server);
    expect(
      Object.fromEntries(details.map(({ generation_id, transcript }) => [transcript.prompts[0], generation_id])),
    ).toEqual({
      Delegate: first.id,
      "Map it": expect.stringContaining("mapper@"),
      "Run the tests": followUp.id,
      "Once more": last,
    });
  });

  test("name the root that was edited, even without a transcript", async ({ laptop, server }) => {
    const other = join(laptop.home, "billing");
    const [, head] = [laptop.workspace, other].map(commit);
    const chat = new Chat(laptop, "cursor");
    const [turn, fields] = [chat.next("Fix it"), { workspace_roots: [laptop.workspace, other], transcript_path: null }];
    await chat.ask(turn, fields);
    await chat.fire("afterFileEdit", turn, { ...fields, file_path: join(other, "vat.ts") });
    await chat.stop(turn, fields);
    expect(await flushed(laptop, server)).toMatchObject([{ transcript: null, checkout: { project: "billing", head } }]);
  });

  test("fit in a request, however much was said", async ({ laptop, server }) => {
    const steps = Array.from({ length: 9 }, () => ({ text: "é\n".repeat(300_000), read: "a.ts" }));
    await new Chat(laptop, "codex").play("Talk", { steps: [...steps, { text: "Done." }] });
    const [{ transcript }] = await flushed(laptop, server);
    expect(transcript).toMatchObject({ messages_dropped: true, usage: { output_tokens: 10 * CALL.output_tokens } });
    expect(Math.max(...server.taken.map(({ body }) => body.length))).toBeLessThan(LIMITS.bodyBytes);
  });

  test("say which transcripts were not understood or missing, and so does doctor", async ({ laptop, server }) => {
    const head = commit(laptop.workspace);
    const [changed, gone] = [new Chat(laptop, "claude-code"), new Chat(laptop, "codex")];
    writeFileSync(changed.path, jsonLines([{ type: "utterance", uuid: "1", version: "9.0.0", words: PRIVATE }]));
    rmSync(gone.path);
    for (const chat of [changed, gone]) await chat.stop(chat.next("Why?"));
    await eventually(() =>
      expect(detailsAt(server).filter(({ problem }) => problem)).toMatchObject([
        { transcript: null, checkout: { head }, problem: { cause: "not_understood", agent_version: "9.0.0" } },
        { agent: "codex", checkout: { head }, problem: { cause: "missing" } },
      ]),
    );
    const { stdout } = await laptop.must("doctor");
    expect(stdout).toMatch(/warn +Claude Code 9\.0\.0: no details for 1 turn.*could not be understood/);
    expect(stdout).toMatch(/note +Codex .*was missing/);
    expect(allSentTo(server)).not.toContain(PRIVATE);
  });

  test("leave nothing but unsent events after an uninstall", async ({ laptop, server }) => {
    await server.down();
    const chat = new Chat(laptop, "claude-code");
    await chat.play("Why?");
    await outlast(chat.turns[0]);
    await laptop.turnlog("flush");
    await chat.stop(chat.next("Lagging"));
    const { pending, conversations, queue } = laptop.spool;
    await laptop.must("uninstall");
    expect([pending, conversations].filter(existsSync)).toEqual([]);
    expect(readdirSync(queue).join()).toContain("turnlogTurnDetails");
    await server.up();
  });
});
