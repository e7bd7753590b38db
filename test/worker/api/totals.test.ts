import { describe, expect, it } from "vitest";
import { seededRandom } from "../../support/random.ts";
import { admin, configure, emptyStore, HOUR, importLines } from "../harness.ts";

const MILLION = 1_000_000;
const line = (generation_id, more) => ({
  generation_id,
  started_at: "2026-03-01T12:00Z",
  prompt: "q",
  response: "a",
  ...more,
});
const groups = async (query) => (await admin.get(`/v1/stats?${query}`)).groups;
const setPrices = (prices) => configure({ TURNLOG_PRICES: JSON.stringify(prices) });

describe("cost", () => {
  it("takes cache reads and writes out of the input, and prices one-hour writes at twice the input", async () => {
    const usage = {
      input_tokens: 10 * MILLION,
      output_tokens: 0,
      cache_read_tokens: 6 * MILLION,
      cache_write_tokens: 3 * MILLION,
    };
    const transcript = {
      ...{
        generation_id: "g",
        origin: "user",
        prompts: ["q"],
        messages: [],
        model: "claude-sonnet-4-5",
        files_edited: [],
      },
      ...{ started_at: "2026-03-01T12:00:00Z", ended_at: "2026-03-01T12:01:00Z", stop_status: "completed" },
      usage: { ...usage, cache_write_1h_tokens: MILLION },
    };
    const details = {
      hook_event_name: "turnlogTurnDetails",
      agent: "claude-code",
      generation_id: "g",
      conversation_id: "c",
      transcript,
    };
    await admin.must("POST", "/v1/backfill", { turns: [details] });
    const dollars = 3 + 6 * 0.3 + 2 * 3.75 + 6;
    const costs = async () => [
      (await admin.stored("g")).cost_usd,
      (await groups("group_by=model"))[0].cost_usd,
      (await admin.get("/v1/conversations/c")).summary.cost_usd,
    ];
    expect(await costs()).toEqual(Array(3).fill(expect.closeTo(dollars, 6)));

    const backup = (await admin.exportPages("?full=true")).join("");
    emptyStore();
    await admin.must("POST", "/v1/import", backup);
    expect(await costs()).toEqual(Array(3).fill(expect.closeTo(dollars, 6)));
  });

  it("follows TURNLOG_PRICES for old exchanges too, and names the models that still lack a price", async () => {
    const usage = { input_tokens: MILLION, output_tokens: 0, cache_read_tokens: MILLION / 2 };
    const models = ["Acme-1", "acme-2", "gpt-5-high", null];
    await importLines([
      ...models.map((model) => line(`${model}`, { model, usage })),
      line("silent", { model: "acme-3" }),
    ]);
    expect(await admin.get("/v1/stats?group_by=month")).toMatchObject({
      groups: [{ exchanges: 5, cost_usd: 0.6875, unpriced: 3, without_usage: 1 }],
      unpriced_models: [null, "Acme-1", "acme-2"],
    });
    setPrices({ "acme-1": { input: 2, output: 9 }, "gpt-5": { input: 0, output: 0 } });
    const costs = Object.fromEntries((await groups("group_by=model")).map(({ key, cost_usd }) => [key, cost_usd]));
    expect(costs).toEqual({ "Acme-1": 2, "acme-2": null, "acme-3": null, "gpt-5-high": 0, null: null });
  });

  it.each([
    ["{"],
    ['{"m": {"input": 1}}'],
    ['{"m": {"input": -1, "output": 1}}'],
    ['{"m": {"input": 1, "output": 1, "cached": 1}}'],
  ])("names TURNLOG_PRICES when it is %s", async (TURNLOG_PRICES) => {
    configure({ TURNLOG_PRICES });
    expect((await admin.call("GET", "/v1/stats")).text).toContain("TURNLOG_PRICES");
  });
});

