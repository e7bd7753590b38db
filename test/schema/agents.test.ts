// The fixtures have the shapes that the real agents sent, with made-up values. Windsurf's follow its documentation.
import { describe, expect, test } from "vitest";
import { normalize, recognize } from "../../schema/normalize.ts";
import { turn } from "../support/turn.ts";
import claudeCode from "./fixtures/claude-code.json" with { type: "json" };
import codex from "./fixtures/codex.json" with { type: "json" };
import gemini from "./fixtures/gemini.json" with { type: "json" };
import windsurf from "./fixtures/windsurf.json" with { type: "json" };

const PROMPT = "Why is the build red?";
const RESPONSE = "A snapshot is stale.";
const UNHANDLED = { kind: "ignored", cause: "unhandled_event" };

const read = (payload, agent = undefined) => normalize(recognize(payload, { agent }));
const without = (payload, name) => Object.fromEntries(Object.entries(payload).filter(([key]) => key !== name));

describe.for([
  ["claude-code", claudeCode.prompt, claudeCode.stop, "claude-opus-5-6", ["/home/dev/shop"]],
  ["codex", codex.prompt, codex.stop, "gpt-5.5", ["/home/dev/shop"]],
  ["windsurf", windsurf.prompt, windsurf.response, "SWE-1.5", []],
])("%s", ([agent, prompt, response, model, workspaceRoots]) => {
  test.for([agent, undefined])("its two halves meet, when the request names %s", (named) => {
    const shared = { agent, generationId: "turn-1", conversationId: "session-1", workspaceRoots };
    expect(read(prompt, named)).toMatchObject({ ...shared, prompt: PROMPT, response: null, stop: null });
    expect(read(response, named)).toMatchObject({ ...shared, prompt: null, response: RESPONSE, model });
  });

  test("extra holds neither the texts nor the transcript's path", () => {
    expect(JSON.stringify([read(prompt).extra, read(response).extra])).not.toMatch(/build red|snapshot|jsonl/);
  });
});

describe("claude-code", () => {
  test("Stop also ends the turn", () => {
    expect(read(claudeCode.stop).stop).toMatchObject({ status: "completed" });
  });

  test("a Stop without its text is an empty response, unless the text may have been renamed", () => {
    const bare = without(claudeCode.stop, "last_assistant_message");
    expect(read(bare)).toEqual({ kind: "ignored", cause: "empty_response" });
    expect(() => read({ ...bare, final_message: RESPONSE })).toThrow("has no text");
  });

  test.for([
    { scratchpad_dir: "/tmp/pad" },
    { status_message: "Idle" },
    { output_style: "terse" },
    { timestamp: "now" },
  ])("the new field %j costs no event", (field) => {
    const bare = without(claudeCode.stop, "last_assistant_message");
    expect(read({ ...bare, ...field })).toEqual({ kind: "ignored", cause: "empty_response" });
    expect(read({ ...claudeCode.stop, ...field })).toMatchObject({ agent: "claude-code", response: RESPONSE });
  });

  test("StopFailure ends the turn with an error, whose text is no response", () => {
    const failure = { ...claudeCode.stop, hook_event_name: "StopFailure", last_assistant_message: "API Error: 429" };
    expect(read(failure)).toMatchObject({ generationId: "turn-1", response: null, stop: { status: "error" } });
  });

  test("a subagent's stop, which has its parent's prompt_id, is no response", () => {
    expect(read(claudeCode.subagentStop)).toEqual(UNHANDLED);
  });

  test("a version without prompt_id is told which version it needs", () => {
    expect(() => read(without(claudeCode.prompt, "prompt_id"), "claude-code")).toThrow("2.1.196");
    expect(() => read(without(claudeCode.stop, "prompt_id"))).toThrow("2.1.196");
  });

  test("Cursor's payload is Cursor's, even through Claude Code's hook", () => {
    expect(read(turn().prompt(), "claude-code").agent).toBe("cursor");
  });
});

