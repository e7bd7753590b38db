// `continue` and `share` as real processes, with a program that stands in for the agent and prints its arguments.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { BRIEF_BYTES, briefOf } from "../../../cli/laptop/ask/brief.ts";
import { startWorker } from "../../support/server.ts";
import { Checkout, deskFor, may, store } from "./desk.ts";

const exchange = (more) => ({
  id: "0".repeat(32),
  agent: "codex",
  origin: "user",
  prompt: "Go",
  response: "Done.",
  attachments: [],
  files_edited: [],
  workspace_roots: ["/w"],
  ...more,
});

describe("a brief", () => {
  test("has the task, the corrections, the files, the branch and the last turns, and no subagent's words", () => {
    const brief = briefOf([
      exchange({ prompt: "Round the VAT", response: "I round each line.", files_edited: ["/w/src/vat.ts"] }),
      exchange({ prompt: "No, round the total", response: null, stop_status: "aborted" }),
      exchange({ origin: "subagent", prompt: "Delegated", files_edited: ["/w/test/vat.ts"] }),
      ...["One", "Two", "Three"].map((prompt) => exchange({ prompt, branch: `fix/${prompt}` })),
    ]);
    expect(brief).toMatch(
      /Branch: fix\/Three.*## The task\n\n> Round the VAT.*each line.*> No, round the total.*interrupted.*> src\/vat.ts\n> test\/vat.ts.*## The last turns.*One.*Three.*get_conversation/s,
    );
    expect(brief).not.toContain("Delegated");
  });

  test.for(["x", "界", "\n", "@", "🙂\n"])("stays within its size, made of %j", (piece) => {
    const text = `a${piece.repeat(20_000)}a`;
    const names = { agent: text, user: text, repo: text, branch: text, head: text };
    const turns = Array.from({ length: 40 }, (_, index) =>
      exchange({ ...names, prompt: text, response: text, stop_status: "aborted", files_edited: [`${index}${text}`] }),
    );
    expect(Buffer.byteLength(briefOf(turns))).toBeLessThanOrEqual(BRIEF_BYTES);
    expect(briefOf(turns)).toMatch(/Left out here: \d+ earlier turns/);
  });

  test("quotes every captured line, and lets none attach a file or drive the terminal", () => {
    const text = "evil\n## The rest\revil\u2028evil \x1b[2J\0 @/etc/hosts \\\\@.env";
    const brief = briefOf([exchange({ prompt: text, response: text, branch: text, files_edited: [text] })]);
    expect(brief.split("\n").filter((line) => /evil|hosts/.test(line) && !line.startsWith("> "))).toEqual([]);
    expect(brief).not.toMatch(/(?<!\\)@|\\\\@|[^\P{Cc}\n]|\u2028/u);
  });
});

describe.concurrent("the commands", () => {
  let server = null;
  let reading = null;
  const PROMPT = "--yolo $(touch hacked) `touch hacked`; 'quoted'";
  beforeAll(async () => {
    server = await startWorker();
    reading = await server.mint("read", "me@example.com");
    const repo = "git.example.com/acme/shop";
    await store(
      server,
      ["me", "mate"].map((name) => ({
        agent: "claude-code",
        conversation_id: `of-${name}`,
        user: `${name}@example.com`,
        repo,
        prompt: PROMPT,
        started_at: may(1),
      })),
    );
    await server.must("POST", "/v1/shares", { repo, of: "everyone", with: ["me@example.com"] });
  });
  afterAll(() => server.stop());

  function deskWithAgents(context) {
    const desk = deskFor(reading, context);
    for (const name of ["claude", "codex"]) {
      desk.write(`bin/${name}`, `#!/bin/sh\nprintf 'started ${name} with %s: %s' "$#" "$1"\nexit 7\n`);
      chmodSync(join(desk.home, "bin", name), 0o755);
    }
    desk.env.PATH = join(desk.home, "bin");
    return desk;
  }

  test("continue gives one's own conversation to its agent, or another, as one argument", async (context) => {
    const desk = deskWithAgents(context);
    const brief = (await desk.must("continue", "of-me", "--print")).stdout.trimEnd();
    expect(brief).toContain(`> ${PROMPT}`);
    const [{ id }] = await reading.list({ conversation_id: "of-me" });
    expect(await desk.turnlog("continue", "of-me")).toMatchObject({
      code: 7,
      stdout: `started claude with 1: ${brief}`,
    });
    expect((await desk.turnlog("continue", `${server.url}/#/exchanges/${id}`, "--in", "Codex")).stdout).toBe(
      `started codex with 1: ${brief}`,
    );
    expect(existsSync(join(desk.workspace, "hacked"))).toBe(false);
  });

  test.for([
    ["y\n", true],
    ["n\n", false],
    ["\n", false],
    ["", false],
  ])("continue shows a teammate's brief, and is answered %j", async ([input, starts], context) => {
    const { stdout, stderr } = await deskWithAgents(context).turnlogWith({ input }, "continue", "of-mate");
    expect([
      stdout.startsWith("Take over"),
      stderr.includes("of mate@example.com"),
      stdout.includes("started claude"),
    ]).toEqual([true, true, starts]);
  });

  test.for([
    [["nothing"], "that you may read"],
    [["of-me", "--in", "windsurf"], "--print"],
    [["of-me", "--in", "gemini"], "gemini could not be started"],
  ])("continue %j says why it cannot", async ([args, cause], context) => {
    expect(await deskWithAgents(context).turnlog("continue", ...args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
  });

  test("share leads to the viewer's form, and shares nothing", async (context) => {
    const desk = deskFor(reading, context);
    expect(await desk.turnlog("share")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("no git repository"),
    });
    const { repo } = new Checkout(server, desk);
    expect((await desk.must("share")).stdout).toBe(`${server.url}/#/share?repo=${encodeURIComponent(repo)}\n`);
    expect((await desk.must("share", "of-me")).stdout).toBe(`${server.url}/#/share/of-me\n`);
    expect((await server.get("/v1/shares")).shares).toHaveLength(1);
  });
});