describe("days and months in a zone", () => {
  // Zones with half and quarter hours, and the changes of their clocks: at midnight, by half an hour, and by a whole day.
  it.each([
    ["America/Los_Angeles", "2026-03-08"],
    ["America/Los_Angeles", "2025-11-02"],
    ["Asia/Tokyo", "2026-01-01"],
    ["Asia/Kathmandu", "2026-03-01"],
    ["America/Santiago", "2026-04-05"],
    ["America/Santiago", "2026-09-06"],
    ["America/Havana", "2026-11-01"],
    ["Australia/Lord_Howe", "2026-04-05"],
    ["Pacific/Apia", "2011-12-30"],
    ["Etc/GMT+5", "2026-02-01"],
  ])("agree with Intl and with the filters in %s around %s", async (tz, day) => {
    const start = Date.parse(day) - 30 * HOUR;
    const random = seededRandom(3);
    const quarters = Array.from({ length: 150 }, () => random.below(4 * 72));
    const times = quarters.map((quarter, index) => new Date(start + (quarter * HOUR) / 4 - (index % 2)));
    await importLines(times.map((time, index) => line(index, { started_at: time.toISOString() })));
    const format = new Intl.DateTimeFormat("en-CA", { timeZone: tz });
    for (const [unit, length] of [
      ["day", 10],
      ["month", 7],
    ]) {
      const expected = Map.groupBy(
        times.toSorted((a, b) => a - b),
        (time) => format.format(time).slice(0, length),
      );
      const found = await groups(`group_by=${unit}&tz=${tz}`);
      expect(found.map(({ key, exchanges }) => [key, exchanges])).toEqual(
        [...expected].map(([key, { length }]) => [key, length]),
      );
      for (const [key, { length }] of unit === "day" ? expected : []) {
        expect(await admin.list({ since: key, until: key, tz, limit: 200, view: "summary" })).toHaveLength(length);
        expect(await groups(`group_by=agent&since=${key}&until=${key}&tz=${tz}`)).toMatchObject([
          { exchanges: length },
        ]);
      }
    }
  });

  it("reads a time in the zone unless it has its own", async () => {
    await importLines([line("g", { started_at: "2026-03-01T12:00Z" })]);
    const count = async (since) => (await admin.list({ since, tz: "Asia/Tokyo" })).length;
    const times = [
      "2026-03-01T21:00",
      "2026-03-01T21:01",
      "2026-03-01T12:01",
      "2026-03-01T12:01Z",
      "2026-03-01T13:01+01:00",
    ];
    expect(await Promise.all(times.map(count))).toEqual([1, 0, 1, 0, 0]);
  });

  it("names a zone that does not exist", async () => {
    const { status, json } = await admin.call("GET", "/v1/stats?tz=California");
    expect([status, json.detail]).toEqual([400, expect.stringContaining("IANA")]);
  });
});

describe("two groupings", () => {
  it("keep each first group together, the largest first", async () => {
    const cells = ["a m1", "b m1", "b m2", "b m2"].map((cell) => cell.split(" "));
    await importLines([
      ...cells.map(([user, model], index) => line(index, { user, model })),
      line("none", { user: "b" }),
    ]);
    expect(
      (await groups("group_by=user&then_by=model")).map(({ key, subkey, exchanges }) => [key, subkey, exchanges]),
    ).toEqual([
      ["b", "m2", 2],
      ["b", null, 1],
      ["b", "m1", 1],
      ["a", "m1", 1],
    ]);
  });

  it("come as CSV, in which a name stays text and an unknown cost is empty", async () => {
    setPrices({ tiny: { input: 0.01, output: 0 } });
    const names = ['=1+1,"x"', "+1", "-1", "@a", "a;=b", "tiny"];
    await importLines(names.map((model) => line(model, { model, usage: { input_tokens: 1 } })));
    const { text, headers } = await admin.call("GET", "/v1/stats?group_by=month&then_by=model&format=csv");
    expect(headers.get("content-type")).toBe("text/csv; charset=utf-8");
    expect(text.split("\r\n")).toEqual([
      "month,model,exchanges,input_tokens,output_tokens,cache_read_tokens,cache_write_tokens,cost_usd,unpriced,without_usage,cost_source",
      ...["'+1", "'-1", `"'=1+1,""x"""`, "'@a", '"a;=b"'].map((name) => `2026-03,${name},1,1,0,0,0,,1,0,`),
      "2026-03,tiny,1,1,0,0,0,0.00000001,0,0,list",
      "",
    ]);
  });
});
