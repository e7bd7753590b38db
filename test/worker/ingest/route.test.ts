import { createExecutionContext } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import worker from "../../../worker/index.ts";
import { turn } from "../../support/turn.ts";
import { admin, ago, configure, HOUR } from "../harness.ts";

const MIB = 1024 * 1024;

describe("aliases", () => {
  it.each([
    ["any case and separators", { HookEventName: "Before_Submit_Prompt", "GENERATION-ID": "ID", userPrompt: "q" }, ""],
    ["an id with space around it", { event: "prompt", gen_id: " ID\n", query: "q" }, ""],
    [
      "the first alias that is not empty",
      { type: "prompt", generation_id: "", generationId: "ID", prompt: " ", message: {}, text: "q" },
      "",
    ],
    ["a bare prompt", { generation_id: "ID", prompt: "q" }, ""],
    ["the event in the query", { generation_id: "ID", content: "q" }, "?event=before-prompt&unknown=1"],
    ["the payload's event over the query's", { hook: "prompt", generation_id: "ID", input: "q" }, "?event=response"],
  ])("takes %s", async (_, prompt, query) => {
    const t = turn();
    await admin.sendAll([JSON.stringify(prompt).replace(/(?<!-)ID/, t.id)], { query });
    await admin.sendAll([{ generation_id: t.id, response: "a" }]);
    expect(await admin.stored(t.id)).toMatchObject({ prompt: "q", response: "a", extra: {}, usage: null, model: null });
  });

  it("pairs a numeric id with the same digits in a string", async () => {
    await admin.sendAll([
      { gen_id: 42, prompt: "q" },
      { gen_id: "42", response: "a" },
    ]);
    expect((await admin.stored("42")).status).toBe("complete");
  });

  it("keeps unknown fields, but no alias, transcript path, file contents or tool output", async () => {
    const t = turn({ transcriptPath: "/private", session_id: "other", cwd: "/private" });
    const tool = t.event("postToolUse", {
      tool_name: "Read",
      tool_input: { a: "private" },
      tool_output: "private",
      duration: 3.5,
    });
    const attachments = [{ type: "file", file_path: "/b", content: "private" }, "/a", 7];
    await admin.sendAll([
      t.prompt("q", { composer_mode: "agent", attachments }),
      tool,
      t.edit("c:\\a.ts"),
      t.response(),
    ]);
    const exchange = await admin.stored(t.id);
    expect(exchange).toMatchObject({
      attachments: [
        { type: "file", file_path: "/b" },
        { type: null, file_path: "/a" },
      ],
      tools: [{ name: "Read", duration_ms: 3.5, failed: false }],
      files_edited: ["C:/a.ts"],
    });
    expect([exchange.extra, JSON.stringify(exchange).includes("private")]).toEqual([{ composer_mode: "agent" }, false]);
  });

  it("lets no optional field of the wrong type cost the event", async () => {
    const t = turn({ model: 5, workspace_roots: { a: 1 }, user_email: [], conversation_id: {}, cursor_version: true });
    await admin.sendAll([
      t.prompt("q", { attachments: 1 }),
      t.response("a", { input_tokens: -1, output_tokens: "7" }),
      t.stop(9, { loop_count: 0.5 }),
    ]);
    const unknown = {
      model: null,
      project: null,
      user: null,
      conversation_id: null,
      stop_status: null,
      loop_count: null,
    };
    expect(await admin.stored(t.id)).toMatchObject({ ...unknown, usage: { input_tokens: null, output_tokens: 7 } });
  });
});

