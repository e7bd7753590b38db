import * as fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { runs } from "../../support/runs.ts";
import { turn } from "../../support/turn.ts";
import {
  admin,
  advance,
  ago,
  configure,
  DAY,
  emptyStore,
  HOUR,
  idOf,
  importLines,
  SECOND,
  settle,
} from "../harness.ts";

const START = Date.parse("2026-03-01T10:00:00Z");
const at = (seconds) => new Date(START + seconds * SECOND).toISOString();
const USAGE = { input_tokens: 900, output_tokens: 70, cache_read_tokens: 800, cache_write_tokens: 50 };
const CHECKOUT = {
  root: "/trees/fix",
  project: "shop",
  repo: "git.example.com/acme/shop",
  branch: "fix/cart",
  head: "a".repeat(40),
};
const said = (...texts) => texts.map((text, index) => ({ text, ends_stop: index === texts.length - 1, iteration: 0 }));

function details(agent, generation_id, transcript = {}, more = {}) {
  return {
    hook_event_name: "turnlogTurnDetails",
    ...{ agent, generation_id, conversation_id: "chat", workspace_roots: ["/trees/fix"], ...more },
    transcript: transcript && {
      ...{ generation_id, origin: "user", prompts: ["Why?"], messages: said("Looking.", "Found it.", "Done.") },
      ...{ model: "opus", usage: { ...USAGE, cache_write_1h_tokens: 0 }, files_edited: ["/trees/fix/a.ts"] },
      ...{ started_at: at(0), ended_at: at(20), stop_status: "completed", ...transcript },
    },
  };
}

const claude = (prompt_id) => ({
  prompt: (prompt = "Why?") => ({
    hook_event_name: "UserPromptSubmit",
    session_id: "chat",
    prompt_id,
    cwd: "/trees/fix",
    prompt,
  }),
  stop: (last_assistant_message = "Done.") => ({
    hook_event_name: "Stop",
    session_id: "chat",
    prompt_id,
    last_assistant_message,
  }),
});
const backfill = (turns, client = admin) => client.must("POST", "/v1/backfill", { turns });
const all = () => admin.list({ status: "all", order: "asc" });

