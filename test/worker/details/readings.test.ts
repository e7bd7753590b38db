import { describe, expect, it } from "vitest";
import { normalize, recognize } from "../../../schema/normalize.ts";
import { readSettings } from "../../../schema/settings.ts";
import { readDetails } from "../../../worker/core/details/schema.ts";
import { turnOfDetails } from "../../../worker/core/details/turn.ts";
import { turnOfEvent } from "../../../worker/core/merge/event-turn.ts";
import { toExchange } from "../../../worker/core/merge/exchange.ts";
import { fromLedger, toLedger } from "../../../worker/core/merge/ledger.ts";
import { mergeTurns } from "../../../worker/core/merge/merge.ts";
import { Redactor } from "../../../worker/core/redact/redactor.ts";
import { sanitizeTurn } from "../../../worker/core/sanitize.ts";
import { turn } from "../../support/turn.ts";
import { admin, advance, ago, emptyStore, HOUR } from "../harness.ts";
import { all, at, backfill, orders, said, told } from "./support.ts";

const redactor = new Redactor(readSettings({ TURNLOG_ADMIN_TOKEN: "a".repeat(24) }));
const envelope = (seconds) => ({
  at: Date.parse(at(seconds)),
  tokenUser: null,
  headerUser: null,
  warnings: [],
  clock: (time) => time,
});
const read = (transcript) =>
  sanitizeTurn(turnOfDetails(readDetails(told("claude-code", "g", transcript)), envelope(99)), redactor);
const hook = (seconds, fields) =>
  sanitizeTurn(
    turnOfEvent(normalize(recognize({ session_id: "chat", prompt_id: "g", ...fields })), envelope(seconds)),
    redactor,
  );
const typed = (seconds, prompt) => hook(seconds, { hook_event_name: "UserPromptSubmit", prompt });
const answered = (seconds, last_assistant_message) =>
  hook(seconds, { hook_event_name: "Stop", last_assistant_message });
const throughRow = (merged) => fromLedger(JSON.parse(JSON.stringify(toLedger(merged))), toExchange(merged));

/** The one exchange that all orders give, to which no repeat adds anything. */
function inAnyOrder(...parts) {
  const turns = orders(parts).map((order) => order.reduce((merged, next) => throughRow(mergeTurns(merged, next))));
  for (const merged of turns) {
    expect(toExchange(merged)).toEqual(toExchange(turns[0]));
    for (const part of parts) expect(toExchange(mergeTurns(merged, part))).toEqual(toExchange(merged));
  }
  return toExchange(turns[0]);
}

describe("a better reading", () => {
  const worse = {
    ...{
      prompts: ["# Browser: a tab\nFix it", "A tool's text"],
      messages: said("Stale.", "Wrong."),
      origin: "subagent",
    },
    ...{
      usage: { input_tokens: 999 },
      files_edited: ["/wrong.ts"],
      tool_calls: [{ name: "Old", duration_ms: 1, failed: false }],
    },
    ...{ started_at: at(-50), model: "a-wrong-one", usage_estimated: true, messages_dropped: true },
  };
  const better = { prompts: ["Fix it"], model: "right" };

  it.each([
    ["of a later reader", { ...worse, reader_version: undefined }],
    ["of the original", { ...worse, reader_version: 9, copied: true }],
  ])("%s replaces all that came from a worse one", (_, transcript) => {
    expect(inAnyOrder(read(transcript), read(better))).toEqual(inAnyOrder(read(better)));
  });

  it("takes back what a running turn had said so far", () => {
    const running = read({ messages: said("Let me look."), finished: false, stop_status: null, ended_at: at(5) });
    const interrupted = read({ messages: [{ text: "Let me look.", ends_stop: false }], stop_status: "aborted" });
    expect(inAnyOrder(running, interrupted, typed(0, "Why?"))).toMatchObject({
      commentary: "Let me look.",
      response: null,
    });
    expect(inAnyOrder(running, answered(21, "Done."))).toMatchObject({ response: "Done." });
  });
});

