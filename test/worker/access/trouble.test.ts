import { runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it } from "vitest";
import { rejectionListSchema, statusSchema } from "../../../schema/api/status.ts";
import { registryOf } from "../../../worker/auth/registry.ts";
import { turn } from "../../support/turn.ts";
import {
  admin,
  advance,
  ago,
  breakStore,
  configure,
  DAY,
  HOUR,
  importLines,
  logged,
  objectOf,
  rowsOf,
  stateOf,
} from "../harness.ts";

const status = async () => statusSchema.parse(await admin.get("/v1/status"));

describe("the operator sees", () => {
  it("what was refused, by whom and with which fields, even while the store is down", async () => {
    const laptop = await admin.mint("ingest", "a@example.com");
    breakStore();
    const renamed = { hook_event_name: "beforeSubmitPrompt", generation_id: "g", utterance: "private" };
    await admin.as("wrong").send(renamed, { headers: { "turnlog-user": "claimed" } });
    advance(5);
    for (let times = 0; times < 3; times++)
      await laptop.send(renamed, { headers: { "turnlog-sender": "id=laptop-1" } });
    expect(rejectionListSchema.parse(await admin.get("/v1/rejections")).rejections).toMatchObject([
      {
        code: "missing_text",
        count: 3,
        event: "beforeSubmitPrompt",
        fields: Object.keys(renamed),
        user: "a@example.com",
        sender_id: "laptop-1",
      },
      { code: "unauthorized", user: null, fields: [] },
    ]);
    expect((await status()).store).toBeNull();
  });

  it("each laptop's last report, the quietest first, and forgets an erased user's", async () => {
    const report = (id, backlog) => ({ headers: { "turnlog-sender": `id=${id}; version=1.2.3; backlog=${backlog}` } });
    await admin.sendAll([turn({ user_email: "quiet" }).stop()], report("quiet", 0));
    advance(HOUR);
    for (const backlog of [9, 8]) await admin.sendAll([turn().stop()], report("busy", backlog));
    expect((await status()).senders.slice(-2)).toMatchObject([
      { id: "quiet", user: "quiet" },
      { id: "busy", version: "1.2.3", backlog: 8 },
    ]);
    await admin.must("DELETE", "/v1/exchanges?user=quiet");
    expect((await status()).senders.map(({ id }) => id)).not.toContain("quiet");
  });

  it("unknown event names and new fields, a bounded number of them", async () => {
    const t = turn();
    await admin.sendAll([t.event("afterAgentReply"), t.event("afterAgentReply"), t.prompt("q", { llm: "renamed" })]);
    expect(await status()).toMatchObject({
      ignored_events: [{ agent: "cursor", name: "afterAgentReply", count: 2 }],
      extra_fields: [{ name: "llm" }],
    });
    for (const round of [1, 2]) {
      await admin.sendAll(Array.from({ length: 80 }, (_, index) => t.event(`event-${round}-${index}`)));
      await status();
    }
    expect((await status()).ignored_events).toHaveLength(100);
  });

  it("when the store will be full, unless the retention prevents it", async () => {
    const lines = Array.from({ length: 140 }, (_, index) => ({
      generation_id: `${index}`,
      prompt: Array.from({ length: 400 }, () => crypto.randomUUID()).join(" "),
      started_at: ago((index * DAY) / 10),
    }));
    await importLines(lines);
    const { store } = await status();
    expect(store).toMatchObject({
      exchanges: 140,
      limit_bytes: 5_000_000_000,
      exchanges_per_day: expect.closeTo(10, 0),
    });
    expect(store.days_until_full / (5_000_000_000 / (10 * (store.size_bytes / 140)))).toBeCloseTo(1, 0.7);
    configure({ TURNLOG_RETENTION_DAYS: "90" });
    expect((await status()).store).toMatchObject({ days_until_full: null, retention_days: 90 });
  });
});

const from = (id, more = "") => ({ headers: { "turnlog-sender": `id=${id}; ${more}` } });
const laptopsLike = async (prefix) => (await status()).senders.filter(({ id }) => id.startsWith(prefix));
const refusals = async () => rejectionListSchema.parse(await admin.get("/v1/rejections")).rejections;

