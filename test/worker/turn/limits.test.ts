// Local runs do not enforce Cloudflare's limits on a row or a stored value, so these tests do.
import { evictDurableObject } from "cloudflare:test";
import { expect, it } from "vitest";
import { documentOf } from "../../../worker/core/search/document.ts";
import { turn, usage } from "../../support/turn.ts";
import { admin, ago, emptyStore, objectOf, query, stateOf, volume } from "../harness.ts";

const LIMIT = 2_000_000;
const HALF = 768 * 1024;
const bytes = (value) => new TextEncoder().encode(value).length;

it.each([
  ["ASCII with one wide character, which doubles a stored string", `→${"x ".repeat(HALF)}`],
  ["Chinese between letters, which folding lengthens", "中a".repeat(HALF / 3)],
  ["control characters, which JSON spells as six", "\u0001".repeat(HALF + 9)],
])("stays within the limits with two full halves of %s, and all the metadata", async (_, text) => {
  const t = turn({ workspace_roots: Array.from({ length: 500 }, (_, index) => `/src/${"deep/".repeat(9)}${index}`) });
  const extra = Object.fromEntries(Array.from({ length: 30_000 }, (_, index) => [`f${index}`, index]));
  await admin.sendAll([t.prompt(text, extra), t.response(`${text}!`, { ...usage(1, 1), model: "m".repeat(9000) })]);

  const exchange = await admin.stored(t.id);
  expect(exchange.warnings).toEqual(["metadata_truncated", "prompt_truncated", "response_truncated"]);
  expect(text.startsWith(exchange.prompt) && bytes(exchange.prompt) > HALF - 4 && bytes(exchange.prompt) <= HALF).toBe(
    true,
  );
  expect(bytes(JSON.stringify({ ...exchange, prompt: null, response: null }))).toBeLessThanOrEqual(256 * 1024);
  const sizes = "SELECT length(ledger) AS size FROM exchanges UNION ALL SELECT length(deflated) FROM texts";
  for (const { size } of await query(volume(), sizes)) expect(size).toBeLessThan(LIMIT / 2);
  expect(bytes(documentOf(exchange))).toBeLessThan(LIMIT);
  const { values } = await stateOf(objectOf(t));
  for (const value of Object.values(values)) expect(2 * value.length + 100).toBeLessThan(LIMIT);

  await evictDurableObject(objectOf(t));
  expect(await admin.sendAll([t.prompt(text)])).toEqual(["duplicate"]);
  const [page] = await admin.exportPages();
  emptyStore();
  await admin.must("POST", "/v1/import", page);
  expect(JSON.stringify(await admin.stored(t.id)) === JSON.stringify(exchange)).toBe(true);
});

it("keeps a half of exactly the limit whole, and cuts between characters past it", async () => {
  const [whole, cut] = [turn(), turn()];
  await admin.sendAll([...whole.pair("x".repeat(HALF)), ...cut.pair(`${"x".repeat(HALF - 2)}🙂`)]);
  const [kept, head] = [await admin.stored(whole.id), await admin.stored(cut.id)];
  expect([kept.prompt.length, kept.warnings]).toEqual([HALF, []]);
  expect([head.prompt.length, head.warnings]).toEqual([HALF - 2, ["prompt_truncated"]]);
});

it("drops a huge unknown field, and keeps the small ones and a large one that fits", async () => {
  const t = turn();
  await admin.sendAll([
    t.prompt("q", { huge: "h".repeat(300_000), large: "l".repeat(200_000), mood: "calm" }),
    t.response(),
    t.edit("/a"),
  ]);
  const { extra, files_edited, warnings } = await admin.stored(t.id);
  expect([Object.keys(extra).sort(), files_edited, warnings]).toEqual([
    ["large", "mood"],
    ["/a"],
    ["metadata_truncated"],
  ]);
});

it("keeps NUL and replaces half of a surrogate pair, in texts and names alike", async () => {
  const t = turn({ model: "a\0b", conversation_id: "c\0d" });
  await admin.sendAll([t.prompt("one\0two \ud83d"), t.prompt("three"), t.response("\0")].toReversed(), {
    at: ago(1000),
  });
  const exchange = await admin.stored(t.id);
  expect(exchange.prompt.split("\n\n").sort()).toEqual(["one\0two \uFFFD", "three"]);
  expect(exchange).toMatchObject({ response: "\0", model: "a\0b", warnings: ["damaged_text"] });
  expect((await admin.get("/v1/conversations/c%00d")).exchanges).toHaveLength(1);
  expect(await admin.list({ q: "two" })).toHaveLength(1);
});

it("masks a secret that straddles the cut, and fills the room that masking frees", async () => {
  const key = (length) => `ghp_${"k".repeat(length)}`;
  const [straddling, shrinking] = [turn(), turn()];
  await admin.sendAll(straddling.pair(`${"x".repeat(HALF - 20)} ${key(36)} ${"y".repeat(HALF)}`));
  await admin.sendAll(shrinking.pair(`${key(2 * HALF)} and the rest`));
  expect((await admin.stored(straddling.id)).prompt.slice(-20)).toBe(" [REDACTED:key] yyyy");
  expect(await admin.stored(shrinking.id)).toMatchObject({ prompt: "[REDACTED:key] and the rest", warnings: [] });
});
