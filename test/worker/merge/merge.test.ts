import * as fc from "fast-check";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { normalize, recognize } from "../../../schema/normalize.ts";
import { readSettings } from "../../../schema/settings.ts";
import { turnOfEvent } from "../../../worker/core/merge/event-turn.ts";
import { toExchange } from "../../../worker/core/merge/exchange.ts";
import { fromLedger, toLedger } from "../../../worker/core/merge/ledger.ts";
import { isNews, mergeTurns } from "../../../worker/core/merge/merge.ts";
import { Redactor } from "../../../worker/core/redact/redactor.ts";
import { sanitizeTurn } from "../../../worker/core/sanitize.ts";
import { runs } from "../../support/runs.ts";
import { turn, usage } from "../../support/turn.ts";

const redactor = new Redactor(readSettings({ TURNLOG_ADMIN_TOKEN: "a".repeat(24) }));
const t = turn();

function turnOf(payload, at = 0, envelope = {}) {
  const event = normalize(recognize(payload));
  return sanitizeTurn(
    turnOfEvent(event, { at, tokenUser: null, headerUser: null, warnings: [], ...envelope }),
    redactor,
  );
}

const exchangeOf = (...turns) => toExchange(turns.reduce(mergeTurns));

/** What settling and opening again does to a turn. */
function throughRow(merged) {
  return fromLedger(JSON.parse(JSON.stringify(toLedger(merged))), toExchange(merged));
}

describe("whatever the order", () => {
  const usual = { ...LIMITS };
  // Tiny limits, so that most runs are cut somewhere.
  beforeAll(() => Object.assign(LIMITS, { halfBytes: 24, textsPerHalf: 4 }));
  afterAll(() => Object.assign(LIMITS, usual));

  const text = fc.constantFrom(
    "a",
    "b\n\nc",
    "é🙂中 é🙂中",
    "a longer text, to be cut",
    `ghp_${"a1".repeat(18)}`,
    " d ",
    "e",
  );
  const more = fc.record(
    {
      model: fc.constantFrom("m1", "m2", ""),
      conversation_id: fc.constantFrom("c1", "c2", null),
      user_email: fc.constantFrom("A@x", "b@x", null),
      workspace_roots: fc.constantFrom([], ["/a"], ["/b", "/a"]),
      attachments: fc.constantFrom([{ type: "file", file_path: "/x" }], ["/y", "/x"]),
      mood: fc.constantFrom(1, "calm", { deep: [1] }),
      bulk: fc.constantFrom("p".repeat(100_000), "q".repeat(110_000), "r".repeat(120_000)),
    },
    { requiredKeys: [] },
  );
  const payload = fc.oneof(
    fc.tuple(text, more).map(([words, fields]) => t.prompt(words, fields)),
    fc
      .tuple(text, more)
      .map(([words, fields]) => t.response(words, { ...fields, ...(words.length % 2 && usage(words.length, 1)) })),
    fc
      .tuple(fc.constantFrom("completed", "aborted", "error", "odd"), fc.nat(3))
      .map(([status, n]) => t.stop(status, { loop_count: n, ...usage(n, 9) })),
    fc.constantFrom("/a.ts", "/b.ts").map((path) => t.edit(path)),
    fc.nat(2).map((n) => t.event("postToolUse", { tool_name: "Grep", tool_use_id: `call-${n}`, duration: 1.5 })),
  );
  const turns = fc
    .array(fc.tuple(payload, fc.nat(5)), { minLength: 1, maxLength: 12 })
    .map((events) => events.map(([event, at]) => turnOf(event, at)));

  it("gives one turn under any order, repetition, grouping and settling", async () => {
    await fc.assert(
      fc.property(turns, fc.gen(), (all, generate) => {
        const repeated = [...all, ...generate(fc.subarray, all)];
        const shuffled = generate(fc.shuffledSubarray, repeated, { minLength: repeated.length });
        const fold = (part) =>
          part.reduce((merged, next) => mergeTurns(generate(fc.boolean) ? throughRow(merged) : merged, next));
        const split = generate(fc.integer, { min: 1, max: shuffled.length });
        const merged = mergeTurns(fold(shuffled.slice(split - 1)), throughRow(fold(shuffled.slice(0, split))));
        const expected = [all[0], ...all].reduce(mergeTurns);
        // Compared as text, since a row's revision is a digest of it.
        expect(JSON.stringify(merged) === JSON.stringify(expected)).toBe(true);
      }),
      { seed: 2, numRuns: runs(250) },
    );
  });

  it("never calls a repeat news", async () => {
    await fc.assert(
      fc.property(turns, (all) => {
        const merged = all.reduce(mergeTurns);
        for (const repeat of all) expect(isNews(merged, mergeTurns(merged, repeat))).toBe(false);
      }),
      { seed: 3, numRuns: runs(60) },
    );
  });

  it("brings back a text that was cut when its repeat moves it to the front", () => {
    const [long, short] = ["x".repeat(24), "moved"];
    const cut = throughRow(mergeTurns(turnOf(t.prompt(long), 2), turnOf(t.prompt(short), 3)));
    expect(toExchange(cut).prompt).toBe(long);
    expect(exchangeOf(cut, turnOf(t.prompt(short), 1)).prompt).toBe(`moved\n\n${"x".repeat(17)}`);
  });
});