describe("details", () => {
  it("fill what hooks lack, and give the same exchange in any order", async () => {
    const eventsOf = (id) => [
      [claude(id).prompt(), at(1)],
      [claude(id).stop("Done.\n"), at(21)],
      [claude(id).stop("Really done."), at(41)],
      [
        details("claude-code", id, {
          messages: said("Looking."),
          usage: { input_tokens: 1 },
          ended_at: at(5),
          stop_status: null,
        }),
        at(22),
      ],
      [details("claude-code", id, {}, { checkout: { ...CHECKOUT, head: "older" } }), at(23)],
      [
        details(
          "claude-code",
          id,
          {
            messages: [
              ...said("Looking.", "Found it.", "Done."),
              { text: "Really done.", ends_stop: true, iteration: 1 },
            ],
            iterations: [{ ended_at: at(20) }, { ended_at: at(40) }],
            usage: { ...USAGE, output_tokens: 99 },
          },
          { checkout: CHECKOUT },
        ),
        at(42),
      ],
    ];
    await fc.assert(
      fc.asyncProperty(fc.shuffledSubarray([0, 1, 2, 3, 4, 5, 3, 5], { minLength: 8 }), async (order) => {
        const id = crypto.randomUUID();
        for (const index of order) await admin.sendAll([eventsOf(id)[index][0]], { at: eventsOf(id)[index][1] });
        const { root: _, ...checkout } = CHECKOUT;
        expect(await admin.stored(id)).toMatchObject({
          ...{
            prompt: "Why?",
            commentary: "Looking.\n\nFound it.",
            response: "Done.\n\n\nReally done.",
            origin: "user",
            model: "opus",
          },
          ...{
            ...checkout,
            usage: { ...USAGE, output_tokens: 99 },
            files_edited: ["/trees/fix/a.ts"],
            started_at: at(1),
            duration_ms: 40_000,
          },
        });
      }),
      { seed: 13, numRuns: runs(12) },
    );
  });

  it("are masked, searched, shown in the transcript, and kept by an export with or without its merging data", async () => {
    const secret = `ghp_${"k".repeat(36)}`;
    const checkout = { ...CHECKOUT, repo: "https://dev:hunter2@git.example.com/acme/shop.git" };
    await admin.sendAll([
      details(
        "claude-code",
        "g",
        { messages: said(`The wombat has ${secret}`, "Done."), origin: "subagent" },
        { checkout },
      ),
    ]);
    const [found] = await admin.list({ q: "wombat" });
    expect(found).toMatchObject({
      commentary: "The wombat has [REDACTED:key]",
      redactions: 1,
      repo: CHECKOUT.repo,
      snippet: expect.stringContaining("⟦wombat⟧"),
    });
    expect((await admin.call("GET", "/v1/conversations/chat?format=markdown")).text).toMatch(
      /subagent.*Commentary.*wombat.*Response.*fix\/cart/s,
    );
    const expected = await all();
    for (const client of [admin, await admin.mint("read")]) {
      const [page] = await client.exportPages();
      emptyStore();
      await admin.must("POST", "/v1/import", page);
      expect([await all(), await admin.must("POST", "/v1/import", page)]).toMatchObject([expected, { unchanged: 1 }]);
    }
  });

  it("let neither the agent's own prompts title a conversation, nor a compaction's tokens go uncounted", async () => {
    await admin.sendAll([claude("note").prompt("<task-notification>done</task-notification>"), claude("note").stop()], {
      at: at(-9),
    });
    await backfill([
      details("claude-code", "compact", { origin: "system", prompts: [], messages: [], started_at: at(-5) }),
      details("claude-code", "typed"),
    ]);
    expect((await all()).map(({ origin }) => origin)).toEqual(["system", "system", "user"]);
    expect((await admin.get("/v1/conversations")).conversations).toMatchObject([
      { title: "Why?", started_at: at(-9), input_tokens: 1800 },
    ]);
  });

  it("show a transcript that could not be read on the status page, and cost the turn nothing", async () => {
    const problem = { cause: "not_understood", agent_version: "9.0.1" };
    await admin.sendAll([
      claude("unread").prompt(),
      claude("unread").stop(),
      details("claude-code", "unread", null, { problem, checkout: CHECKOUT }),
    ]);
    expect(await admin.stored("unread")).toMatchObject({ response: "Done.", usage: null, branch: "fix/cart" });
    expect((await admin.get("/v1/status")).unreadable_transcripts).toMatchObject([
      { agent: "claude-code", ...problem, count: 1 },
    ]);
  });

  it("name the project after the root that was edited", async () => {
    const t = turn({ workspace_roots: ["/src/docs", "/src/shop"] });
    await admin.sendAll([...t.pair(), t.edit("/src/shop/a.ts")]);
    expect(await admin.list({ project: "shop" })).toHaveLength(1);
  });
});

