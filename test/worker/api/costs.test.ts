// What each call costs, and that every place which shows a cost agrees.
import { waitForUpdate } from "@pydantic/genai-prices";
import { describe, expect, it } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { CONTEXT_STEPS } from "../../../schema/model-usage.ts";
import { chargeOf } from "../../../worker/core/costs/charges.ts";
import { Prices } from "../../../worker/core/costs/prices.ts";
import { seededRandom } from "../../support/random.ts";
import { admin, configure, DAY, emptyStore, HOUR, importLines, query, volume } from "../harness.ts";

const MILLION = 1_000_000;
const CACHE = { cache_read_tokens: 0, cache_write_tokens: 0, cache_write_1h_tokens: 0 };
const part = (model, input_tokens, output_tokens, more) => ({
  ...{ model, provider: null, tier: null, context_over: 0, agent_cost_usd: null },
  ...{ input_tokens, output_tokens, ...CACHE, ...more },
});
const sumOf = (items, name) => items.reduce((sum, item) => sum + (item[name] ?? 0), 0);
const usageOf = (parts) => ({
  input_tokens: sumOf(parts, "input_tokens"),
  output_tokens: sumOf(parts, "output_tokens"),
  ...CACHE,
});
const totals = (question) => admin.get(`/v1/stats?${question}`);

function backfill(id, parts, more) {
  const transcript = {
    ...{ generation_id: id, prompts: ["q"], messages: [{ text: "a", ends_stop: true }], model: parts.at(-1).model },
    ...{ started_at: "2026-03-01T12:00:00Z", ended_at: "2026-03-01T12:01:00Z" },
    ...{ usage: usageOf(parts), usage_by_model: parts, ...more },
  };
  const details = { hook_event_name: "turnlogTurnDetails", agent: "claude-code", generation_id: id, transcript };
  return admin.must("POST", "/v1/backfill", { turns: [{ ...details, conversation_id: "c" }] });
}

