import { utimesSync } from "node:fs";
import { describe, expect } from "vitest";
import { inBatches } from "../../cli/common/batches.ts";
import { timesOf } from "../../hook/sync/times.ts";
import { PRIVATE } from "../support/transcript-records.ts";
import { writeTranscript } from "../support/transcripts.ts";
import { turn } from "../support/turn.ts";
import { test } from "./setting.ts";
import { json, page } from "./stand-in.ts";
import { Chat } from "./sync/chat.ts";

const DAY = 86_400_000;
const said = (id, at = Date.now() - DAY) => ({ id, at, prompt: id, steps: [{ edit: "a.ts" }, { text: "Done." }] });
const many = (count) => Array.from({ length: count }, (_, index) => said(`t${index}`, Date.now() - DAY + index * 5000));

/** Makes the stand-in take back-fills, unless `fault` answers. Returns the turns that it took. */
function takeBackfills(server, fault = (_turns) => undefined) {
  const taken = [];
  server.answer = ({ url, body }) => {
    if (url !== "/v1/backfill") return undefined;
    const { turns } = JSON.parse(body);
    const refusal = fault(turns);
    if (!refusal) taken.push(...turns);
    const counts = {
      new: turns.length,
      filled: 0,
      known: 0,
      erased: 0,
      expired: 0,
      left_out: 0,
      refused: 0,
      refusal: null,
    };
    return refusal ?? json(200, counts);
  };
  return taken;
}
const promptsOf = (taken) => taken.map(({ transcript }) => transcript.prompts[0]);

