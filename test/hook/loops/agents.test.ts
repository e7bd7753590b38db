// The rules through the installed hooks of Claude Code, Codex and Gemini CLI, where their transcripts come in.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { jsonLines } from "../../support/transcript-records.ts";
import { writeTranscript } from "../../support/transcripts.ts";
import { test } from "../setting.ts";

const UNTIL = ["loop", "until", "--promise", "DONE", "--max", "9"];

/** Each agent's events for a prompt and a stop, its records of one model call, and of a turn that was cut short. */
const AGENTS = {
  "claude-code": {
    events: ["UserPromptSubmit", "Stop"],
    call: (id, tokens) =>
      [1, 10].map((output_tokens) => ({
        type: "assistant",
        message: { id, usage: { cache_read_input_tokens: tokens - 10, output_tokens } },
      })),
    interrupt: { type: "user", message: { content: [{ type: "text", text: "[Request interrupted by user]" }] } },
  },
  codex: {
    events: ["UserPromptSubmit", "Stop"],
    call: (response_id, input_tokens) => [
      { type: "token_usage_record", payload: { response_id, usage: { input_tokens } } },
      { type: "event_msg", payload: { type: "token_count", info: { last_token_usage: { input_tokens } } } },
    ],
    interrupt: { type: "event_msg", payload: { type: "turn_aborted" } },
  },
  gemini: {
    events: ["BeforeAgent", "AfterAgent"],
    call: (id, input) => Array(2).fill({ type: "gemini", id, tokens: { input } }),
    interrupt: { type: "info", content: "Request cancelled." },
  },
};

function chatOn(laptop, agent, path = undefined) {
  const transcript_path = path ?? writeTranscript(laptop.home, agent, [], { conversation: "chat" }).path;
  const common = { session_id: "chat", prompt_id: "one", turn_id: "one", cwd: laptop.workspace, transcript_path };
  const fire = async (hook_event_name, fields) => {
    const payload = { ...common, hook_event_name, timestamp: new Date().toISOString(), prompt: "Fix it", ...fields };
    return JSON.parse((await laptop.fire(payload, { agent })).stdout).reason;
  };
  const [prompt, stop] = AGENTS[agent].events;
  const said = [];
  return {
    fire,
    write: (...records) =>
      appendFileSync(transcript_path, jsonLines(records.map((record) => ({ timestamp: new Date(), ...record })))),
    prompt: (fields) => fire(prompt, fields),
    stop: (text) =>
      fire(stop, {
        stop_hook_active: said.push(text) > 1,
        last_assistant_message: text,
        prompt_response: said.join("\n"),
      }),
  };
}

describe.concurrent.for(Object.keys(AGENTS))("%s", (agent) => {
  const { call, interrupt } = AGENTS[agent];

  test("until counts each of the loop's model calls once", async ({ bare, server }) => {
    await bare.install(server, "--agent", agent);
    await bare.must(...UNTIL, "--max-tokens", "1k");
    const chat = chatOn(bare, agent);
    chat.write(...call("earlier", 5000));
    await chat.prompt();
    chat.write(...call("a", 400), ...call("b", 400));
    expect(await chat.stop("One.")).toMatch(/^Fix it/);
    chat.write(...call("c", 400));
    expect(await chat.stop("Two.")).toBeUndefined();
    expect((await bare.must("loop", "status")).stdout).toMatch(/It spent 1,200 tokens/);
  });

  test("until opens no file but the agent's own transcript", async ({ bare, server }) => {
    await bare.install(server, "--agent", agent);
    await bare.must(...UNTIL, "--max-tokens", "1k");
    const chat = chatOn(bare, agent, join(bare.workspace, "chat.jsonl"));
    await chat.prompt();
    chat.write(...call("a", 400));
    await chat.stop("One.");
    expect((await bare.must("loop", "status")).stdout).toContain("(0 tokens spent)");
  });

  test("an interrupt that only the transcript shows ends until, and the server is told", async ({ bare, server }) => {
    await bare.install(server, "--agent", agent);
    await bare.must(...UNTIL);
    const chat = chatOn(bare, agent);
    chat.write(interrupt);
    await chat.prompt();
    await chat.stop("One.");
    expect((await bare.must("loop", "status")).stdout).toMatch(/on turn 2/);
    chat.write(interrupt);
    await chat.prompt({ prompt: "Something else" });
    await bare.must("flush");
    const [asked, ended] = server.payloads.filter(({ rule }) => rule);
    expect(ended).toMatchObject({ reason: "interrupted", generation_id: asked.generation_id });
  });
});

describe.concurrent("setting up", () => {
  test("an event for rules only is never captured, and starts no Node without a rule", async ({ bare, server }) => {
    await bare.install(server, "--agent", "claude-code");
    const chat = chatOn(bare, "claude-code");
    const edit = () => chat.fire("PostToolUse", { tool_name: "Write", tool_input: { content: "x".repeat(300_000) } });
    await bare.must("loop", "review", "--subagent", "reviewer");
    await edit();
    expect(await chat.stop("Edited.")).toMatch(/"reviewer"/);
    await bare.must("loop", "cancel");
    bare.write(".turnlog/bin/rules.cjs", `console.log('{"reason":"Node ran"}')`);
    expect(await edit()).toBeUndefined();
    await bare.must("flush");
    expect(server.payloads.map(({ hook_event_name }) => hook_event_name)).not.toContain("PostToolUse");
  });

  test("a turn of Gemini CLI that was under way is not the task", async ({ bare, server }) => {
    await bare.install(server, "--agent", "gemini");
    await bare.must("loop", "learn");
    const chat = chatOn(bare, "gemini");
    await chat.prompt();
    await bare.must(...UNTIL);
    expect(await chat.stop("One.")).toBeUndefined();
    expect((await bare.must("loop", "status")).stdout).toMatch(/until: waiting/);
  });

  test("a rule names its agents and their own limits, and needs one that can loop", async ({ bare, server }) => {
    await bare.install(server, "--agent", "windsurf");
    expect(await bare.turnlog(...UNTIL)).toMatchObject({ code: 1, stderr: expect.stringMatching(/none is set up/) });
    await bare.install(server, "--agent", "claude-code,gemini", "--no-transcripts");
    expect((await bare.must(...UNTIL)).stdout).not.toMatch(/BLOCK_CAP|100 turns|count its tokens/);
    expect((await bare.must(...UNTIL.with(-1, "101"), "--max-tokens", "2m")).stdout).toMatch(
      /2,000,000 tokens.*holds for Claude Code, Gemini CLI.*Windsurf takes no.*count its tokens.*BLOCK_CAP=101.*100 turns/s,
    );
  });
});
