import { beforeEach, describe, expect, it } from "vitest";
import { exchangeIdOf } from "../../../worker/core/text/digest.ts";
import { admin, configure, importLines } from "../harness.ts";

const numbers = ({ exchanges }) => exchanges.map(({ generation_id }) => Number(generation_id));
const line = (generation_id, conversation_id, started_at, more) => ({
  generation_id,
  conversation_id,
  started_at,
  prompt: "q",
  response: "a",
  ...more,
});

describe.each(["800", "0.01"])("in volumes of %s MB", (TURNLOG_VOLUME_MB) => {
  beforeEach(() => configure({ TURNLOG_VOLUME_MB, TURNLOG_PRICES: '{"m": {"input": 1, "output": 1}}' }));

  it("a conversation opens around any turn, and loads in both directions", async () => {
    const turns = Array.from({ length: 30 }, (_, index) =>
      line(index, "c", new Date(Date.UTC(2026, 0, 1, 0, index)).toISOString(), {
        user: index < 25 ? "a" : "b",
        model: "m",
        usage: { input_tokens: 1e6 },
      }),
    );
    for (const first of [10, 0, 20])
      await importLines([...turns.slice(first, first + 10), line(`other${first}`, "d", "2026-01-01T00:15Z")]);
    const read = (query, client = admin) => client.get(`/v1/conversations/c?limit=5&${query}`);
    const around = (generation) => `around=${exchangeIdOf("cursor", `${generation}`)}`;

    const middle = await read(around(20));
    expect([numbers(middle), middle.offset]).toEqual([[18, 19, 20, 21, 22], 18]);
    expect(middle.summary).toMatchObject({ exchanges: 30, input_tokens: 30e6, cost_usd: 30 });
    expect(numbers(await read(`before=${middle.previous_cursor}`))).toEqual([13, 14, 15, 16, 17]);
    expect(numbers(await read(`cursor=${middle.next_cursor}`))).toEqual([23, 24, 25, 26, 27]);
    const [start, end] = [await read(around(1)), await read("around=end")];
    expect([numbers(start), start.previous_cursor, numbers(end), end.next_cursor]).toEqual([
      [0, 1, 2, 3, 4],
      null,
      [25, 26, 27, 28, 29],
      null,
    ]);

    const own = await admin.mint("read", "b");
    expect(await read("around=end", own)).toMatchObject({
      offset: 0,
      previous_cursor: null,
      summary: { exchanges: 5 },
    });
    const status = async (query, client) => (await client.call("GET", `/v1/conversations/c?${query}`)).status;
    expect([
      await status(around(20), own),
      await status(around("other0"), admin),
      await status(`around=end&cursor=${middle.next_cursor}`, admin),
    ]).toEqual([404, 404, 400]);
  });

  it("conversations are found by any turn's month, project, agent or repository", async () => {
    await importLines([line(1, "resumed", "2025-11-20", { repo: "example.com/a/shop", workspace_roots: ["/shop"] })]);
    await importLines([
      line(2, "resumed", "2025-12-05", { repo: "example.com/a/shop", workspace_roots: ["/shop"] }),
      line(3, "november", "2025-11-10", { agent: "codex" }),
    ]);
    await importLines([line(4, "across", "2025-10-01"), line(5, "across", "2025-12-01")]);
    const ids = async (query) => (await admin.get(`/v1/conversations?${query}`)).conversations.map(({ id }) => id);
    expect(await ids("since=2025-11-01&until=2025-11-30")).toEqual(["november"]);
    expect(await ids("active_since=2025-11-01&active_until=2025-11-30")).toEqual(["resumed", "november"]);
    expect(await ids("active_since=2025-11-30&active_until=2025-11-30&tz=America/Los_Angeles")).toEqual(["across"]);
    expect([await ids("agent=codex"), await ids("project=shop"), await ids("repo=git@example.com:a/shop.git")]).toEqual(
      [["november"], ["resumed"], ["resumed"]],
    );
  });
});
