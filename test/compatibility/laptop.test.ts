// v1/laptop is what the first release left in the home folder /home/dev, in the middle of a loop and an outage.
import { cpSync, existsSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { spoolFor } from "../../hook/spool/layout.ts";
import { test as withServer } from "../hook/setting.ts";
import { Laptop } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";

const FIXTURE = join(import.meta.dirname, "v1/laptop");
const FIXTURE_URL = "http://127.0.0.1:48787";

const test = withServer.extend({
  /** The fixture, moved to a scratch home and to the stand-in's port. */
  old: async ({ server }, use) => {
    const laptop = new Laptop();
    const moved = (name) =>
      readFileSync(join(FIXTURE, name), "utf8").replaceAll("/home/dev", laptop.home).replace(FIXTURE_URL, server.url);
    cpSync(join(FIXTURE, "turnlog"), laptop.files.root, { recursive: true });
    laptop.write(".turnlog/config.json", moved("turnlog/config.json"));
    laptop.write(".cursor/hooks.json", moved("cursor-hooks.json"));
    laptop.write(".claude/settings.json", moved("claude-settings.json"));
    renameSync(spoolFor(laptop.files, FIXTURE_URL).root, laptop.spool.root);
    await use(laptop);
    await laptop.remove();
  },
});

test("the first release's spool is sent, with its config and its times", async ({ old, server }) => {
  expect((await old.must("flush")).stdout).toMatch(/Sent 7 events.*\n1 refused event .*missing_generation_id/);
  const prompt = server.taken.find(({ body }) => body.includes("Fix the tests"));
  expect(prompt.headers).toMatchObject({
    "turnlog-captured-at": new Date(1798190952351).toISOString(),
    "turnlog-user": "dev@example.com",
    "turnlog-sender": expect.stringContaining("id=d7e86846-308a-418c-9167-88d687a71d2d;"),
  });
  await old.must("flush", "--refused");
  expect(server.taken.at(-1).url).toBe("/v1/events?agent=claude-code");
});

test("the first release's registered commands run today's hook, and its options hold", async ({ old, server }) => {
  const registered = old.read(".cursor/hooks.json");
  await old.must("install");
  old.write(".cursor/hooks.json", registered);
  const [open, secret] = [turn().prompt(), turn({ workspace_roots: [join(old.home, "secret")] }).prompt()];
  await old.fireAll([open, secret]);
  await old.must("flush");
  expect(server.payloads).toContainEqual(open);
  expect(server.payloads).not.toContainEqual(secret);
  expect((await old.must("doctor")).stdout).toMatch(/2 events not sent, from excluded/);
});

test("the first release's loop rules go on where they stood", async ({ old }) => {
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

test("the first release's installation can be undone", async ({ old }) => {
  await old.must("uninstall");
  expect(old.read(".claude/settings.json")).toBe('{ "theme": "dark" }\n');
  expect(existsSync(join(old.home, ".cursor"))).toBe(false);
});
