import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { TurnBuilder } from "../../hook/agents/kit/turn-builder.ts";
import { Checkouts } from "../../hook/sync/checkouts.ts";
import { buildDetails } from "../../hook/sync/details.ts";
import { emptyLog } from "../../hook/sync/log.ts";
import { LIMITS } from "../../schema/limits.ts";

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "turnlog-details-")));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

const ids = { agent: "codex", generation_id: "turn-1", conversation_id: "thread-1", origin: "user" };
const turnWith = (fields) => ({ ...new TurnBuilder(ids, 0).build(true), ...fields });
function detailsOf(turn, tools) {
  const context = { conversation: { agent: "codex", id: "thread-1" }, log: emptyLog(), tools };
  return buildDetails({ logged: { id: "turn-1" }, read: { turn, version: 1, time: { at: 0 } } }, null, context);
}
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
    expect(detailsOf(turn, true).transcript.tool_calls).toEqual(turn.tool_calls);
    expect(detailsOf(turn, false).transcript.tool_calls).toEqual([]);
  });

  test.each(["a", "\u0001", "😀"])("fit one request when everything is full of %j", (character) => {
    const long = character.repeat(3_000_000);
    const paths = Array.from({ length: 3000 }, (_, index) => `/${index}${long.slice(0, 100)}`);
    const turn = turnWith({
      prompts: [long, long],
      messages: [true, false, false, true].map((ends_stop) => ({ text: long, ends_stop, iteration: 0 })),
      iterations: Array(3).fill({ usage: null, usage_by_model: [], files_edited: paths, ended_at: null }),
      files_edited: paths,
      attachments: paths.map((file_path) => ({ type: "file", file_path })),
      tool_calls: paths.map((name) => ({ name, duration_ms: null, failed: false })),
      model: long,
      branch: long,
    });
    const details = detailsOf(turn, true);
    expect(Buffer.byteLength(JSON.stringify({ turns: [details] }))).toBeLessThan(LIMITS.bodyBytes);
    const { prompts, messages, messages_dropped, iterations } = details.transcript;
    expect([messages.map(({ ends_stop }) => ends_stop), messages_dropped]).toEqual([[false, true], true]);
    expect(iterations).toHaveLength(3);
    for (const text of [prompts[0], messages[1].text]) expect(text.isWellFormed() && text.length > 300_000).toBe(true);
  });

  test("name the checkout as the agent spelled it, and the root that was edited", async () => {
    const link = join(scratch, "link");
    fs.symlinkSync(repositoryAt(join(scratch, "shop")), link);
    const roots = [repositoryAt(join(scratch, "li")), join(link, "src")];
    const checkouts = new Checkouts(scratch);
    expect(await checkouts.of(roots, [join(link, "src/x.ts")], 0)).toMatchObject({ root: link, project: "shop" });
    expect(await checkouts.of(roots, [], 0)).toMatchObject({ project: "li" });
  });
});
