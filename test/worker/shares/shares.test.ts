import * as fc from "fast-check";
import { beforeEach, describe, expect, it } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { exchangeIdOf } from "../../../worker/core/text/digest.ts";
import { runs } from "../../support/runs.ts";
import { turn } from "../../support/turn.ts";
import { admin, advance, ago, configure, emptyStore, HOUR, importLines } from "../harness.ts";
import { configureSignIn, enrol, signIn, someone } from "../people/sessions.ts";

beforeEach(configureSignIn);

const [SHOP, PAYROLL] = ["shop", "payroll"].map((name) => `git.example.com/acme/${name}`);
const minute = (count) => new Date(Date.parse("2026-03-01T10:00:00Z") + count * 60_000).toISOString();
const share = (client, body) => client.must("POST", "/v1/shares", body);
const prompts = async (client, filters = {}) => (await client.list(filters)).map(({ prompt }) => prompt).sort();
const sharesOf = async (client) => (await client.get("/v1/shares")).shares;

async function callTool(client, name, input) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const body = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
  return (await client.call("POST", "/mcp", body, headers)).text;
}

async function endAll() {
  for (const { id } of await sharesOf(admin)) await admin.must("DELETE", `/v1/shares/${id}`);
}

/** An author with a conversation in each of two repositories, and two other members. */
async function team() {
  await endAll();
  const [author, mate, outsider] = [await signIn(), await signIn(), await signIn()];
  const line = (name, repo) => ({
    generation_id: name,
    conversation_id: name,
    repo,
    user: author.user,
    prompt: name,
    response: "Yes.",
    started_at: minute(0),
  });
  await importLines([line("shop", SHOP), line("payroll", PAYROLL)]);
  return { author, mate, outsider };
}