describe("what was typed", () => {
  it.each([
    ["a missed first prompt", ["The task", "Also this"], ["Also this"], "The task|Also this"],
    [
      "a correction between two hooks",
      ["A task", "No, not so", "Then test"],
      ["A task", "Then test"],
      "A task|No, not so|Then test",
    ],
    ["a word that is typed twice", ["Say yes", "yes", "yes"], ["Say yes", "yes"], "Say yes|yes|yes"],
    [
      "the hook's spelling",
      ["The task", "Look at  this now"],
      ["Look at this [Image] now"],
      "The task|Look at this [Image] now",
    ],
    ["a command's expansion", ["/audit", "Skip that"], ["Check every file"], "Check every file|Skip that"],
    ["a message that the reading lacks", ["The task", "Not so"], ["The task", "Later"], "The task|Not so|Later"],
  ])("keeps %s", (_, prompts, hooked, expected) => {
    const early = read({ prompts: prompts.slice(0, 1), messages: [], usage: null, finished: false });
    const { prompt, started_at } = inAnyOrder(
      early,
      read({ prompts }),
      ...hooked.map((text, index) => typed(index + 1, text)),
    );
    expect(prompt.replaceAll("\n\n", "|")).toBe(expected);
    expect(started_at).toBe(at(expected.startsWith(hooked[0]) ? 1 : 0));
  });

  it("is answered first by an answer whose hook was missed", () => {
    const messages = ["Done.", "Done. Really."].map((text, iteration) => ({ text, ends_stop: true, iteration }));
    expect(inAnyOrder(read({ messages }), answered(21, "Done. Really.")).response).toBe("Done.\n\nDone. Really.");
  });
});

it("stores a turn with tokens or edits and no text, until its text comes", async () => {
  const bare = { prompts: [], messages: [] };
  const turns = [
    told("codex", "tokens", bare),
    told("codex", "edits", { ...bare, usage: null, files_edited: ["/a.ts"] }),
  ];
  expect([await backfill(turns), await backfill(turns)]).toMatchObject([{ new: 2 }, { known: 2 }]);
  expect(await all()).toMatchObject([{ usage: { input_tokens: 100 }, origin: "system" }, { files_edited: ["/a.ts"] }]);
  expect(inAnyOrder(read(bare), typed(1, "Why?"))).toMatchObject({
    prompt: "Why?",
    origin: "user",
    usage: { input_tokens: 100 },
  });
});

it("only fills with a turn that is marked so", async () => {
  await backfill([told("codex", "there", { usage: null })]);
  const turns = ["there", "paused"].map((id) => told("codex", id, {}, { fills_only: true }));
  expect(await backfill(turns)).toMatchObject({ new: 0, filled: 1, left_out: 1 });
  expect(await all()).toMatchObject([{ generation_id: "there", usage: { input_tokens: 100 } }]);
});

it("keeps a back-fill's recorded times, corrects those in the future, and lets no fast clock undo an erasure", async () => {
  const from = (hours) => ({ started_at: ago(-hours * HOUR), ended_at: ago(-hours * HOUR) });
  const clock = (hours) => ({ "turnlog-sent-at": ago(-hours * HOUR) });
  await backfill([told("codex", "slow")], admin, clock(-20_000));
  await backfill([told("codex", "fast"), told("codex", "ahead", from(2))], admin, clock(3));
  const [slow, fast, ahead] = (await all()).map(({ started_at }) => started_at);
  expect([slow, fast, Math.round((Date.now() - Date.parse(ahead)) / HOUR)]).toEqual([at(0), at(0), 1]);
  await admin.must("DELETE", "/v1/exchanges?conversation_id=chat");
  advance(5 * HOUR);
  expect(
    await backfill([told("codex", "before", from(-4)), told("codex", "after", from(-1))], admin, clock(3)),
  ).toMatchObject({ erased: 1, new: 1 });
});

it("titles a conversation by its plan, and keeps the link to where that was made", async () => {
  const plan = { origin: "plan", planned_in: "draft (1)", prompts: ["Intro.\n\n## Cache the cart ##\n\n1. Add a map"] };
  await backfill([
    told("claude-code", "plan", plan),
    told("claude-code", "next", { started_at: at(30), ended_at: at(40) }),
  ]);
  expect((await admin.get("/v1/conversations")).conversations).toMatchObject([{ title: "Cache the cart" }]);
  expect((await admin.call("GET", "/v1/conversations/chat?format=markdown")).text).toContain(
    "(./draft%20%281%29?format=markdown)",
  );
  for (const client of [admin, await admin.mint("read")]) {
    const [page] = await client.exportPages();
    emptyStore();
    await admin.must("POST", "/v1/import", page);
    expect(await all()).toMatchObject([{ origin: "plan", planned_in: "draft (1)" }, { planned_in: null }]);
  }
});

it("takes the prompt of a Cursor follow-up for a hook's message", async () => {
  const t = turn({ conversation_id: "chat" });
  const details = told("cursor", t.id, { generation_id: "read", prompts: ["Run the tests again"] });
  await admin.sendAll([details, t.response("Done."), t.stop("completed", { loop_count: 1 })]);
  expect(await admin.stored(t.id)).toMatchObject({ origin: "system", prompt: "Run the tests again" });
  await admin.sendAll([t.prompt("Run the tests again")]);
  expect(await admin.stored(t.id)).toMatchObject({ origin: "user" });
});