describe("the exchange", () => {
  it("takes times from the first prompt and the last response, and a repeat's earliest", () => {
    const events = [
      turnOf(t.prompt(), 5000),
      turnOf(t.prompt(), 1000),
      turnOf(t.response("a"), 3000),
      turnOf(t.response("b"), 4000),
      turnOf(t.response("b"), 9000),
    ];
    expect(exchangeOf(...events)).toMatchObject({
      started_at: "1970-01-01T00:00:01.000Z",
      responded_at: "1970-01-01T00:00:04.000Z",
      duration_ms: 3000,
    });
  });

  it("has no duration when the response was captured first", () => {
    expect(exchangeOf(turnOf(t.prompt(), 9), turnOf(t.response(), 5))).toMatchObject({
      duration_ms: null,
      started_at: "1970-01-01T00:00:00.005Z",
    });
  });

  it.each([
    [
      "the latest response's",
      [t.response("a", usage(1, 1)), t.response("b", usage(2, 2)), t.stop("completed", usage(7, 7))],
      usage(2, 2),
    ],
    ["the stop's when the response has none", [t.response(), t.stop("completed", usage(7, 7))], usage(7, 7)],
    ["none from a stop without a response", [t.prompt(), t.stop("completed", usage(7, 7))], null],
    [
      "null for a counter that is missing",
      [t.response("a", { output_tokens: 4 })],
      { input_tokens: null, output_tokens: 4, cache_read_tokens: null, cache_write_tokens: null },
    ],
  ])("has as usage %s", (_, events, expected) => {
    expect(exchangeOf(...events.map((event, at) => turnOf(event, at))).usage).toEqual(expected);
  });

  it("prefers the response's model, conversation and extra fields, and never takes a tool's model", () => {
    const prompt = turnOf(t.prompt("q", { model: "p", conversation_id: "p", mode: "p", only: 1 }));
    const response = turnOf(t.response("a", { model: "r", conversation_id: "r", mode: "r" }), 9);
    const tool = turnOf(
      t.event("postToolUseFailure", { model: "tool", tool_name: "Shell", duration: 2.5, error_message: "private" }),
    );
    expect(exchangeOf(prompt, response, tool)).toMatchObject({
      model: "r",
      conversation_id: "r",
      extra: { mode: "r", only: 1 },
    });
    expect(exchangeOf(turnOf(t.prompt("q", { model: "" })), tool)).toMatchObject({
      model: null,
      tools: [{ name: "Shell", duration_ms: 2.5, failed: true }],
    });
  });

  it("names the token's user, else the payload's, else the header's", () => {
    const header = turnOf(t.response("a", { user_email: null }), 0, { headerUser: "Header" });
    const payload = turnOf(t.prompt("q", { user_email: "Pay@Load" }));
    const token = turnOf(t.edit("/a"), 0, { tokenUser: "token" });
    expect(
      [exchangeOf(header), exchangeOf(header, payload), exchangeOf(header, payload, token)].map(({ user }) => user),
    ).toEqual(["header", "pay@load", "token"]);
  });

  it("tells apart tool calls without an id by their input, and keeps a field named __proto__ as data", () => {
    const call = (pattern, at) =>
      turnOf(t.event("postToolUse", { tool_name: pattern, tool_use_id: "", tool_input: { pattern } }), at);
    const prompt = turnOf({ ...t.prompt(), ...JSON.parse('{"__proto__": {"x": 1}}') });
    const { tools, extra } = exchangeOf(prompt, call("z", 1), call("a", 2), call("z", 3));
    expect([tools.map(({ name }) => name), JSON.stringify(extra)]).toEqual([["z", "a"], '{"__proto__":{"x":1}}']);
  });
});
