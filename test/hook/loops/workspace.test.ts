// Rules among what surrounds them: other folders' rules, a pause, subagents and exclusions.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { turn } from "../../support/turn.ts";
import { test } from "../setting.ts";

const UNTIL = ["until", "--promise", "DONE", "--max", "2"];

const turnIn = (folder) => turn({ conversation_id: "chat", workspace_roots: [folder] });

async function loopIn(laptop, name, ...args) {
  const cwd = join(laptop.workspace, name);
  mkdirSync(cwd, { recursive: true });
  return (await laptop.turnlogWith({ cwd }, "loop", ...args)).stdout;
}

/** Plays a turn and returns its follow-up. The first of a loop has a prompt. */
async function play(laptop, loop_count, during = (next) => [next.edit("/a.ts")], folder = laptop.workspace) {
  const next = turnIn(folder);
  const prompts = loop_count === 0 ? [next.prompt()] : [];
  const results = await laptop.fireAll([
    ...prompts,
    ...during(next),
    next.response(),
    next.stop("completed", { loop_count }),
  ]);
  return JSON.parse(results.at(-1).stdout).followup_message;
}

describe.concurrent("rules in sibling folders", () => {
  test("of a repository replace, show and cancel each other", async ({ laptop }) => {
    mkdirSync(join(laptop.workspace, ".git"));
    await loopIn(laptop, "a", ...UNTIL);
    await loopIn(laptop, "a", "learn");
    expect(await loopIn(laptop, "b", ...UNTIL)).toMatch(/Replaced the until rule/);
    expect(await loopIn(laptop, "b", "status")).toMatch(/learn: /);
    expect((await loopIn(laptop, "b", "cancel")).match(/Cancelled/g)).toHaveLength(2);
    expect(await play(laptop, 0)).toBeUndefined();
  });

  test("are not joined by a repository of dotfiles in the home", async ({ laptop }) => {
    mkdirSync(join(laptop.home, ".git"));
    await loopIn(laptop, "a", ...UNTIL);
    expect(await loopIn(laptop, "a", "cancel")).toMatch(/Cancelled/);
  });

  test.for([
    [UNTIL, ["until", "--promise", "NEWER", "--max", "2"], /NEWER/],
    [["review", "--subagent", "older"], ["review", "--subagent", "newer"], /newer/],
    [["learn", "--turns", "1"], ["learn", "--turns", "1"], /AGENTS/],
  ])("without one ask once, by the newest: %j", async ([older, newer, request], { laptop }) => {
    await loopIn(laptop, "a", ...older);
    await loopIn(laptop, "b", ...newer);
    expect(await play(laptop, 0)).toMatch(request);
    expect(await play(laptop, 1)).toBeUndefined();
    if (older === UNTIL) expect(await play(laptop, 0)).toBeUndefined();
  });
});

describe.concurrent("until", () => {
  test("is ended by a pause", async ({ laptop, server }) => {
    await laptop.must("loop", "until", "--promise", "DONE", "--max", "9");
    expect(await play(laptop, 0)).toBeDefined();
    expect((await laptop.must("pause")).stdout).toMatch(/Ended the until rule/);
    await laptop.must("resume");
    expect(await play(laptop, 1)).toBeUndefined();
    await laptop.must("flush");
    expect(server.payloads).toContainEqual(expect.objectContaining({ action: "end", reason: "paused" }));
  });

  test("that is cancelled from above an excluded workspace reports nothing", async ({ bare, server }) => {
    await bare.install(server, "--exclude", "secret");
    await bare.must("loop", ...UNTIL);
    expect(await play(bare, 0, undefined, join(bare.workspace, "secret"))).toBeDefined();
    await bare.must("loop", "cancel");
    await bare.must("flush");
    expect(server.posts).toEqual([]);
  });
});

describe.concurrent("review", () => {
  const reviewed = (next, more = {}) => next.delegation({ subagent_type: "reviewer", ...more });
  const modified = { modified_files: ["/a.ts"] };

  test.for([
    ["a subagent's edits", (next) => [next.delegation(modified)], true],
    [
      "the reviewer's own edits",
      (next) => [reviewed(next, modified), reviewed(next, { ...modified, status: "error" })],
      false,
    ],
    ["a repeat of a reviewed edit", (next) => [next.edit("/a.ts"), reviewed(next), next.edit("/a.ts")], false],
    ["a repeat of an earlier review", (next) => [reviewed(next), next.edit("/a.ts"), reviewed(next)], true],
  ])("after %s", async ([_, during, asks], { laptop }) => {
    await laptop.must("loop", "review", "--subagent", "reviewer");
    expect((await play(laptop, 0, during)) !== undefined).toBe(asks);
  });
});
