// Each fixture is what a release left in the home folder /home/dev, in the middle of a loop and an outage.
import { cpSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { spoolFor } from "../../hook/spool/layout.ts";
import { tallyRefusals } from "../../hook/spool/refusals.ts";
import { readPauses } from "../../hook/system/pauses.ts";
import { test as withServer } from "../hook/setting.ts";
import { Laptop } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { RELEASES } from "./releases.ts";

const FIXTURE_URL = "http://127.0.0.1:48787";

describe.each(RELEASES)("from $name", ({ name, laptop: fixture }) => {
  const read = (file) => readFileSync(join(fixture, file), "utf8");
  const files = readdirSync(fixture, { recursive: true });
  const test = withServer.extend({
    /** The fixture, moved to a scratch home and to the stand-in's port. */
    old: async ({ server }, use) => {
      const laptop = new Laptop();
      const moved = (file) => read(file).replaceAll("/home/dev", laptop.home).replace(FIXTURE_URL, server.url);
      cpSync(join(fixture, "turnlog"), laptop.files.root, { recursive: true });
      for (const file of files.filter((path) => /^turnlog.(config|login)\.json$/.test(path)))
        laptop.write(`.${file}`, moved(file));
      laptop.write(".cursor/hooks.json", moved("cursor-hooks.json"));
      laptop.write(".claude/settings.json", moved("claude-settings.json"));
      renameSync(spoolFor(laptop.files, FIXTURE_URL).root, laptop.spool.root);
      await use(laptop);
      await laptop.remove();
    },
  });

  test("the spool is sent, with its config and its times", async ({ old, server }) => {
    const waiting = files.filter((path) => /(queue|incoming)./.test(path) && !path.endsWith(".ready"));
    expect(tallyRefusals(old.spool)).toMatchObject([{ count: 1, code: "missing_generation_id" }]);
    expect((await old.must("flush", "--refused")).stdout).toContain(`Sent ${waiting.length + 1} events`);
    const [, capturedAt] = /queue.(\d+)-\S+beforeSubmitPrompt/.exec(waiting.join(" "));
    expect(server.taken.find(({ body }) => body.includes("Fix the tests")).headers).toMatchObject({
      "turnlog-captured-at": new Date(Number(capturedAt)).toISOString(),
      "turnlog-user": "dev@example.com",
      "turnlog-sender": expect.stringContaining(`id=${JSON.parse(read("turnlog/config.json")).sender_id};`),
    });
    expect(server.taken.map(({ url }) => url)).toContain("/v1/events?agent=claude-code");
  });

  test("the registered commands run today's hook, and the options hold", async ({ old, server }) => {
    const registered = old.read(".cursor/hooks.json");
    await old.must("install");
    old.write(".cursor/hooks.json", registered);
    const [open, secret] = [turn(), turn({ workspace_roots: [join(old.home, "secret")] }).stop()];
    await old.fireAll([open.prompt(), open.stop(), secret]);
    await old.must("flush");
    expect(server.payloads).toContainEqual(open.stop());
    expect(server.payloads).not.toContainEqual(secret);
    expect((await old.turnlog("doctor")).stdout).toMatch(/2 events not sent, from excluded/);
  });

  test("the loop rules go on where they stood", async ({ old }) => {
    await old.must("install");
    const inChat = (generation_id) =>
      turn({ conversation_id: "chat", generation_id, workspace_roots: ["/home/dev/shop"] });
    const followUps = [];
    for (const [index, next] of ["one", "two", "three", "four"].map(inChat).entries()) {
      const [, stop] = await old.fireAll([
        next.response("x".repeat(index + 1)),
        next.stop("completed", { loop_count: index % 3 }),
      ]);
      followUps.push(JSON.parse(stop.stdout).followup_message);
    }
    const matching = (pattern) => expect.stringMatching(pattern);
    expect(followUps).toEqual([
      undefined,
      matching(/^Fix the tests\n\n.Turn 3 of/),
      matching(/reviewer/),
      matching(/AGENTS/),
    ]);
  });

  test.skipIf(name === "v1")("Claude Code's loop, the pauses and the reading token go on", async ({ old, server }) => {
    expect(readPauses(old.files).known).toHaveLength(1);
    await old.must("install");
    const stop = { hook_event_name: "Stop", session_id: "api-chat", prompt_id: "api-turn", cwd: "/home/dev/api" };
    const { stdout } = await old.fire(
      { ...stop, stop_hook_active: true, last_assistant_message: "One still fails." },
      { agent: "claude-code" },
    );
    expect(JSON.parse(stdout).reason).toMatch(/^Fix the API\n\n.Turn 3 of/);
    await old.turnlog("usage");
    expect(server.requests.map(({ url }) => url)).toContainEqual(expect.stringMatching(/^.v1.stats/));
  });

  test("the installation can be undone", async ({ old }) => {
    await old.must("uninstall");
    expect(old.read(".claude/settings.json")).toBe('{ "theme": "dark" }\n');
    expect(existsSync(join(old.home, ".cursor"))).toBe(false);
  });
});
