// A subagent that only Cursor's hook told of is found through the turn that ran it.
import { runDurableObjectAlarm } from "cloudflare:test";
import { beforeEach, expect, it } from "vitest";
import { exchangeIdOf } from "../../../worker/core/text/digest.ts";
import { turn } from "../../support/turn.ts";
import { admin, ago, configure, importLines, query, volume } from "../harness.ts";
import { configureSignIn, signIn } from "../people/sessions.ts";

beforeEach(configureSignIn);

const [SHOP, PAYROLL] = ["shop", "payroll"].map((name) => `git.example.com/acme/${name}`);
const minute = (count) => new Date(Date.parse("2026-03-01T10:00:00Z") + count * 60_000).toISOString();
const CHAT = { conversation_id: "chat", user: "ann@example.com" };

/** It runs for five minutes. */
const exchange = (generation_id, start, more = {}) => ({
  ...{ ...CHAT, generation_id, prompt: "Go on", response: "Done." },
  ...{ prompted_at: minute(start), responded_at: minute(start + 5), ...more },
});
const delegation = (task, at, more = {}) => ({ type: "delegation", ...CHAT, task, at: minute(at), ...more });
const found = async (q, client = admin, more = {}) =>
  (await client.list({ q, ...more })).map(({ generation_id }) => generation_id);

it("finds a live turn by its subagent's task, description and summary, and shows them", async () => {
  const t = turn();
  await admin.sendAll([t.prompt()], { at: ago(9000) });
  const said = { task: "Map the narwhal module", description: "Survey", summary: "Its retries are unbounded." };
  await admin.sendAll([t.delegation(said)], { at: ago(5000) });
  await admin.sendAll([t.response()]);
  for (const q of ["narwhal", "survey", '"are unbounded"', "narw*", "narwhal snapshot"])
    expect(await found(q), q).toEqual([t.id]);
  expect((await admin.list({ q: "narwhal" }))[0].snippet).toContain("Map the ⟦narwhal⟧ module");
  const [ranked] = await admin.list({ q: "which narwhals retry", sort: "relevance" });
  expect(ranked.snippet).toContain("⟦narwhal⟧");
});

it.each([
  [0, 1, 2, 3],
  [3, 2, 1, 0],
  [0, 2, 3, 1],
  [1, 3, 2, 0],
])("gives each delegation to one turn, in the order of arrival %i %i %i %i", async (...order) => {
  const lines = [exchange("a", 0), exchange("b", 10), delegation("background", 7), delegation("narwhal", 12)];
  for (const index of order) await importLines([lines[index]]);
  expect([await found("background"), await found("narwhal")]).toEqual([["a"], ["b"]]);
});

it("never adds one person's delegation to another's turn", async () => {
  await importLines([exchange("a", 0), delegation("narwhal", 2, { user: "bob@example.com" })]);
  await importLines([delegation("walrus", 2, { user: null })]);
  expect([await found("narwhal"), await found("walrus")]).toEqual([[], []]);
});

it("a shared repository reveals no delegation that may be another repository's", async () => {
  const [author, mate] = [await signIn(), await signIn()];
  const { user } = author;
  const tasks = ["narwhal", "walrus", "orca"];
  const seenBy = (client) => Promise.all(tasks.map((task) => found(task, client)));
  await importLines([exchange("a", 0, { user, repo: SHOP }), exchange("b", 10, { user, repo: SHOP })]);
  await importLines(tasks.map((task, index) => delegation(task, [2, 7, 22][index], { user })));
  expect(await seenBy(mate)).toEqual([[], [], []]);
  await author.must("POST", "/v1/shares", { repo: SHOP, with: [mate.user] });
  expect(await seenBy(mate)).toEqual([["a"], [], []]);
  await importLines([exchange("c", 20, { user, repo: PAYROLL })]);
  expect(await seenBy(mate)).toEqual([["a"], [], []]);
  expect(await seenBy(author)).toEqual([["a"], [], ["c"]]);
});

it("an erased delegation's words leave the index, though the turn that had them stays", async () => {
  const followUp = exchange("b", 10, { prompt: null, prompted_at: null });
  await importLines([exchange("a", 0), followUp, delegation("narwhal", 7), delegation("walrus", 2)]);
  expect(await found("narwhal")).toEqual(["a"]);
  await admin.must("DELETE", `/v1/exchanges/${exchangeIdOf("cursor", "b")}`);
  expect([await found("narwhal"), await found("walrus")]).toEqual([[], ["a"]]);
  while (await runDurableObjectAlarm(volume()));
  const pagesWith = (word) => query(volume(), "SELECT id FROM search_data WHERE instr(block, CAST(? AS BLOB))", word);
  expect([(await pagesWith("arwhal")).length, (await pagesWith("alrus")).length]).toEqual([0, 1]);
});

it("finds those that release 0.2.0 stored, once its rows are upgraded", async () => {
  await importLines([exchange("a", 0), delegation("narwhal", 2)]);
  await query(volume(), "REPLACE INTO search (rowid, document) SELECT seq, 'go on done' FROM exchanges");
  expect(await found("narwhal")).toEqual([]);
  await volume().upgradeRows(-1);
  expect(await found("narwhal")).toEqual(["a"]);
});

it("finds those that an import brings after their turn's volume has closed", async () => {
  configure({ TURNLOG_VOLUME_MB: "0.01" });
  await importLines([exchange("a", 0)]);
  await importLines([exchange("other", 1, { conversation_id: "other" })]);
  await importLines([delegation("narwhal", 2)]);
  expect([(await admin.get("/v1/status")).store.volumes, await found("narwhal")]).toEqual([2, ["a"]]);
});