describe.concurrent("backfill", () => {
  test("gives a turn the id that its hook had, which the server may not have stored yet", async ({ bare, server }) => {
    const id = await new Chat(await bare.install(server, "--agent", "gemini"), "gemini").play("Why?");
    const taken = takeBackfills(server);
    await bare.must("backfill");
    expect(taken.map(({ generation_id }) => generation_id)).toEqual([id]);
  });

  test("sends every agent's turns as the hook's user, and nothing private", async ({ bare, server }) => {
    const agents = ["claude-code", "codex", "gemini", "cursor"];
    for (const agent of agents) writeTranscript(bare.home, agent, [said(agent)]);
    bare.write(".codex/sessions/rollout-old.jsonl.zst", "(compressed)\n");
    const flags = ["--url", server.url, "--token", server.token, "--user", "zoë@example.com"];
    const installed = await bare.must("install", ...flags);
    // Whether the compressed one counts depends on the Node.
    expect(installed.stdout.trim().split("\n").at(-1)).toMatch(/[45] transcripts.*turnlog backfill/);
    const taken = takeBackfills(server);
    const { stdout } = await bare.must("backfill");
    expect(stdout).toMatch(/rollout-old.*\n4 new, 0 filled, 0 known, 0 excluded, 0 paused, 1 unreadable\n$/);
    expect(promptsOf(taken).sort()).toEqual(agents.sort());
    expect(JSON.stringify(taken)).not.toContain(PRIVATE);
    expect(server.posts.at(-1).headers).toMatchObject({
      authorization: `Bearer ${server.token}`,
      "turnlog-user": "zo%C3%AB@example.com",
      "turnlog-sender": expect.stringMatching(/^id=/),
      "turnlog-sent-at": expect.stringMatching(/Z$/),
    });
  });

  test("leaves out what is excluded, old, or from a pause before a reinstall", async ({ laptop, server }) => {
    await laptop.must("pause");
    const paused = said("paused", Date.now());
    await laptop.must("pause");
    await laptop.must("uninstall");
    await laptop.install(server, "--exclude", "/clients/**");
    const turns = [said("old", Date.now() - 9 * DAY), said("before"), paused, said("after", Date.now())];
    writeTranscript(laptop.home, "claude-code", turns);
    writeTranscript(laptop.home, "claude-code", [said("client")], { cwd: "/clients/acme" });
    writeTranscript(laptop.home, "codex", [said("other agent")]);
    const taken = takeBackfills(server);
    const { stdout } = await laptop.must("backfill", "--since", "7d", "--agent", "claude-code");
    expect(promptsOf(taken)).toEqual(["before", "after"]);
    expect(stdout).toContain("1 excluded, 1 paused");
  });

  test("leaves out a chat of Cursor that was excluded for its window's second root", async ({ bare, server }) => {
    await bare.install(server, "--exclude", "/clients/**");
    await bare.fire(turn({ conversation_id: "both", workspace_roots: [bare.workspace, "/clients/acme"] }).prompt());
    await bare.must("flush");
    for (const conversation of ["both", "open"]) {
      writeTranscript(bare.home, "cursor", [said(conversation)], { conversation, cwd: bare.workspace });
    }
    expect((await bare.must("backfill", "--dry-run")).stdout).toContain("1 turn would go, 1 excluded");
  });

  test("shows projects in a dry run, without control codes or a request", async ({ laptop, server }) => {
    writeTranscript(laptop.home, "claude-code", many(2), { cwd: "/work/\u001b]0;title\u0007\u009b2Jshop" });
    server.requests.length = 0;
    const { stdout } = await laptop.must("backfill", "--dry-run");
    expect(stdout).toMatch(/^2 .*claude-code +\]0;title 2Jshop\n/m);
    expect(server.requests).toEqual([]);
  });

  test("halves a batch that is too heavy, and goes past a turn that is", async ({ laptop, server }) => {
    writeTranscript(laptop.home, "codex", many(8));
    const overCpu = (response) => response.writeHead(503).end("error code: 1102");
    const taken = takeBackfills(server, (turns) =>
      turns.length > 4 ? overCpu : promptsOf(turns).includes("t2") ? page(413) : undefined,
    );
    const { code, stderr } = await laptop.turnlog("backfill");
    expect(promptsOf(taken)).toEqual(["t0", "t1", "t3", "t4", "t5", "t6", "t7"]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/refused 1 turn.*too large/)]);
  });

  test("waits out a passing fault, and names a lasting one", async ({ laptop, server }) => {
    writeTranscript(laptop.home, "codex", many(1));
    const faults = [page(502), undefined, page(200)];
    takeBackfills(server, () => faults.shift());
    expect((await laptop.must("backfill")).stdout).toContain("1 new");
    const { code, stderr } = await laptop.turnlog("backfill", "--again");
    expect([code, stderr]).toEqual([1, expect.stringMatching(/not turnlog's/)]);
  });

  test("passes over what it has sent, until that changes or it is told otherwise", async ({ laptop, server }) => {
    const [first, second] = many(2);
    writeTranscript(laptop.home, "codex", [said("other")]);
    writeTranscript(laptop.home, "claude-code", [first], { conversation: "chat" });
    const taken = takeBackfills(server);
    const sentBy = async (...flags) => {
      await laptop.must("backfill", ...flags);
      return promptsOf(taken.splice(0));
    };
    expect([await sentBy(), await sentBy()]).toEqual([["t0", "other"], []]);
    writeTranscript(laptop.home, "claude-code", [first, second], { conversation: "chat" });
    expect([await sentBy(), await sentBy("--again")]).toEqual([
      ["t0", "t1"],
      ["t0", "t1", "other"],
    ]);
  });

  test("sends nothing from before the record of pauses was damaged, and says why", async ({ laptop, server }) => {
    writeTranscript(laptop.home, "codex", many(1));
    laptop.write(".turnlog/pauses", "2026-03-02T10:0");
    const taken = takeBackfills(server);
    expect(await laptop.turnlog("backfill")).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/pauses is damaged/),
    });
    expect(taken).toEqual([]);
  });

  test("only fills turns from the time of a release that recorded no pauses, unless asked", async ({
    laptop,
    server,
  }) => {
    writeTranscript(laptop.home, "codex", [said("then", Date.now() - 3 * DAY), said("since")]);
    laptop.write(".turnlog/pauses", `unrecorded ${new Date(Date.now() - 2 * DAY).toISOString()}\n`);
    const taken = takeBackfills(server);
    await laptop.must("backfill");
    await laptop.must("backfill", "--before-upgrade");
    expect(taken.map(({ fills_only }) => fills_only === true)).toEqual([true, false, false, false]);
  });

  test("reads a date in the laptop's zone", async ({ laptop, server }) => {
    const turns = [said("evening", Date.parse("2026-03-02T07:00Z")), said("morning", Date.parse("2026-03-02T09:00Z"))];
    writeTranscript(laptop.home, "codex", turns);
    const taken = takeBackfills(server);
    await laptop.turnlogWith({ env: { TZ: "America/Los_Angeles" } }, "backfill", "--since", "2026-03-02");
    expect(promptsOf(taken)).toEqual(["morning"]);
  });

  test("does not start while the hooks' events cannot be sent", async ({ laptop, server }) => {
    writeTranscript(laptop.home, "codex", many(1));
    server.answer = () => page(502);
    await laptop.fire(turn().prompt());
    expect(await laptop.turnlog("backfill")).toMatchObject({ code: 1, stderr: expect.stringMatching(/did not start/) });
    expect(server.posts.map(({ url }) => url)).not.toContain("/v1/backfill");
  });

  test("gives a running turn of Cursor no answer yet, and times undated turns in order", async ({ laptop, server }) => {
    const line = (role, text) => `${JSON.stringify({ role, message: { content: [{ type: "text", text }] } })}\n`;
    const path = ".cursor/projects/shop/agent-transcripts/chat/chat.jsonl";
    laptop.write(path, ["one", "two", "three"].map((text) => line("user", text) + line("assistant", "Yes.")).join(""));
    const taken = takeBackfills(server);
    const answered = () => taken.map(({ transcript }) => transcript.messages[0].ends_stop);
    await laptop.must("backfill");
    expect(answered()).toEqual([true, true, false]);
    taken.length = 0;
    const written = Math.floor(Date.now() / 1000) - 7200;
    utimesSync(`${laptop.home}/${path}`, written, written);
    await laptop.must("backfill");
    expect(taken.map(({ transcript }) => Date.parse(transcript.started_at) - written * 1000)).toEqual([0, 1, 2]);
    expect(answered()).toEqual([true, true, true]);
  });

  test("refuses an age or an agent that it does not know", async ({ bare }) => {
    for (const flags of ["--since 30", "--since 2026-02-30", "--since ", "--agent windsurf"]) {
      const { code, stderr } = await bare.turnlog("backfill", ...flags.split(" "));
      expect([code, stderr]).toEqual([1, expect.stringContaining("is invalid")]);
    }
  });
});

test("a turn without a time lies between the named times around it", () => {
  const [noon, one] = [12 * 3_600_000, 13 * 3_600_000];
  const turns = [null, noon, noon, null, one, null].map((at) => ({
    started_at: at && new Date(at).toISOString(),
    ended_at: null,
  }));
  const times = timesOf(turns, { createdAt: 9 * DAY, modifiedAt: DAY });
  expect(times.map(({ at }) => at)).toEqual([noon - 1, noon, noon + 1, noon + 2, one, one + 1]);
  expect(times[3]).toMatchObject({ from: noon, to: one + 60_000 });
  expect(times[5].to).toBe(DAY);
});

test("a conversation is split between batches only when it fills one", async () => {
  const items = Object.entries({ a: 150, b: 100, c: 250 }).flatMap(([group, count]) =>
    Array(count).fill({ text: "{}", group }),
  );
  expect((await Array.fromAsync(inBatches(items))).map((batch) => batch.length)).toEqual([150, 100, 200, 50]);
});