it("over random shares, each route shows exactly the turns that a plain model of the rule allows", async () => {
  const people = [await signIn(), await signIn(), await signIn()];
  const [reader] = people;
  const [who, chat, repo] = [fc.nat(2), fc.constantFrom("a", "b", "c"), fc.constantFrom(SHOP, PAYROLL)];
  const turnOf = fc.record({ user: fc.constantFrom(0, 1, 1, 2, 2, null), chat, repo: fc.option(repo) });
  const shareOf = fc.record({
    user: fc.constantFrom(0, 1, 1, 2, 2, null),
    place: fc.oneof(chat, repo),
    with: fc.oneof(fc.constant("everyone"), fc.uniqueArray(who, { minLength: 1 })),
    fate: fc.constantFrom("lasts", "lasts", "lasts", "ended", "expired"),
  });
  const scenes = [fc.array(turnOf, { minLength: 6, maxLength: 12 }), fc.array(shareOf, { maxLength: 5 }), fc.boolean()];
  let sharedSeen = 0;
  const property = fc.asyncProperty(...scenes, async (given, shares, isSplit) => {
    emptyStore();
    await endAll();
    configure({ TURNLOG_VOLUME_MB: isSplit ? "0.01" : "100" });
    const turns = given.map((one, index) => ({
      ...one,
      index,
      mark: `mark${index}x`,
      id: exchangeIdOf("cursor", `g${index}`),
    }));
    const lines = turns.flatMap(({ user, chat: conversation_id, repo: itsRepo, index, mark }) => {
      const shared = { agent: "cursor", conversation_id, user: people[user]?.user };
      return [
        {
          ...{
            ...shared,
            generation_id: `g${index}`,
            repo: itsRepo,
            model: mark,
            prompt: `common ${mark}`,
            response: mark,
          },
          ...{ prompted_at: minute(10 * index), responded_at: minute(10 * index + 5), started_at: minute(10 * index) },
          ...{ workspace_roots: ["/w"], files_edited: ["/w/a.ts"], usage: { input_tokens: 2 ** index } },
        },
        { ...shared, type: "delegation", task: mark, at: minute(10 * index + 2) },
        { ...shared, type: "decision", generation_id: `g${index}`, detail: mark, at: minute(10 * index + 6) },
      ];
    });
    for (let start = 0; start < lines.length; start += 12) await importLines(lines.slice(start, start + 12));
    const inForce = [];
    for (const one of shares) {
      const maker = people[one.user] ?? admin;
      const { status, json } = await maker.call("POST", "/v1/shares", {
        [one.place.includes("/") ? "repo" : "conversation_id"]: one.place,
        with: one.with === "everyone" ? one.with : one.with.map((index) => people[index].user),
        ...(one.user === null && { of: "everyone" }),
        ...(one.fate === "expired" && { expires_at: ago(-60_000) }),
      });
      if (status === 201 && one.fate === "ended") await maker.must("DELETE", `/v1/shares/${json.id}`);
      expect(status === 201).toBe(
        one.place.includes("/") ||
          (one.user !== null && turns.some((t) => t.user === one.user && t.chat === one.place)),
      );
      if (status === 201 && one.fate === "lasts" && (one.with === "everyone" || one.with.includes(0)))
        inForce.push(one);
    }
    advance(61_000);

    const own = turns.filter(({ user }) => user === 0);
    const allowed = turns.filter(
      (t) =>
        t.user === 0 ||
        inForce.some((s) => (s.user === null || s.user === t.user) && [t.chat, t.repo].includes(s.place)),
    );
    const others = allowed.filter(({ user }) => user !== 0);
    sharedSeen += others.length;
    const expectShown = (shown, expected, what) =>
      expect([...new Set(JSON.stringify(shown).match(/mark\d+x/g))].sort(), what).toEqual(
        expected.map(({ mark }) => mark).sort(),
      );
    for (const filters of [
      {},
      { limit: 2 },
      { q: "common" },
      { q: "mark*" },
      { q: "common", sort: "relevance" },
      { file: "a.ts" },
    ])
      expectShown(await reader.list(filters), allowed, JSON.stringify(filters));
    expectShown(await reader.list({ shared: true }), others, "shared");
    expectShown(await reader.get("/v1/shares/choices"), others, "choices");
    expectShown(
      await reader.list({ user: people[1].user }),
      allowed.filter(({ user }) => user === 1),
      "by user",
    );
    expectShown(await Promise.all(turns.map(({ id }) => reader.call("GET", `/v1/exchanges/${id}`))), allowed, "by id");
    expectShown(await callTool(reader, "search_exchanges", { query: "common", limit: 20 }), allowed, "MCP");
    expectShown([await reader.exportPages(), await reader.get("/v1/stats?group_by=model")], own, "export and totals");

    const byChat = Map.groupBy(allowed, (t) => t.chat);
    for (const name of ["a", "b", "c"]) {
      const { json } = await reader.call("GET", `/v1/conversations/${name}`);
      for (const part of ["exchanges", "delegations", "decisions"])
        expectShown(json[part] ?? [], byChat.get(name) ?? [], part);
      expectShown(json, byChat.get(name) ?? [], "a conversation");
      expectShown(
        await callTool(reader, "get_conversation", { id: name }),
        byChat.get(name) ?? [],
        "MCP's conversation",
      );
    }
    const listed = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await reader.get(`/v1/conversations?limit=1&cursor=${cursor}`);
      listed.push(...page.conversations);
      cursor = page.next_cursor;
    }
    expect(listed).toMatchObject(
      [...byChat]
        .sort(([, a], [, b]) => b.at(-1).index - a.at(-1).index)
        .map(([id, shown]) => ({
          id,
          title: expect.toBeOneOf(shown.map(({ mark }) => `common ${mark}`)),
          exchanges: shown.length,
          input_tokens: shown.reduce((sum, { index }) => sum + 2 ** index, 0),
          started_at: minute(10 * shown[0].index),
        })),
    );
  });
  await fc.assert(property, { seed: 25, numRuns: runs(25), endOnFailure: true });
  expect(sharedSeen).toBeGreaterThan(runs(20));
}, 240_000);

