import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { conversationPageSchema, conversationSchema } from "../../../schema/api/conversation.ts";
import { exchangePageSchema } from "../../../schema/api/exchange.ts";
import { GROUPINGS } from "../../../schema/api/totals.ts";
import { runs } from "../../support/runs.ts";
import { turn, usage } from "../../support/turn.ts";
import { admin, ago, configure, DAY, emptyStore, HOUR, idOf, importLines } from "../harness.ts";

const line = (id, started_at, more = {}) => ({
  generation_id: String(id),
  prompt: `q ${id}`,
  response: "a",
  started_at,
  ...more,
});
const ids = async (filters) => (await admin.list(filters)).map(({ generation_id }) => generation_id).join();

describe("the list", () => {
  it("filters by time, with both ends included and a date as its whole day", async () => {
    const times = [
      "2026-04-10T23:59:59.999Z",
      "2026-04-11T00:00:00Z",
      "2026-04-11T23:59:59.999Z",
      "2026-04-12T00:00:00Z",
      ago(2 * HOUR),
    ];
    await importLines(times.map((time, index) => line(index, time)));
    expect(await ids({ since: "2026-04-11", until: "2026-04-11" })).toBe("2,1");
    expect(await ids({ until: "2026-04-11T02:00 02:00", order: "asc", status: "all" })).toBe("0,1");
    expect([
      await ids({ since: "3h" }),
      await ids({ since: "90m" }),
      await ids({ until: "7d", q: "q", limit: 1 }),
    ]).toEqual(["4", "", "3,2,1,0"]);
  });

  it("lists lone halves only on request, or in a search", async () => {
    await importLines([line("whole", ago(2)), line("lone", ago(1), { response: null })]);
    const lists = [{}, { status: "prompt_only" }, { status: "all" }, { q: "q" }, { q: "q", status: "complete" }];
    expect(await Promise.all(lists.map(ids))).toEqual(["whole", "lone", "lone,whole", "lone,whole", "whole"]);
  });

  it("neither skips nor repeats when more exchanges start at once than a millisecond has numbers", async () => {
    for (let batch = 0; batch < 6; batch++) {
      await importLines(Array.from({ length: 200 }, (_, index) => line(batch * 200 + index, "2026-03-01")));
    }
    await importLines([line("later", "2026-03-01T00:00:00.001Z")]);
    const found = await admin.list({ until: "2026-03-01T00:00:00Z", limit: 170, view: "summary" });
    expect([found.length, new Set(found.map(({ id }) => id)).size]).toEqual([1200, 1200]);
  });

  it("ends a page early at about 4 MB", async () => {
    for (let index = 0; index < 7; index++)
      await importLines([line(index, ago(HOUR), { response: "x".repeat(750_000) })]);
    const { json, text } = await admin.call("GET", "/v1/exchanges");
    expect([json.exchanges.length, text.length < 4_000_000, (await admin.list()).length]).toEqual([5, true, 7]);
  });

  it("answers in the shapes that the reference gives", async () => {
    const t = turn();
    await admin.sendAll([...t.pair("é".repeat(300)), t.edit("/a"), t.stop(), t.delegation()]);
    const answers = [
      [exchangePageSchema, "/v1/exchanges?q=stale"],
      [exchangePageSchema, "/v1/exchanges?view=summary&cursor="],
      [conversationPageSchema, "/v1/conversations"],
      [conversationSchema, `/v1/conversations/${t.conversation}`],
    ];
    for (const [schema, path] of answers) expect(schema.parse(await admin.get(path))).toEqual(await admin.get(path));
    expect(await admin.list({ view: "summary" })).toMatchObject([
      { prompt_preview: "é".repeat(200), files_edited_count: 1 },
    ]);
  });

  it.each([
    "limit=201",
    "limit=1.5",
    "limit=",
    "since=2026-13-01",
    "until=yesterday",
    "order=up",
    "status=open",
    "view=all",
    "user=",
    "user=a&user=b",
    "cursor=e30",
    "usr=x",
  ])("names the parameter in %s", async (query) => {
    const { json } = await admin.call("GET", `/v1/exchanges?${query}`);
    expect(json).toMatchObject({
      status: 400,
      code: "invalid_parameter",
      detail: expect.stringMatching(`^${query.split("=")[0]}: `),
    });
  });

  it.each(["/v1/exchanges/nothing", "/v1/conversations/nothing", "/v1/nothing"])("has nothing at %s", async (path) => {
    expect((await admin.call("GET", path)).json).toMatchObject({ status: 404, code: "not_found" });
  });
});