describe("what is not kept", () => {
  const t = turn();
  it.each([
    [t.prompt(null), "empty_prompt"],
    [t.response(" \n\u00a0"), "empty_response"],
    [{ hook_event_name: "sessionStart", generation_id: "" }, "unhandled_event"],
    [t.event("toString", { conversation_id: "c".repeat(999) }), "unhandled_event"],
  ])("ignores %j as %s", async (event, cause) => {
    expect((await admin.send(event)).json).toEqual({ outcome: "ignored", exchange_id: null, cause });
  });

  it.each([
    [{ generation_id: "g", prompt: "q", response: "a" }, 422, "missing_event_name", "hook_event_name"],
    [t.prompt("q", { generation_id: " " }), 422, "missing_generation_id", "generation_id"],
    [t.prompt("q", { generation_id: ["g"] }), 422, "invalid_field", "generation_id"],
    [t.prompt("q", { generation_id: "g".repeat(257) }), 422, "invalid_field", "256"],
    [t.prompt(5), 422, "missing_text", "user_prompt"],
    [t.event("afterFileEdit"), 422, "invalid_field", "file_path"],
    ["{", 400, "invalid_json", "JSON"],
  ])("refuses %j with %s %s", async (event, status, code, named) => {
    const answer = await admin.send(event, { headers: { prefer: "return=minimal" } });
    expect(answer.json).toMatchObject({ status, code, detail: expect.stringContaining(named) });
    expect([answer.status, answer.headers.get("content-type")]).toEqual([status, "application/problem+json"]);
  });

  it("names the agents when the query has another", async () => {
    const { json } = await admin.send({ generation_id: "g", prompt: "q" }, { query: "?agent=vim" });
    expect(json).toMatchObject({ code: "invalid_parameter", detail: expect.stringContaining("claude-code") });
  });

  it("takes a body of 8 MiB, and counts one without a declared length while reading", async () => {
    const body = JSON.stringify(turn().stop());
    expect((await admin.send(body.padEnd(8 * MIB))).status).toBe(202);
    const { readable, writable } = new IdentityTransformStream();
    const writer = writable.getWriter();
    writer.write(new TextEncoder().encode(body.padEnd(8 * MIB + 1))).then(
      () => writer.close(),
      () => {},
    );
    const headers = { authorization: `Bearer ${admin.token}` };
    const request = new Request(`${admin.url}/v1/events`, { method: "POST", body: readable, headers });
    expect(await (await worker.fetch(request, env, createExecutionContext())).json()).toMatchObject({
      status: 413,
      code: "too_large",
    });
  });
});

describe("headers", () => {
  it.each([
    ["2026-03-01T12:00:00+0200", "2026-03-01T10:00:00.000Z"],
    ["2026-03-01 10:00:00.123456Z", "2026-03-01T10:00:00.123Z"],
    ...["03/04/2026", "2026-02-30T10:00:00Z", "2026-03-01", "1969-01-01T00:00:00Z", "2999-01-01T00:00:00Z"].map(
      (at) => [at, null],
    ),
  ])("reads the capture time %s as %s", async (at, expected) => {
    const [t, before] = [turn(), ago(0)];
    await admin.sendAll(t.pair(), { at });
    expect((await admin.stored(t.id)).started_at).toSatisfy((time) =>
      expected ? time === expected : time >= before && time < ago(-HOUR),
    );
  });

  it.each([["Zoë@Example.com"], ["zo%C3%AB@example.com"]])("reads the user %s", async (user) => {
    const t = turn({ user_email: null });
    await admin.sendAll(t.pair(), { headers: { "turnlog-user": user } });
    expect((await admin.stored(t.id)).user).toBe("zoë@example.com");
  });

  it("answers without a body when asked to", async () => {
    expect(await admin.send(turn().prompt(), { headers: { prefer: "wait=1, return=minimal" } })).toMatchObject({
      status: 204,
      text: "",
    });
  });
});

it.each([
  [{ TURNLOG_ADMIN_TOKEN: undefined }, "TURNLOG_ADMIN_TOKEN"],
  [{ TURNLOG_ADMIN_TOKEN: "short" }, "24 characters"],
  [{ TURNLOG_TTL_SECONDS: "0" }, "TURNLOG_TTL_SECONDS"],
  [{ TURNLOG_REDACT_PATTERNS: '["("]' }, "TURNLOG_REDACT_PATTERNS"],
  [{ TURNLOG_OTLP_URL: "collector:4318" }, "TURNLOG_OTLP_URL"],
  [{ TURNLOG_OTLP_HEADERS: "no equals sign" }, "TURNLOG_OTLP_HEADERS"],
])("takes nothing in under the settings %j", async (settings, named) => {
  configure(settings);
  for (const { json } of [await admin.send(turn().prompt()), await admin.call("GET", "/v1/exchanges")]) {
    expect(json).toMatchObject({ status: 503, code: "not_configured", detail: expect.stringContaining(named) });
  }
});
