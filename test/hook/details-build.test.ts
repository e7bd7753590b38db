import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { TurnBuilder } from "../../hook/agents/kit/turn-builder.ts";
import { ExcludedTurns } from "../../hook/spool/excluded-turns.ts";
import { createSpool, spoolFor } from "../../hook/spool/layout.ts";
import { buildDetails, turnExclusionFor, workingRoot } from "../../hook/sync/details.ts";
import { readRepository } from "../../hook/system/git/repository.ts";
import { homeAt } from "../../hook/system/home.ts";
import { endPause, wasPaused } from "../../hook/system/pauses.ts";
import { LIMITS } from "../../schema/limits.ts";

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "turnlog-details-")));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

const ids = { agent: "codex", generation_id: "turn-1", conversation_id: "thread-1", origin: "user" };
const turnWith = (fields) => ({ ...new TurnBuilder(ids, 0).build(true), ...fields });
const git = (folder, ...args) =>
  execFileSync("git", ["-C", folder, "-c", "user.name=Dev", "-c", "user.email=dev@example.com", ...args], {
    stdio: "pipe",
  });
function repositoryAt(path) {
  fs.mkdirSync(join(path, "src"), { recursive: true });
  git(path, "init", "-q");
  git(path, "commit", "-q", "--allow-empty", "-m", "Start");
  return path;
}

describe("a turn's details", () => {
  test("hold tool calls only when those are captured", () => {
    const turn = turnWith({ tool_calls: [{ name: "Read", duration_ms: 1, failed: false }] });
    expect(buildDetails(turn, { repository: null, tools: true }).transcript).toEqual(turn);
    expect(buildDetails(turn, { repository: null, tools: false }).transcript.tool_calls).toEqual([]);
  });

  test.each(["a", "\u0001", "😀"])("fit one request when everything is full of %j", (character) => {
    const long = character.repeat(3_000_000);
    const paths = Array.from({ length: 3000 }, (_, index) => `/${index}${long.slice(0, 100)}`);
    const turn = turnWith({
      prompts: [long, long],
      messages: [true, false, false, true].map((ends_stop) => ({ text: long, ends_stop, iteration: 0 })),
      iterations: Array(3).fill({ usage: null, files_edited: paths, ended_at: null }),
      files_edited: paths,
      attachments: paths.map((file_path) => ({ type: "file", file_path })),
      tool_calls: paths.map((name) => ({ name, duration_ms: null, failed: false })),
      model: long,
      branch: long,
    });
    const details = buildDetails(turn, { repository: null, tools: true });
    expect(Buffer.byteLength(JSON.stringify({ turns: [details] }))).toBeLessThan(LIMITS.bodyBytes);
    const { prompts, messages, messages_dropped, iterations } = details.transcript;
    expect([messages.map(({ ends_stop }) => ends_stop), messages_dropped]).toEqual([[false, true], true]);
    expect(iterations).toHaveLength(3);
    for (const text of [prompts[0], messages[1].text]) expect(text.isWellFormed() && text.length > 300_000).toBe(true);
  });

  test("name the checkout as the agent spelled it, and the root that was edited", async () => {
    const link = join(scratch, "link");
    fs.symlinkSync(repositoryAt(join(scratch, "shop")), link);
    const cwd = join(link, "src");
    const { checkout } = buildDetails(turnWith({ cwd }), { repository: await readRepository(cwd), tools: false });
    expect(checkout).toMatchObject({ root: link, project: "shop" });
    expect(workingRoot(["/a", "/ab"], ["/ab/x.ts"])).toBe("/ab");
    expect(workingRoot(["/a", "/ab"], [])).toBe("/a");
  });
});

test("exclusions cover a turn by its folders, its edits, a deleted worktree and what was excluded live", () => {
  const home = homeAt(join(scratch, "home"));
  const acme = repositoryAt(join(scratch, "clients", "acme"));
  git(acme, "remote", "add", "origin", "git@example.com:acme/app.git");
  for (const name of ["kept", "deleted"]) git(acme, "worktree", "add", "-q", join(scratch, name));
  fs.rmSync(join(scratch, "deleted"), { recursive: true });
  const spool = spoolFor(home, "https://example.com");
  createSpool(spool);
  new ExcludedTurns(spool).add("codex", "moved");
  const causeOf = turnExclusionFor(home, [join(scratch, "clients/**")]);
  const open = join(scratch, "open");
  for (const fields of [
    { cwd: acme },
    { cwd: join(scratch, "kept") },
    { cwd: join(scratch, "deleted/src") },
    { cwd: join(scratch, ".codex/worktrees/1a2b/acme") },
    { cwd: open, repo: "example.com/acme/app" },
    { cwd: open, files_edited: [join(acme, "a.ts")] },
    { cwd: open, generation_id: "moved" },
  ]) {
    expect(causeOf(turnWith(fields)), JSON.stringify(fields)).toBe("excluded");
  }
  expect(causeOf(turnWith({ cwd: open, repo: "example.com/open/app" }))).toBeNull();
  expect([[], [open], [open, acme]].map((roots) => causeOf(turnWith({}), roots))).toEqual([
    "unknown_workspace",
    null,
    "excluded",
  ]);
  expect(turnExclusionFor(home, [])(turnWith({}))).toBeNull();
});

test("a pause is known by its file alone while it lasts, and by the record afterwards", () => {
  const home = homeAt(join(scratch, "paused-home"));
  fs.mkdirSync(home.root, { recursive: true });
  const [began, later] = [Date.now() - 3_600_000, Date.now() + 3_600_000];
  fs.writeFileSync(home.paused, "");
  fs.utimesSync(home.paused, new Date(began), new Date(began));
  const spans = [
    [began - 20, began - 10],
    [began - 20, began + 10],
    [later, later],
  ];
  expect(spans.map(([from, to]) => wasPaused(home, from, to))).toEqual([false, true, true]);
  endPause(home);
  expect(spans.map(([from, to]) => wasPaused(home, from, to))).toEqual([false, true, false]);
});