it("finds shared turns on both sides of many that are not, in either order", async () => {
  const { author, mate } = await team();
  const lines = Array.from({ length: 90 }, (_, index) => ({
    ...{
      generation_id: index,
      user: author.user,
      prompt: `word ${index}`,
      response: "Yes.",
      started_at: minute(index),
    },
    conversation_id: [0, 11, 12, 45, 77, 78, 89].includes(index) ? "few" : "many",
  }));
  await importLines(lines);
  await share(author, { conversation_id: "few", with: [mate.user] });
  const few = lines.flatMap(({ conversation_id, prompt }) => (conversation_id === "few" ? prompt : []));
  for (const filters of [{}, { limit: 1 }, { q: "word", limit: 3 }]) {
    const listed = async (order) => (await mate.list({ ...filters, order })).map(({ prompt }) => prompt);
    expect([await listed("asc"), await listed("desc")]).toEqual([few, few.toReversed()]);
  }
});

it("ranks a search by the words of the view alone", async () => {
  const { author, mate } = await team();
  const line = (prompt, user, index) => ({
    generation_id: `${user}${index}`,
    prompt,
    user,
    response: "Yes.",
    started_at: minute(index),
  });
  await importLines(["apple", "pear", "pear"].map((prompt, index) => line(prompt, mate.user, index)));
  await importLines(Array.from({ length: 20 }, (_, index) => line("apple", author.user, index)));
  expect((await mate.list({ q: "apple pear", sort: "relevance" })).map(({ prompt }) => prompt)).toEqual([
    "apple",
    "pear",
    "pear",
  ]);
});

it("reaches a person's reading tokens and later turns, and gives no other right", async () => {
  const { author, mate, outsider } = await team();
  const { id } = await share(author, { conversation_id: "shop", with: [`Mate <${mate.user.toUpperCase()}>`] });
  await admin.sendAll(turn({ conversation_id: "shop", user_email: author.user }).pair("later"));
  for (const client of [mate, (await enrol(mate)).reading, await admin.mint("read", mate.user)])
    expect(await prompts(client)).toEqual(["later", "shop"]);
  const [exchange] = await mate.list();
  const tries = [
    ["DELETE", `/v1/exchanges/${exchange.id}`],
    ["DELETE", `/v1/shares/${id}`],
    ["POST", "/v1/shares", { conversation_id: "shop", with: [outsider.user] }],
  ];
  for (const request of tries) expect((await mate.call(...request)).status).toBe(404);
  await share(mate, { repo: SHOP, with: "everyone" });
  await mate.must("DELETE", "/v1/exchanges?conversation_id=shop");
  expect([await prompts(mate), await prompts(outsider)]).toEqual([["later", "shop"], []]);
});

it("counts as everyone only those who may sign in", async () => {
  const { author } = await team();
  await share(author, { repo: "git@git.example.com:acme/shop.git", with: "everyone" });
  const tokens = [await admin.mint("read", someone()), await admin.mint("read", "contractor@elsewhere.test")];
  expect(await Promise.all(tokens.map((token) => prompts(token)))).toEqual([["shop"], []]);
});

it("answers for what was not shared as for what is not there", async () => {
  const { author, mate } = await team();
  const [{ id }] = await author.list();
  const answer = async (path) => (await mate.call("GET", `/v1/${path}`)).text;
  expect(await answer(`exchanges/${id}`)).toBe(await answer(`exchanges/${"0".repeat(32)}`));
  expect(await answer("conversations/shop")).toBe(await answer("conversations/none"));
  expect(await answer("conversations/shop")).toContain("may not have been shared");
});

it("lists to each person the shares that concern them, and who reads everything", async () => {
  const { author, mate, outsider } = await team();
  const [lead, third] = [await signIn("reader"), someone()];
  const own = await share(author, { conversation_id: "shop", with: [mate.user, third] });
  const opening = await share(admin, { repo: PAYROLL, of: "everyone", with: [third] });
  expect(new Set(await sharesOf(author))).toEqual(new Set([own, opening]));
  expect(new Set(await sharesOf(mate))).toEqual(new Set([{ ...own, with: [mate.user] }, opening]));
  expect(await sharesOf(outsider)).toEqual([opening]);
  expect((await author.call("DELETE", `/v1/shares/${opening.id}`)).status).toBe(404);
  expect((await author.get("/v1/shares")).read_all).toMatchObject({
    people: [{ user: lead.user, role: "reader" }],
    is_default: false,
  });
});