describe("a laptop", () => {
  it("is locked out while its token is refused, with what waits, until it gets in with another", async () => {
    const laptop = await admin.mint("ingest", "locked@example.com");
    await laptop.sendAll([turn().stop()], from("locked", "backlog=0"));
    const [before] = await laptopsLike("locked");
    await admin.must("DELETE", `/v1/tokens/${laptop.tokenId}`);
    advance(5);
    expect((await laptop.send(turn().stop(), from("locked", "backlog=6"))).status).toBe(401);
    expect(await laptopsLike("locked")).toEqual([
      { ...before, backlog: 7, locked_out: { at: expect.any(String), cause: expect.stringContaining("revoked") } },
    ]);
    await (await admin.mint("ingest", "locked@example.com")).sendAll([turn().stop()], from("locked", "backlog=0"));
    expect(await laptopsLike("locked")).toMatchObject([{ backlog: 0, locked_out: null }]);
  });

  it("is locked out when the admin token that it used is changed, but not by a stranger who names it", async () => {
    await admin.sendAll([turn().stop()], from("trial"));
    for (const token of [null, "guessed"]) await admin.as(token).send(turn().stop(), from("trial", "backlog=99"));
    await admin.as("guessed").send(turn().stop(), from("trial-invented"));
    expect(await laptopsLike("trial")).toMatchObject([{ id: "trial", locked_out: null, backlog: null }]);

    configure({ TURNLOG_ADMIN_TOKEN: "another-admin-token-altogether" });
    await admin.send(turn().stop(), from("trial"));
    configure({ TURNLOG_ADMIN_TOKEN: admin.token });
    expect((await laptopsLike("trial"))[0].locked_out).not.toBeNull();
    await admin.sendAll([turn().stop()], from("trial"));
    expect((await laptopsLike("trial"))[0].locked_out).toBeNull();
  });

  it("has one entry after a reinstall, while namesakes that are both in use have two", async () => {
    const send = async (id, user_email) => {
      advance(HOUR);
      await admin.sendAll([turn({ user_email }).stop()], from(id, "machine=Zo%C3%AB"));
    };
    await send("again-old", "zoe");
    await send("again-other", "max");
    await send("again-new", "zoe");
    expect(await laptopsLike("again")).toMatchObject([{ id: "again-other" }, { id: "again-new", machine: "Zoë" }]);
    await send("again-old", "zoe");
    await send("again-new", "zoe");
    expect(await laptopsLike("again")).toHaveLength(3);
  });

  it("stays retired while it is refused, and is back once it gets in", async () => {
    const laptop = await admin.mint("ingest");
    await laptop.sendAll([turn().stop()], from("gone/1"));
    await admin.must("DELETE", "/v1/laptops/gone%2F1");
    await admin.must("DELETE", `/v1/tokens/${laptop.tokenId}`);
    await laptop.send(turn().stop(), from("gone/1"));
    expect(await laptopsLike("gone")).toEqual([]);
    await admin.sendAll([turn().stop()], from("gone/1"));
    expect(await laptopsLike("gone")).toHaveLength(1);
    expect((await admin.call("DELETE", "/v1/laptops/never")).status).toBe(404);
  });
});

describe("a refusal", () => {
  it("is stray without a token, and otherwise open until it is acknowledged, and open again if it recurs", async () => {
    const states = async () => (await refusals()).slice(0, 3).map(({ code, state }) => `${code} ${state}`);
    const unreadable = () => admin.send("{");
    for (const send of [unreadable, () => admin.as("wrong").send({}), () => admin.as(null).send({})]) {
      advance(HOUR);
      await send();
    }
    expect(await states()).toEqual(["unauthorized stray", "unauthorized open", "invalid_json open"]);
    await admin.must("POST", `/v1/status/acknowledge?until=${(await refusals())[2].at}`);
    expect(await states()).toEqual(["unauthorized stray", "unauthorized open", "invalid_json acknowledged"]);
    for (const until of ["2200-01-01", "2020-01-01"]) await admin.must("POST", `/v1/status/acknowledge?until=${until}`);
    advance(5);
    await unreadable();
    expect(await states()).toEqual(["invalid_json open", "unauthorized stray", "unauthorized acknowledged"]);
  });
});

it("opens the reports that version 1 stored", async () => {
  const at = ago(-HOUR);
  const sender = { id: "v1", version: "0.1.0", user: null, token_name: "old", last_event_at: at, backlog: 2 };
  const errors = { last_error: "HTTP 500", last_error_at: at, last_success_at: null };
  const target = { target: "otlp", failed_attempts: 3, abandoned: 1, ...errors };
  const nobody = { agent: null, event: null, fields: [], token_name: null, user: null, sender_id: null };
  const rejection = { code: "too_large", detail: "Too large.", at, count: 4, ...nobody };
  await runInDurableObject(registryOf(env), (_, { storage }) => {
    const stored = { "sender:v1": sender, "forwarding:otlp": target, "rejection:v1": rejection };
    for (const [key, value] of Object.entries(stored)) storage.kv.put(key, value);
  });
  expect(await laptopsLike("v1")).toEqual([{ ...sender, machine: null, locked_out: null }]);
  expect((await status()).forwarding[1]).toMatchObject({ ...target, waiting: 0, last_abandoned_at: null });
  expect((await refusals())[0]).toEqual({ ...rejection, state: "open" });
});

it("lets no secret reach a row, the index, an object, a report or a log, whichever field holds it", async () => {
  configure({ TURNLOG_REDACT_PATTERNS: '["ACME-[0-9]{6}"]' });
  const key = `ghp_${"leak".repeat(9)}`;
  const both = `${key} ACME-123456`;
  const t = turn({
    model: both,
    cursor_version: both,
    workspace_roots: [`/${both}`],
    user_email: key,
    conversation_id: key,
    [both]: { [both]: [both] },
  });
  const headers = { "turnlog-user": key, "turnlog-sender": `id=${both}; machine=${both}; version=${both}` };
  const events = [
    t.prompt(both, { attachments: [{ type: both, file_path: both }] }),
    t.response(both),
    t.edit(both),
    t.event("postToolUse", { tool_name: both, tool_use_id: both }),
    t.delegation({
      subagent_type: both,
      status: both,
      task: both,
      description: both,
      summary: both,
      modified_files: [both],
      subagent_id: both,
    }),
    t.event("turnlogLoopDecision", { rule: both, action: both, reason: both, detail: both }),
    t.event(both),
    ...turn({ generation_id: key }).pair(),
  ];
  await admin.sendAll(events, { headers });
  for (const refused of [t.prompt(5), `{"a": ${both}}`]) await admin.send(refused, { headers });

  const tables = await Promise.all(["exchanges", "texts", "notes", "totals", "conversations"].map(rowsOf));
  const kept = [await status(), tables, await stateOf(objectOf(t)), await stateOf(registryOf(env)), logged];
  expect(JSON.stringify(kept)).not.toMatch(/leak|123456/);
  expect([await admin.list({ q: "123456" }), await admin.list({ q: key })]).toEqual([[], []]);
  expect([(await admin.list({ conversation_id: key })).length, (await admin.stored(key)).status]).toEqual([
    1,
    "complete",
  ]);
});