describe("conversations", () => {
  it("are listed once each by their latest exchange, and a personal token sees only its part", async () => {
    const of = (conversation_id, user) => ({ conversation_id, user, usage: usage(10, 1) });
    await importLines([
      line(1, ago(5 * HOUR), of("a/b c", "x")),
      line(2, ago(4 * HOUR), of("other", "x")),
      line(3, ago(3 * HOUR), of("a/b c", "y")),
      line(4, ago(HOUR)),
    ]);
    const first = await admin.get("/v1/conversations?limit=1");
    expect(first.conversations).toMatchObject([
      { id: "a/b c", title: "q 1", user: "x", exchanges: 2, input_tokens: 20 },
    ]);
    expect(await admin.get(`/v1/conversations?cursor=${first.next_cursor}`)).toMatchObject({
      conversations: [{ id: "other" }],
      next_cursor: null,
    });
    expect((await admin.get("/v1/conversations?since=210m")).conversations).toHaveLength(1);
    const reader = await admin.mint("read", "y");
    expect((await reader.get("/v1/conversations")).conversations).toMatchObject([
      { title: "q 3", user: "y", exchanges: 1 },
    ]);
    expect((await reader.get("/v1/conversations/a%2Fb%20c")).exchanges).toMatchObject([{ generation_id: "3" }]);
  });

  it("read as a transcript in which captured text cannot pose as structure, each delegation on one page", async () => {
    const [a, b] = [turn({ conversation_id: "c", model: "`x`\n# y" }), turn({ conversation_id: "c" })];
    await admin.sendAll([...a.pair("one\r# fake\n```"), a.edit("/a.ts")], { at: "2026-05-01T10:00:00Z" });
    await admin.sendAll([a.delegation({ summary: "Mapped." })], { at: "2026-05-01T10:01:00Z" });
    await admin.sendAll([...b.pair("two"), b.stop("aborted")], { at: "2026-05-01T10:02:00Z" });
    const first = await admin.call("GET", "/v1/conversations/c?format=markdown&limit=1");
    const second = await admin.call("GET", first.headers.get("link").match(/<(.*)>/)[1]);
    expect(first.headers.get("content-type")).toBe("text/markdown; charset=utf-8");
    expect(first.text).toContain("· `` `x` # y ``\n\n**Prompt**\n\n> one\r> # fake\n> ```\n\n**Response**");
    expect(first.text).not.toContain("subagent");
    expect(second.text).toMatch(/subagent `explore`.*> Mapped\..*aborted.*> two/s);
  });
});

describe("totals", () => {
  it("count a late half, a change of model and an erasure", async () => {
    const [t, other] = [turn(), turn({ model: "" })];
    await admin.sendAll([...t.pair(), t.stop("completed", usage(7, 7)), ...other.pair()]);
    await admin.sendAll([t.response("first", { model: "early", ...usage(100, 10) })], { at: ago(2 * DAY) });
    expect((await admin.get("/v1/stats?group_by=model")).groups).toMatchObject([
      { key: null, exchanges: 1 },
      { key: "early", exchanges: 1, input_tokens: 100 },
    ]);
    await admin.must("DELETE", `/v1/exchanges/${idOf(t)}`);
    expect((await admin.get("/v1/stats")).groups).toMatchObject([
      { key: ago(0).slice(0, 10), exchanges: 1, input_tokens: 0 },
    ]);
  });

  it("agree with the list under any writes, erasures and range, as does the list of conversations", async () => {
    const start = Date.parse("2026-01-01");
    const time = fc.nat(15).map((step) => new Date(start + step * 6 * HOUR).toISOString());
    const names = {
      model: fc.constantFrom("m1", "m2", null),
      user_email: fc.constantFrom("u1", "u2", null),
      conversation_id: fc.constantFrom("c1", "c2", null),
    };
    const step = fc.record({
      turn: fc.nat(5),
      at: time,
      tokens: fc.nat(9),
      fields: fc.record(names),
      isErasure: fc.nat(7).map((roll) => roll === 7),
    });
    const range = fc.record({ since: time, until: time, user: fc.constant("u1") }, { requiredKeys: [] });
    const sum = (exchanges) => ({
      exchanges: exchanges.length,
      input_tokens: exchanges.reduce((total, e) => total + e.usage.input_tokens, 0),
    });
    const expectGroups = (actual, exchanges, keyOf) =>
      expect(
        new Map(actual.map(({ key, id, exchanges, input_tokens }) => [key ?? id ?? null, { exchanges, input_tokens }])),
      ).toEqual(new Map([...Map.groupBy(exchanges, keyOf)].map(([key, group]) => [key, sum(group)])));
    await fc.assert(
      fc.asyncProperty(
        fc.array(step, { minLength: 8, maxLength: 14 }),
        fc.array(range, { minLength: 3, maxLength: 3 }),
        async (steps, ranges) => {
          emptyStore();
          configure({ TURNLOG_VOLUME_MB: steps.length % 2 === 0 ? "0.01" : "800" });
          const turns = Array.from({ length: 6 }, () => turn());
          for (const { turn: index, at, tokens, fields, isErasure } of steps) {
            const t = turns[index];
            if (isErasure) await admin.must("DELETE", `/v1/exchanges/${idOf(t)}`);
            else {
              for (const event of [
                t.prompt("q", fields),
                t.response(`a ${tokens}`, { ...fields, ...usage(tokens, 1) }),
              ])
                expect((await admin.send(event, { at })).json.code ?? "foreign_turn").toBe("foreign_turn");
            }
          }
          for (const filters of [{}, ...ranges]) {
            const exchanges = await admin.list({ ...filters, status: "all" });
            for (const group_by of GROUPINGS) {
              const { groups } = await admin.get(`/v1/stats?${new URLSearchParams({ ...filters, group_by })}`);
              expectGroups(groups, exchanges, (exchange) =>
                group_by in exchange ? exchange[group_by] : exchange.started_at.slice(0, group_by === "day" ? 10 : 7),
              );
            }
          }
          const placed = (await admin.list()).filter(({ conversation_id }) => conversation_id);
          const { conversations } = await admin.get("/v1/conversations");
          expectGroups(conversations, placed, ({ conversation_id }) => conversation_id);
          expect(conversations.map(({ id }) => id)).toEqual([
            ...new Set(placed.map(({ conversation_id }) => conversation_id)),
          ]);
        },
      ),
      { seed: 7, numRuns: runs(10) },
    );
  });
});