it("records the making, each read and the end in the author's audit", async () => {
  const { author, mate } = await team();
  const { id } = await share(author, { repo: SHOP, with: [mate.user] });
  await mate.get("/v1/conversations/shop");
  await author.must("DELETE", `/v1/shares/${id}`);
  expect((await author.get("/v1/audit?action=share,read,unshare")).entries).toMatchObject([
    { action: "unshare", actor: author.user },
    { action: "read", actor: mate.user },
    { action: "share", actor: author.user, detail: `their turns in ${SHOP}` },
  ]);
});

it.each([
  [{ with: "everyone" }, "either conversation_id or repo"],
  [{ repo: SHOP, conversation_id: "shop", with: "everyone" }, "and not both"],
  [{ repo: "shop", with: "everyone" }, "repo: must be a remote"],
  [{ repo: SHOP, with: [] }, "with: must be"],
  [{ repo: SHOP, with: "mate@example.com" }, "with: must be"],
  [{ repo: SHOP, with: ["mate@exmaple.com"] }, "mate@exmaple.com cannot sign in"],
  [{ repo: SHOP, with: ["a@example.com, b@example.com"] }, "with: must be one address"],
  [{ repo: SHOP, with: "everyone", expires_at: "2020-01-01" }, "expires_at"],
  [{ repo: SHOP, with: "everyone", of: "everyone" }, "Your role is member"],
])("refuses %j", async (body, cause) => {
  const { author } = await team();
  expect([(await author.call("POST", "/v1/shares", body)).json.detail, await sharesOf(admin)]).toEqual([
    expect.stringContaining(cause),
    [],
  ]);
});

it("refuses one share too many", async ({ onTestFinished }) => {
  const [{ author }, { sharesEach }] = [await team(), LIMITS];
  LIMITS.sharesEach = 1;
  onTestFinished(() => void Object.assign(LIMITS, { sharesEach }));
  await share(author, { repo: SHOP, with: "everyone" });
  expect((await author.call("POST", "/v1/shares", { repo: PAYROLL, with: "everyone" })).status).toBe(409);
});

describe("a share ends for good, whatever backup is restored, with", () => {
  const person = ({ user }) => `/v1/people/${user}`;
  it.each([
    ["its maker's word", ({ author }, id) => author.must("DELETE", `/v1/shares/${id}`)],
    ["its maker's offboarding", ({ author }) => admin.must("DELETE", person(author))],
    ["its reader's offboarding", ({ mate }) => admin.must("DELETE", person(mate))],
    [
      "the release of its reader's address",
      ({ mate }) => admin.must("POST", `${person(mate)}/release`, { same_person: false }),
    ],
    ["its maker's erasure", ({ author }) => author.must("DELETE", `/v1/exchanges?user=${author.user}`)],
    ["its conversation's erasure", ({ author }) => author.must("DELETE", "/v1/exchanges?conversation_id=shop")],
  ])("%s", async (_, end) => {
    const people = await team();
    const made = await share(people.author, { conversation_id: "shop", with: [people.mate.user] });
    const lines = (await admin.exportPages("?full=true"))
      .join("")
      .split("\n")
      .filter((line) => line.includes(made.id));
    expect(lines.map((line) => JSON.parse(line))).toEqual([{ type: "share", ...made }]);
    await end(people, made.id);
    expect([await admin.must("POST", "/v1/import", lines[0]), await sharesOf(admin)]).toMatchObject([
      { erased: 1 },
      [],
    ]);
  });
});

it("is restored from a backup, without the readers who have left", async () => {
  const { author, mate, outsider } = await team();
  await admin.must("DELETE", `/v1/people/${outsider.user}`);
  const line = {
    type: "share",
    id: crypto.randomUUID(),
    user: author.user,
    repo: SHOP,
    with: [mate.user, outsider.user],
    created_at: ago(HOUR),
    created_by: author.user,
  };
  await importLines([line]);
  expect([await prompts(mate), await sharesOf(admin)]).toMatchObject([["shop"], [{ with: [mate.user] }]]);
  expect(
    (await admin.call("POST", "/v1/import", { ...line, id: "other", user: null, repo: null, conversation_id: "shop" }))
      .status,
  ).toBe(422);
});
