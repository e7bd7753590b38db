import * as fc from "fast-check";
import { expect, it } from "vitest";
import { isSentence } from "../../../schema/search/sentence.ts";
import { runs } from "../../support/runs.ts";
import { admin, configure, importLines } from "../harness.ts";

const line = (generation_id, prompt, more) => ({
  generation_id,
  prompt,
  response: "Done.",
  started_at: "2026-03-01T12:00Z",
  ...more,
});
const ranked = async (q, more, client = admin) =>
  (await client.list({ q, sort: "relevance", ...more })).map(({ generation_id }) => generation_id);

it.each([
  ["invoices", "invoice"],
  ["invoice", "invoicing"],
  ["rounding", "rounded"],
  ["retries", "retrying"],
  ["stopping", "stop"],
  ["migration", "migrate"],
  ["dependencies", "dependency"],
  ["wrote", "writing"],
  ["caches", "fetchCachedUser"],
  ["为什么连接超时", "数据库连接失败"],
  ["what is this", "what is that"],
])("finds for %s a turn with %s", async (q, prompt) => {
  await importLines([line("hit", prompt), line("other", "Unrelated")]);
  expect(await ranked(q)).toEqual(["hit"]);
});

it.each(["800", "0.01"])(
  "puts rare words before common ones, wherever they lie in volumes of %s MB",
  async (TURNLOG_VOLUME_MB) => {
    configure({ TURNLOG_VOLUME_MB });
    await importLines([line("all", "Why is the invoice VAT rounded wrongly?", { started_at: "2025-01-01" })]);
    await importLines([line("rare", "Which VAT rate applies?")]);
    for (const batch of [1, 2, 3]) {
      await importLines(
        Array.from({ length: 20 }, (_, index) => line(`${batch}-${index}`, "Add a logo to the invoice")),
      );
    }
    await importLines([line("none", "What did I ask about the weather?")]);
    const found = await ranked("what did I ask about rounding VAT on invoices", { limit: 7 });
    expect([found.filter((id) => id !== "none").slice(0, 2), found[0], new Set(found).size, found.length]).toEqual([
      ["all", "rare"],
      "all",
      63,
      63,
    ]);
  },
);

it("finds a short answer behind hundreds of newer long turns that happen to hold its words", async () => {
  const filler = (seed) =>
    Array.from({ length: 100 }, (_, index) => `w${(seed * 7919 + index * index) % 5003}`).join(" ");
  await importLines([line("answer", "The integration suite is slow.", { started_at: "2025-01-01" })]);
  for (const batch of [0, 1]) {
    const long = (seed) => ["slow", "suite", "integration"].map((word, at) => `${word} ${filler(seed + at)}`).join(" ");
    await importLines(Array.from({ length: 110 }, (_, index) => line(`${batch}-${index}`, long(index))));
  }
  const { exchanges } = await admin.get("/v1/exchanges?sort=relevance&limit=1&q=why is the integration suite slow");
  expect(exchanges).toMatchObject([{ generation_id: "answer" }]);
});

it("prefers neighbouring words, and puts each conversation's best before its others", async () => {
  await importLines([
    line("best", "retry budget, retry budget", { conversation_id: "a" }),
    line("second", "retry budget one two three four", { conversation_id: "a" }),
    line("near", "one two three four retry budget five", { conversation_id: "b" }),
    line("apart", "retry one two three four five budget", { conversation_id: "c" }),
  ]);
  expect(await ranked("retry budget", { limit: 3 })).toEqual(["best", "near", "apart", "second"]);
});

it.each(["time", "relevance"])("by %s, marks no word like the", async (sort) => {
  await importLines([line(1, "The ones that will fail on the cart")]);
  expect((await admin.list({ q: "the ones on cart", sort }))[0].snippet).toBe(
    "The ⟦ones⟧ that will fail on the ⟦cart⟧",
  );
});

it.each([
  ["Fix flaky retry test", true],
  ["why so slow", true],
  ["invoices rounded?", true],
  ["为什么连接超时？", true],
  ["retry budget test", false],
  ["the cart", false],
  ['where is the "retry budget" set', false],
  ["where is the retr* set", false],
  ["/Users/ann/My Old Shop Files/cart.ts", false],
  ["src/cart.ts", false],
  ["", false],
])("takes %j for a sentence: %s", (q, expected) => {
  expect(isSentence(q)).toBe(expected);
});

it("keeps to filters and to a personal token's user, and marks the forms that it found", async () => {
  await importLines([
    line("own", "Fix the invoices", { user: "a", files_edited: ["/s/a/x/b.ts"] }),
    line("old", "Fix the invoices", { user: "a", started_at: "2025-01-01", files_edited: ["/s/c/x/b.ts"] }),
    line("other", "Fix the invoices", { user: "b" }),
  ]);
  expect(await ranked("invoice", {}, await admin.mint("read", "a"))).toEqual(["own", "old"]);
  expect([await ranked("invoice", { until: "2025-06-01" }), await ranked("invoice", { file: "a/x/b.ts" })]).toEqual([
    ["old"],
    ["own"],
  ]);
  expect((await admin.list({ q: "invoicing", sort: "relevance" }))[0].snippet).toMatch(/⟦invoic/);
});

it("names what is wrong without words, and with another sort's cursor", async () => {
  await importLines([line(1, "word"), line(2, "word")]);
  const { next_cursor } = await admin.get("/v1/exchanges?q=word&limit=1");
  for (const [query, named] of [
    ["sort=relevance", "q"],
    [`sort=relevance&q=word&cursor=${next_cursor}`, "cursor"],
  ]) {
    const { status, json } = await admin.call("GET", `/v1/exchanges?${query}`);
    expect([status, json.detail]).toEqual([400, expect.stringContaining(named)]);
  }
});

it("takes any string as a question", async () => {
  await importLines([line(1, "word")]);
  const piece = fc.oneof(
    fc.string({ unit: "grapheme" }),
    fc.constantFrom('"', "*", "OR", "NEAR(", "/a/b/c", "连接", "word", "-"),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 30 }), async (pieces) => {
      await ranked(pieces.join(" "));
    }),
    { seed: 5, numRuns: runs(60) },
  );
  expect(await ranked(`${Array.from({ length: 15 }, (_, index) => `absent${index}`).join(" ")} words`)).toEqual(["1"]);
});