describe("a million tokens in and out", () => {
  const costOf = (model, { day = "2026-11-01", own = {}, ...more } = {}) =>
    new Prices(new Map(Object.entries(own))).costOf([chargeOf(part(model, MILLION, MILLION, more))], Date.parse(day))
      .cost_usd;
  const own = { input: 1, output: 2 };

  it.each([
    ["claude-sonnet-4-5-20250929", {}, 18],
    ["claude-sonnet-4-5[1m]", {}, 18],
    ["claude-4-sonnet", {}, 18],
    ["claude-4.5-opus-high-thinking", {}, 30],
    ["claude-4.1-opus", {}, 90],
    ["GPT-5-high", {}, 11.25],
    ["gpt-5.1-codex-mini", {}, 2.25],
    ["gemini-3-pro", {}, 14],
    ["composer-2.5-fast", {}, 18],
    ["composer-2.5[fast=true]", {}, 18],
    ["cursor-grok-4.5-high", {}, 8],
    ["claude-4.6-opus-high-thinking-fast", {}, null],
    ["gpt-5-high-fast", {}, null],
    ["auto", {}, null],
    ["constructor", {}, null],
    [null, {}, null],

    ["us.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, 19.8],
    ["us-gov.anthropic.claude-sonnet-4-5-20250929-v1:0[1m]", {}, 19.8],
    ["global.anthropic.claude-sonnet-4-5-20250929-v1:0", {}, 18],
    ["arn:aws:bedrock:eu-west-1:123456789012:inference-profile/eu.anthropic.claude-opus-4-8-v1:0", {}, 33],
    ["arn:aws:bedrock:eu-west-1:123456789012:application-inference-profile/abc123", {}, null],
    ["claude-opus-4-8", { provider: "amazon-bedrock" }, 33],
    ["openai.gpt-5.5", {}, 38.5],
    ["claude-opus-4@20250514", {}, 90],
    ["vertex_ai/claude-sonnet-4-5@20250929", {}, 18],
    ["z-ai/glm-4.6", {}, 2.17],
    ["openrouter/z-ai/glm-4.6:nitro", {}, 2.17],
    ["deepseek/deepseek-chat-v3.1", {}, 1],
    ["deepseek/deepseek-chat-v3.1:free", {}, 0],
    ["deepseek-v4-flash-free", {}, 0],
    ["gpt-5.5", { provider: "our-gateway" }, 35],
    ["claude-opus-5-9", {}, null],
    ["us.anthropic.claude-opus-5-9", {}, null],
    ["global.anthropic.claude-sonnet-5-9-v1:0", {}, null],
    ["claude-opus-5-9", { provider: "amazon-bedrock" }, null],
    ["claude-opus-5-9@20270101", {}, null],

    ["claude-opus-4-8", { tier: "fast" }, 60],
    ["claude-opus-4-6-20260205", { tier: "fast" }, 180],
    ["claude-haiku-4-5", { tier: "fast" }, null],
    ["gpt-5.5", { tier: "priority" }, 87.5],
    ["gpt-5.5", { tier: "flex" }, 17.5],
    ["gpt-5.5", { tier: "priority", day: "2026-06-01" }, null],
    ["gpt-5.5", { tier: "priority", provider: "azure" }, null],
    ["gpt-5.5", { tier: "unheard-of" }, null],
    ["gpt-5.5", { context_over: 256_000 }, 35],
    ["gpt-5.5", { context_over: 272_000 }, 55],
    ["grok-4.6", { context_over: 200_000 }, 16],

    ["o3", { day: "2025-06-09T23:59:59.999Z" }, 50],
    ["o3", { day: "2025-06-10" }, 10],
    ["gemini-3.6-flash", { day: "2026-12-31" }, 4.5],
    ["gemini-3.6-flash", { day: "2027-01-01" }, 9],

    ["claude-newest-9", { agent_cost_usd: 7 }, 7],
    ["claude-opus-4-8", { agent_cost_usd: 7 }, 30],
    ["claude-newest-9", { agent_cost_usd: 7, own: { "claude-newest-9": own } }, 3],
    ["gpt-5.5", { tier: "priority", own: { "gpt-5.5": own } }, 87.5],
    ["gpt-5.5", { tier: "priority", own: { "gpt-5.5:priority": own } }, 3],
    ["z-ai/glm-4.6:free", { own: { "glm-4.6": own } }, 0],
  ])("of %s with %j cost %s", (model, more, dollars) => {
    expect(costOf(model, more)).toBe(dollars);
  });

  it("are kept apart at each size where a price rises", async () => {
    const starts = JSON.stringify(await waitForUpdate()).matchAll(/"start":(\d+)/g);
    // xAI's dearer price begins at 200,000, which the list writes as above 199,999.
    expect(new Set(Array.from(starts, ([, size]) => Math.ceil(size / 10) * 10))).toEqual(new Set(CONTEXT_STEPS));
  });
});

describe("a turn of several models", () => {
  const parts = [
    part("claude-opus-4-8", 100_000, 2000),
    part("claude-newest-9", 1000, 100, { agent_cost_usd: 0.25 }),
    part("claude-haiku-4-5", 10_000, 200),
  ];
  const cost = { cost_usd: 0.811, cost_source: "mixed" };

  async function expectEverywhere() {
    const stored = await admin.stored("g");
    expect(stored).toMatchObject({ ...cost, model: "claude-haiku-4-5", usage: { input_tokens: 111_000 } });
    expect(stored.usage_by_model.map(({ cost_usd, cost_source }) => [cost_usd, cost_source])).toEqual([
      [0.55, "list"],
      [0.25, "agent"],
      [0.011, "list"],
    ]);
    expect((await admin.get("/v1/conversations/c")).summary).toMatchObject({ ...cost, exchanges: 1, unpriced: 0 });
    expect((await totals("group_by=day")).groups).toMatchObject([{ ...cost, exchanges: 1 }]);
    expect((await totals("group_by=model")).groups).toMatchObject([
      { key: "claude-haiku-4-5", exchanges: 1, input_tokens: 10_000, cost_usd: 0.011 },
      { key: "claude-newest-9", exchanges: 0, input_tokens: 1000, cost_usd: 0.25, cost_source: "agent" },
      { key: "claude-opus-4-8", exchanges: 0, input_tokens: 100_000, cost_usd: 0.55, cost_source: "list" },
    ]);
    expect((await totals("model=claude-opus-4-8")).groups).toMatchObject([{ cost_usd: 0.55 }]);
    expect(await admin.list({ model: "claude-opus-4-8" })).toHaveLength(1);
  }

  it("has one cost everywhere, also after an export, with or without its merging data", async () => {
    await backfill("g", parts);
    await expectEverywhere();
    const [line] = await admin.exportPages("");
    for (const merge of [JSON.parse(line).merge, undefined]) {
      emptyStore();
      await importLines([{ ...JSON.parse(line), merge }]);
      await expectEverywhere();
      if (merge) expect(await admin.exportPages("")).toEqual([line]);
    }
  });

  it.each([[[0, 1]], [[1, 0]]])(
    "takes the agent's figure from a reading that adds only that, in the order %j",
    async (order) => {
      const readings = [parts.map((one) => ({ ...one, agent_cost_usd: null })), parts];
      for (const index of order) await backfill("g", readings[index]);
      await expectEverywhere();
    },
  );

  it("has no cost if a call has none, and the totals say what they leave out", async () => {
    const unpriced = [0, 200_000].map((context_over) => part("claude-haiku-4-5", 5, 5, { tier: "fast", context_over }));
    await backfill("g", [parts[0], ...unpriced]);
    expect(await admin.stored("g")).toMatchObject({ cost_usd: null, cost_source: null });
    expect(await totals("")).toMatchObject({
      groups: [{ exchanges: 1, cost_usd: 0.55, unpriced: 1 }],
      unpriced_models: ["claude-haiku-4-5:fast"],
    });
  });

  it("prices each iteration of a loop at its own calls", async () => {
    const iterations = parts.map((one) => ({ usage: usageOf([one]), usage_by_model: [one] }));
    const messages = parts.map((_, iteration) => ({ text: `a${iteration}`, ends_stop: true, iteration }));
    await backfill("g", parts, { iterations, messages });
    expect((await admin.get("/v1/conversations/c")).loops).toMatchObject([
      { ...cost, turns: [{ cost_usd: 0.55 }, { cost_usd: 0.25, cost_source: "agent" }, { cost_usd: 0.011 }] },
    ]);
  });

  it.each([
    ["less than", 200_000, [100_000, 100_000]],
    ["more than", 50_000, [50_000]],
  ])("keeps its sum if its parts come to %s that", async (_, input_tokens, expected) => {
    await backfill("g", [parts[0]], { usage: { ...usageOf([parts[0]]), input_tokens } });
    expect((await admin.stored("g")).usage_by_model.map((one) => one.input_tokens)).toEqual(expected);
  });

  it("keeps its sum past the limit of parts, and masks their names", async () => {
    const secret = `ghp_${"aB3dE6gH9jK2".repeat(3)}`;
    const many = Array.from({ length: 150 }, (_, index) => part(`m${index}`, 1, 1, { provider: secret }));
    await backfill("g", many);
    const { usage_by_model } = await admin.stored("g");
    expect([usage_by_model.length, sumOf(usage_by_model, "input_tokens")]).toEqual([LIMITS.usageParts, 150]);
    expect((await admin.exportPages("")).join()).not.toContain(secret);
  });
});

it("keeps the tokens of an imported line without a response, also through an export", async () => {
  const usage = { input_tokens: MILLION, output_tokens: 0 };
  const line = { generation_id: "g", started_at: "2026-03-01", prompt: "q", model: "o3", cost_usd: 999 };
  await importLines([line]);
  await importLines([{ ...line, usage }]);
  const exported = await admin.exportPages("");
  emptyStore();
  await admin.must("POST", "/v1/import", exported.join(""));
  expect(await admin.stored("g")).toMatchObject({ status: "prompt_only", usage, cost_usd: 2 });
  expect((await totals("")).groups).toMatchObject([{ ...usage, cost_usd: 2, without_usage: 0 }]);
});

it("adds totals up to their exchanges across a change of price, in any order of writing and erasing", async () => {
  configure({ TURNLOG_VOLUME_MB: "0.3" });
  const random = seededRandom(5);
  const pick = (items) => items[random.below(items.length)];
  const someTime = () =>
    Date.parse("2025-06-10") + pick([HOUR / 4, HOUR, DAY]) * (random.below(120) - 60) - random.below(2);
  const somePart = () =>
    part(pick(["o3", "gpt-5", "acme"]), random.below(9000), 1 + random.below(900), {
      ...{ tier: pick([null, null, "flex"]), agent_cost_usd: pick([null, random.below(1000) / 700]) },
    });
  const someLine = () => ({
    ...{ generation_id: random.below(250), started_at: new Date(someTime()).toISOString() },
    ...{ [pick(["prompt", "response"])]: "text", model: pick(["o3", "acme", null]) },
    ...{ user: "dev", branch: pick(["main", "fix", null]), conversation_id: `c${random.below(20)}` },
    usage_by_model: Array.from({ length: random.below(3) }, somePart),
  });
  for (let round = 0; round < 6; round++) {
    await importLines(Array.from({ length: 60 }, someLine));
    await admin.must("DELETE", `/v1/exchanges?conversation_id=c${round}`);
  }

  const exchanges = (await admin.exportPages("")).join("").trim().split("\n").map(JSON.parse);
  for (let round = 0; round < 24; round++) {
    const [since, until] = round % 4 ? [someTime(), someTime()].sort() : [0, Date.now()];
    const [by, tz, branch] = [pick(["day", "month", "branch"]), pick(["UTC", "Asia/Kathmandu"]), pick(["", "fix"])];
    const dayOf = (time) => new Date(time).toLocaleDateString("en-CA", { timeZone: tz });
    const wanted = exchanges.filter((one) => {
      const time = Date.parse(one.started_at);
      return time >= since && time <= until && (!branch || one.branch === branch);
    });
    const keyOf = (one) => (by === "branch" ? one.branch : dayOf(one.started_at).slice(0, by === "day" ? 10 : 7));
    const expected = [...Map.groupBy(wanted, keyOf)].map(([key, some]) => {
      const parts = some.flatMap((one) => one.usage_by_model);
      return [key, [some.length, sumOf(parts, "output_tokens"), expect.closeTo(sumOf(parts, "cost_usd"), 5)]];
    });
    const range = `since=${new Date(since).toISOString()}&until=${new Date(until).toISOString()}`;
    const question = `group_by=${by}&tz=${tz}&${range}${branch && `&branch=${branch}`}`;
    const found = (await totals(question)).groups.map((one) => [
      one.key,
      [one.exchanges, one.output_tokens, one.cost_usd ?? 0],
    ]);
    expect(new Map(found), question).toEqual(new Map(expected));
  }

  expect(await query(volume(), "SELECT 1 FROM totals LIMIT 1")).toHaveLength(1);
  await admin.must("DELETE", "/v1/exchanges?user=dev");
  expect(await query(volume(), "SELECT * FROM totals")).toEqual([]);
});
