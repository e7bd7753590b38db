import { evictDurableObject } from "cloudflare:test";
import { Buffer } from "node:buffer";
import { expect, it, onTestFinished } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { turn, usage } from "../../support/turn.ts";
import { admin, ago, breakStore, callsOf, HOUR, idOf, isWrite, mendStore, objectOf, settle } from "../harness.ts";

const post = (body, client = admin, headers = {}) => client.call("POST", "/v1/events/batch", body, headers);
const item = (payload, more = {}) => ({ body: JSON.stringify(payload), ...more });

it("stores what the same events store one at a time, with one write for a turn", async () => {
  const at = ago(HOUR);
  const eventsOf = (t) => [t.prompt(), t.edit("/a.ts"), t.prompt(), t.response("a", usage(5, 1)), t.stop("aborted")];
  const [single, batched] = [turn({ conversation_id: "c" }), turn({ conversation_id: "c" })];
  const outcomes = await admin.sendAll(eventsOf(single), { at });
  const calls = await callsOf(async () => {
    const { json } = await post({ events: eventsOf(batched).map((event) => item(event, { captured_at: at })) });
    expect(json.results).toEqual(outcomes.map((outcome) => ({ status: 202, outcome, exchange_id: idOf(batched) })));
  });
  expect(calls.filter(isWrite)).toHaveLength(1);
  const stored = async (t) => ({ ...(await admin.stored(t.id)), id: null, generation_id: null });
  expect(await stored(batched)).toEqual(await stored(single));
  expect(await stored(batched)).toMatchObject({ status: "complete", files_edited: ["/a.ts"], started_at: at });
});

it("keeps interleaved turns apart, and counts a repeated batch once", async () => {
  const turns = Array.from({ length: LIMITS.batchEvents / 2 }, () => turn());
  const events = [...turns.map((t) => t.response(`a ${t.id}`)), ...turns.map((t) => t.prompt(`q ${t.id}`))];
  expect(await admin.sendBatch(events)).toEqual([...turns.map(() => "pending"), ...turns.map(() => "paired")]);
  expect(new Set(await admin.sendBatch(events))).toEqual(new Set(["duplicate"]));
  const texts = (await admin.list()).map(({ generation_id, prompt, response }) => [generation_id, prompt, response]);
  expect(texts.sort()).toEqual(turns.map(({ id }) => [id, `q ${id}`, `a ${id}`]).sort());
});

it("lets no bad event cost another, and reports each", async () => {
  const [t, theirs] = [turn(), turn()];
  await (await admin.mint("ingest", "bob@example.com")).sendAll(theirs.pair());
  const bad = [
    [{ body: "{" }, 400, "invalid_json"],
    [{ body: "" }, 400, "invalid_json"],
    [null, 422, "invalid_field"],
    [{ body: t.prompt() }, 422, "invalid_field"],
    [{ body: "e30=", encoding: "hex" }, 422, "invalid_field"],
    [item({ hook_event_name: "beforeSubmitPrompt", prompt: "q" }), 422, "missing_generation_id"],
    [item(t.prompt("q", { many: Array(LIMITS.jsonValues).fill(0) })), 413, "too_large"],
    [item(theirs.edit("/a.ts")), 409, "foreign_turn"],
  ];
  const events = [item(t.prompt()), ...bad.map(([event]) => event), item(t.delegation()), item(t.response())];
  const { json } = await post({ events }, await admin.mint("ingest", "ann@example.com"));
  expect(json.results).toMatchObject([
    { outcome: "pending" },
    ...bad.map(([, status, code]) => ({ status, code })),
    { outcome: "recorded" },
    { outcome: "paired" },
  ]);
  expect(await admin.stored(t.id)).toMatchObject({ status: "complete", user: "ann@example.com" });
  const { rejections } = await admin.get("/v1/rejections");
  expect(rejections.map(({ code }) => code)).toEqual(expect.arrayContaining(bad.map(([, , code]) => code)));
});

it("reads each event's own bytes, agent and name", async () => {
  const t = turn();
  const utf16 = Buffer.from(`\uFEFF${JSON.stringify(t.prompt("Größe?"))}`, "utf16le").toString("base64");
  const events = [
    { body: utf16, encoding: "base64" },
    item({ generation_id: t.id, text: "a" }, { event: "response", agent: null, captured_at: "soon" }),
    item({ session_id: "s", prompt_id: t.id, prompt: "q" }, { agent: "claude-code", event: "UserPromptSubmit" }),
  ];
  const { results } = (await post({ events })).json;
  expect(results.map(({ outcome, exchange_id }) => [outcome, exchange_id === idOf(t)])).toEqual([
    ["pending", true],
    ["paired", true],
    ["pending", false],
  ]);
  expect(await admin.stored(t.id)).toMatchObject({ prompt: "Größe?", response: "a" });
});

it("refuses whole what is no batch, is cut short or is too long, and stores none of it", async () => {
  const events = turn()
    .pair()
    .map((event) => item(event));
  const codeOf = async (body) => (await post(body)).json.code;
  expect(await codeOf(turn().prompt())).toBe("invalid_field");
  expect(await codeOf(JSON.stringify({ events }).slice(0, -2))).toBe("invalid_json");
  expect(await codeOf({ events: [...events, ...Array(LIMITS.batchEvents - 1).fill(events[0])] })).toBe("too_large");
  expect([await admin.sendBatch([]), await admin.list()]).toEqual([[], []]);
});

it("has made every event durable when it answers, though the store is down", async () => {
  const [laptop, t] = [await admin.mint("ingest"), turn()];
  breakStore();
  expect(await laptop.sendBatch([...t.pair(), t.edit("/a.ts")])).toEqual(["pending", "paired", "paired"]);
  await evictDurableObject(objectOf(t));
  mendStore();
  await settle(t);
  expect(await admin.stored(t.id)).toMatchObject({ status: "complete", files_edited: ["/a.ts"] });
});

it("counts each event toward the rate limit", async () => {
  const [laptop, { requestsPerMinute }] = [await admin.mint("ingest"), LIMITS];
  onTestFinished(() => void Object.assign(LIMITS, { requestsPerMinute }));
  LIMITS.requestsPerMinute = 3;
  const events = turn()
    .pair()
    .map((event) => item(event));
  expect([(await post({ events }, laptop)).status, (await post({ events }, laptop)).status]).toEqual([200, 429]);
});
