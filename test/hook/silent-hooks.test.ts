// Agents that run no hook, and say nothing of it. test/agents/ holds the real agents to the same causes.
import { utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { test } from "./setting.ts";

const HOUR = 3_600_000;
const ID = "0b60f177-ac18-4bce-aa63-9fe35a3a0d00";
const codexEvent = (payload) => ({ type: "event_msg", payload: { turn_id: "t", ...payload } });
const TRANSCRIPTS = {
  "claude-code": [
    `.claude/projects/-shop/${ID}.jsonl`,
    { type: "user", uuid: "u", promptId: "p", sessionId: ID, message: { role: "user", content: "Why?" } },
  ],
  codex: [
    `.codex/sessions/2026/12/01/rollout-2026-12-01T10-00-00-${ID}.jsonl`,
    { type: "session_meta", payload: { id: ID } },
    codexEvent({ type: "task_started" }),
    codexEvent({ type: "user_message", message: "Why?" }),
  ],
  gemini: [
    ".gemini/tmp/shop/chats/session-2026-12-01T10-00-0b60f177.jsonl",
    { sessionId: ID, projectHash: "h" },
    { type: "user", id: "1", content: [{ text: "Why?" }] },
    { type: "gemini", id: "2", content: "Because." },
  ],
};

/** A transcript whose last turn was at `turnAt`, and which has been written to since. */
function writeTranscript(laptop, agent, turnAt, ...laterRecords) {
  const [path, ...turn] = TRANSCRIPTS[agent];
  const writtenAt = new Date(Date.now() + 2 * HOUR);
  const records = [
    ...turn.map((record) => ({ ...record, timestamp: new Date(turnAt) })),
    ...laterRecords.map((later) => ({ ...later, timestamp: writtenAt })),
  ];
  laptop.write(path, `${records.map((each) => JSON.stringify(each)).join("\n")}\n{"half a li`);
  utimesSync(join(laptop.home, path), writtenAt, writtenAt);
}

describe.concurrent("settings that an agent ignores", () => {
  test.for([
    ["codex", ".codex/hooks.json", '\uFEFF{"hooks":{}}', /byte order mark/],
    ["codex", ".codex/hooks.json", "{\n// mine\n}", /comment on line 2/],
    ["codex", ".codex/hooks.json", '{"$schema":"x"}', /the key "\$schema"/],
    ["codex", ".codex/config.toml", "[features]\nhooks = false # for now\n", /config\.toml turns hooks off/],
    ["codex", ".codex/config.toml", "features = { codex_hooks = false }", /config\.toml turns hooks off/],
    ["claude-code", ".claude/settings.json", '{ /* mine */ "model": "opus" }', /comment on line 1/],
    ["claude-code", ".claude/settings.json", '{ "model": "opus", }', /trailing comma/],
  ])("%s, with %s holding %j", async ([agent, path, text, cause], { bare, server }) => {
    bare.write(path, text);
    const { stdout } = await bare.must("install", "--url", server.url, "--token", server.token, "--agent", agent);
    expect(stdout).toMatch(cause);
    expect(await bare.turnlog("doctor")).toMatchObject({ code: 1, stdout: expect.stringMatching(cause) });
  });

  test("what only looks like those is no fault, and missing trust is a warning", async ({ bare, server }) => {
    bare.write(".claude/settings.json", '\uFEFF{ "url": "https://example.com" }');
    bare.write(".codex/hooks.json", '{ "description": "mine" }');
    bare.write(".codex/config.toml", "[features]\n# hooks = false\n[other]\nhooks = false\n");
    bare.write(".gemini/settings.json", "// mine\n{}");
    bare.write(
      ".gemini/trustedFolders.json",
      JSON.stringify({ [bare.home]: "TRUST_FOLDER", [bare.workspace]: "DO_NOT_TRUST" }),
    );
    await bare.install(server);
    expect((await bare.must("doctor")).stdout).toMatch(/warn .*until you trust them.*shop is not trusted.*2 warnings/s);
  });

  test("GEMINI_CLI_HOME is followed", async ({ bare, server }) => {
    bare.env.GEMINI_CLI_HOME = join(bare.home, "elsewhere");
    await bare.install(server, "--agent", "gemini");
    expect(bare.read("elsewhere/.gemini/settings.json")).toContain("AfterAgent");
  });
});

describe.concurrent("a transcript that is newer than the last hook call", () => {
  test.for(Object.keys(TRANSCRIPTS))(
    "is a fault on %s, until a hook runs, even an excluded one",
    async (agent, { bare, server }) => {
      await bare.install(server, "--agent", agent, "--exclude", "/srv/secret");
      writeTranscript(bare, agent, Date.now());
      await bare.must("install");
      expect(await bare.turnlog("doctor")).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/FAULT .*newer than its last hook call/),
      });
      await bare.fire({ hook_event_name: agent === "gemini" ? "AfterAgent" : "Stop", cwd: "/srv/secret" }, { agent });
      await bare.must("doctor");
    },
  );

  test("is none for a turn from before the install, from a pause, or that is still running", async ({
    bare,
    server,
  }) => {
    await bare.install(server, "--agent", "claude-code,codex,gemini");
    writeTranscript(bare, "claude-code", Date.now() - HOUR, {
      type: "user",
      message: { content: [{ type: "tool_result" }] },
    });
    await bare.must("pause");
    writeTranscript(bare, "codex", Date.now());
    await bare.must("resume");
    writeTranscript(bare, "gemini", Date.now() + HOUR, { type: "user", id: "3", content: [{ text: "And now?" }] });
    await bare.must("doctor");
  });
});