describe("a back-fill", () => {
  it("counts what became of each turn, repairs a lone half, forwards nothing, and changes nothing the second time", async () => {
    configure({ TURNLOG_WEBHOOK_URL: "https://targets.test/", TURNLOG_WEBHOOK_SECRET: "whsec_c2VjcmV0" });
    vi.stubGlobal("fetch", vi.fn());
    await importLines([{ agent: "codex", generation_id: "half", prompt: "Why?", started_at: at(1) }]);
    const turns = [
      details("codex", "new"),
      details("codex", "half"),
      details("codex", ""),
      details("codex", "empty", { prompts: [], messages: [], usage: null, files_edited: [] }),
    ];
    expect(await backfill(turns)).toMatchObject({
      new: 1,
      filled: 1,
      known: 0,
      refused: 2,
      refusal: expect.stringContaining("generation_id"),
    });
    const first = await all();
    expect(first).toMatchObject([
      { response: "Done.", duration_ms: 20_000 },
      { prompt: "Why?", response: "Done.", started_at: at(1) },
    ]);
    expect([await backfill(turns), await all(), fetch.mock.calls]).toMatchObject([
      { new: 0, filled: 0, known: 2 },
      first,
      [],
    ]);
  });

  it("is under the same ownership, erasure and retention as an event", async () => {
    const [a, b] = [await admin.mint("ingest", "a"), await admin.mint("ingest", "b")];
    const pending = turn();
    await backfill([details("codex", "own")], a);
    await a.sendAll([pending.prompt()]);
    expect(
      await backfill([details("codex", "own"), details("cursor", pending.id, { prompts: ["Forged"] })], b),
    ).toMatchObject({ refused: 1 });
    await a.sendAll([pending.response()]);
    expect([await admin.list({ user: "b", status: "all" }), await admin.stored(pending.id)]).toMatchObject([
      [],
      { user: "a", commentary: null },
    ]);
    await admin.must("DELETE", "/v1/exchanges?user=a");
    expect(await backfill([details("codex", "own"), details("codex", "unseen")], a)).toMatchObject({ erased: 2 });
    configure({ TURNLOG_RETENTION_DAYS: "30" });
    expect(await backfill([details("codex", "old")], b)).toMatchObject({ expired: 1 });
  });

  describe("of Gemini CLI", () => {
    const hook = (seconds, prompt) => ({
      hook_event_name: "AfterAgent",
      session_id: "chat",
      timestamp: at(seconds),
      prompt,
      prompt_response: "Looking.\nFound it.\nDone.",
    });
    const turns = [0, 30, 60].map((start) =>
      details("gemini", `m${start}`, { started_at: at(start), ended_at: at(start + 20) }),
    );

    it("finds the turns that hooks captured by their time, whatever their prompt", async () => {
      for (const seconds of [50.004, 80.009])
        await admin.sendAll([hook(seconds, "Why? And a file")], { at: at(seconds + 0.05) });
      expect([await backfill(turns), await backfill(turns)]).toMatchObject([{ new: 1, filled: 2 }, { known: 3 }]);
      expect(
        (await all()).map(({ commentary, usage, duration_ms }) => [commentary, usage, duration_ms > 19_000]),
      ).toEqual([
        ["Looking.\n\nFound it.", USAGE, true],
        [null, USAGE, true],
        [null, USAGE, true],
      ]);
    });

    it("keeps the id that the laptop found, though that turn is not stored yet and another is near", async () => {
      await admin.sendAll([hook(52, "A later turn")], { at: at(52) });
      const generation_id = `chat@${at(50.007)}`;
      expect(await backfill([{ ...turns[1], generation_id }])).toMatchObject({ new: 1, filled: 0 });
      await admin.sendAll([hook(50.007, "Why?")], { at: at(50.05) });
      expect((await all()).map(({ prompt, usage }) => [prompt, usage])).toEqual([
        ["Why?", USAGE],
        ["A later turn", null],
      ]);
    });

    it("does not bring back one that was erased under its hook's id", async () => {
      const { exchange_id } = (await admin.send(hook(50.004, "Why?"), { at: at(50.1) })).json;
      await admin.must("DELETE", `/v1/exchanges/${exchange_id}`);
      expect(await backfill(turns)).toMatchObject({ new: 2, erased: 1 });
    });
  });

  describe("of Cursor", () => {
    const read = (id, prompt, answer) =>
      details("cursor", id, {
        prompts: [prompt],
        messages: said("Looking.", answer),
        usage: null,
        started_at: ago(DAY),
        ended_at: null,
      });
    const capture = async (...events) => {
      const t = turn({ conversation_id: "chat" });
      await admin.sendAll([...events.map((event) => event(t)), t.stop()]);
      await settle(t);
      advance(HOUR);
      return t;
    };

    it("tells equal prompts apart by their answers, and finds interrupted turns and follow-ups", async () => {
      await capture(
        (t) => t.prompt("go on\n"),
        (t) => t.response("Second."),
      );
      await capture((t) => t.prompt("stop that"));
      await capture((t) => t.response("Followed up."));
      const turns = [
        read("1", "go on", "First."),
        read("2", "go on", "Second."),
        read("3", "stop that", "Half"),
        read("4", "Try again", "Followed up."),
      ];
      expect([await backfill(turns), await backfill(turns)]).toMatchObject([{ new: 1, filled: 3 }, { known: 4 }]);
      expect((await all()).map(({ prompt, response }) => [prompt, response])).toEqual([
        ["go on", "First."],
        ["go on\n", "Second."],
        ["stop that", "Half"],
        ["Try again", "Followed up."],
      ]);
    });

    it("does not bring back one that was erased under its hook's id", async () => {
      const t = await capture(
        (t) => t.prompt("secret"),
        (t) => t.response("Yes."),
      );
      await admin.must("DELETE", `/v1/exchanges/${idOf(t)}`);
      expect([await backfill([read("1", "secret", "Yes.")]), await all()]).toMatchObject([{ erased: 1 }, []]);
    });
  });
});
