import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { startWorker } from "../support/server.ts";
import { turn } from "../support/turn.ts";

// Wherever a part ends, it is within a pair of surrogates.
const LONG = `A${"🙂".repeat(10_500)} long answer.`;
const turns = Array.from({ length: 12 }, () => turn({ conversation_id: "chat" }));
let server = null;

beforeAll(async () => {
  server = await startWorker();
  for (const [index, t] of turns.entries()) await server.sendAll(t.pair(`Question ${index} on retryBudget`, LONG));
  await server.sendAll([turns[3].edit("/home/dev/shop/src/cart.ts"), turns[3].stop()]);
});
afterAll(() => server?.stop());

async function connect(token, options) {
  const client = new Client({ name: "test", version: "1" }, options);
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(new URL("/mcp", server.url), { requestInit }));
  return client;
}

it("refuses a request from a page on another site", async () => {
  const ask = async (origin) => {
    const headers = { origin, "content-type": "application/json", accept: "application/json, text/event-stream" };
    return (await server.call("POST", "/mcp", { jsonrpc: "2.0", id: 1, method: "ping" }, headers)).status;
  };
  expect([await ask("https://elsewhere.example"), await ask("null"), await ask(server.url)]).toEqual([403, 403, 200]);
});

describe.each([
  ["the 2025 protocol", {}],
  ["the 2026 protocol", { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
])("the official client, on %s", (_, options) => {
  let client = null;
  beforeAll(async () => {
    client = await connect((await server.mint("read")).token, options);
  });
  afterAll(() => client.close());

  async function call(name, args) {
    const { content, isError } = await client.callTool({ name, arguments: args });
    expect([isError, content[0].text.length < 25_000]).toEqual([undefined, true]);
    return JSON.parse(content[0].text);
  }

  it("is offered its tools, all read-only", async () => {
    const { tools } = await client.listTools();
    expect(tools.map(({ name, annotations }) => [name, annotations.readOnlyHint])).toEqual([
      ["search_exchanges", true],
      ["get_exchange", true],
      ["get_conversation", true],
      ["why_file", true],
      ["why_lines", true],
      ["list_conversations", true],
      ["get_totals", true],
    ]);
  });

  it("searches, then reads a long exchange to its end in parts", async () => {
    const { results } = await call("search_exchanges", { query: "budget 3", since: "7d" });
    expect(results).toMatchObject([{ conversation_id: "chat", snippet: "Question ⟦3⟧ on retry⟦Budget⟧" }]);
    let response = "";
    for (let offset = 0; offset !== null; ) {
      const part = await call("get_exchange", { id: results[0].id, offset });
      response += part.response;
      offset = part.next_offset;
    }
    expect(response).toBe(LONG);
  });

  it("ranks a question at once", async () => {
    const { note, results } = await call("search_exchanges", { query: "what were the questions about budgets?" });
    expect([note, results.length]).toEqual([undefined, 10]);
  });

  it("falls back to relevance, says so, and goes on from there", async () => {
    const query = "questions budgets";
    const first = await call("search_exchanges", { query });
    const second = await call("search_exchanges", { query, cursor: first.next_cursor });
    expect(first.note).toMatch(/^Nothing has all of these words/);
    expect(new Set([...first.results, ...second.results].map(({ id }) => id)).size).toBe(12);
  });

  it("finds the turns behind a file, recent conversations and totals", async () => {
    const { results } = await call("why_file", { path: "src/cart.ts" });
    expect(results).toMatchObject([{ prompt: "Question 3 on retryBudget" }]);
    expect((await call("search_exchanges", { file: "cart.ts", origin: "user" })).results).toEqual(results);
    expect(await call("list_conversations", {})).toMatchObject({ conversations: [{ id: "chat", exchanges: 12 }] });
    expect(await call("get_totals", { group_by: "agent" })).toMatchObject({
      total: { exchanges: 12, cost_usd: null, without_usage: 12 },
      groups: [{ key: "cursor" }],
    });
  });

  it("reads a conversation in pages, each text shortened", async () => {
    const first = await call("get_conversation", { id: "chat" });
    const second = await call("get_conversation", { id: "chat", cursor: first.next_cursor });
    expect([first.exchanges.length, second.exchanges.length, second.next_cursor]).toEqual([10, 2, null]);
    expect(first.exchanges[0]).toMatchObject({
      prompt: "Question 0 on retryBudget",
      response: expect.stringMatching(/more characters\]$/),
    });
  });

  it.each([
    ["get_exchange", { id: "nothing" }, "No exchange"],
    ["search_exchanges", { words: "retry" }, "words"],
    ["search_exchanges", { since: "last week" }, "since"],
  ])("is told what is wrong with %s %j", async (name, args, named) => {
    expect(await client.callTool({ name, arguments: args })).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(named) }],
    });
  });
});