describe("codex", () => {
  test("a subagent's task and answer meet, apart from their parent's", () => {
    const shared = { generationId: "turn-2", conversationId: "session-1", extra: { agent_type: "default" } };
    expect(read(codex.subagentPrompt)).toMatchObject({ ...shared, prompt: "Map the module" });
    expect(read(codex.subagentStop)).toMatchObject({ ...shared, response: "Three files." });
  });

  test("Interrupt ends the turn as aborted", () => {
    const interrupt = { ...without(codex.prompt, "prompt"), hook_event_name: "Interrupt" };
    expect(read(interrupt)).toMatchObject({ generationId: "turn-1", stop: { status: "aborted" } });
  });

  test("no path of the agent's own files reaches extra, at any depth", () => {
    const more = {
      agent_transcript_path: "/home/dev/a",
      scratchpadDir: "/home/dev/b",
      tasks: [{ id: 1, log: "/home/dev/c.jsonl" }],
    };
    const { extra } = read({ ...codex.subagentStop, ...more });
    expect(extra.tasks).toEqual([{ id: 1 }]);
    expect(JSON.stringify(extra)).not.toContain("/home/dev");
  });

  test("a null answer is no error", () => {
    expect(read({ ...codex.stop, last_assistant_message: null })).toEqual({ kind: "ignored", cause: "empty_response" });
  });
});

describe("an agent that runs Claude Code's hooks", () => {
  const prompt = { hook_event_name: "UserPromptSubmit", session_id: "s", prompt: PROMPT };
  const copilot = "C:\\Code\\User\\workspaceStorage\\1\\GitHub.copilot-chat\\transcripts\\s.jsonl";

  test.for([
    ["grok", "claude-code", { promptId: "p", hookEventName: "user_prompt_submit" }],
    ["grok", undefined, { promptId: "p", transcript_path: "/home/dev/.grok/sessions/s/updates.jsonl" }],
    ["vscode", "claude-code", { timestamp: "2026-12-01T10:00:00Z", transcript_path: copilot }],
    ["vscode", "claude-code", { timestamp: "2026-12-01T10:00:00Z" }],
    ["devin", "devin", { prompt_id: "p" }],
    ["claude-code", "devin", { prompt_id: "p", transcript_path: "/home/dev/.claude/projects/-shop/s.jsonl" }],
  ])("is %s, when the request names %s and the payload has %j", ([agent, named, fields]) => {
    expect(read({ ...prompt, ...fields }, named)).toMatchObject({ agent, prompt: PROMPT });
  });

  test("is never told to update Claude Code", () => {
    expect(() => read(prompt, "devin")).toThrow(/placed\. This version of Devin/);
    expect(read({ hook_event_name: "Stop", session_id: "s", timestamp: "now" }, "claude-code")).toEqual(UNHANDLED);
  });
});

describe("gemini", () => {
  test("one event is a whole exchange, named by its session and time", () => {
    expect(read(gemini.afterAgent)).toMatchObject({
      agent: "gemini",
      generationId: "session-1@2026-12-01T10:00:04.200Z",
      conversationId: "session-1",
      workspaceRoots: ["/home/dev/shop"],
      prompt: PROMPT,
      response: RESPONSE,
      stop: { status: "completed" },
    });
  });

  test("without its time it is refused, since all of a session's turns would be one", () => {
    expect(() => read(without(gemini.afterAgent, "timestamp"))).toThrow("The event has no timestamp");
  });

  test("its words for an empty answer are no response", () => {
    const event = read({ ...gemini.afterAgent, prompt_response: "[no response text]" });
    expect(event).toMatchObject({ prompt: PROMPT, response: null });
  });

  test("BeforeAgent, whose time is another, makes no second turn", () => {
    expect(read(gemini.beforeAgent, "gemini")).toEqual(UNHANDLED);
  });
});
