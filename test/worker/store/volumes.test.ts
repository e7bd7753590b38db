import { runInDurableObject } from "cloudflare:test";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { seededRandom } from "../../support/random.ts";
import { runs } from "../../support/runs.ts";
import { turn, usage } from "../../support/turn.ts";
import {
  admin,
  advance,
  ago,
  breakStore,
  configure,
  DAY,
  directory,
  emptyStore,
  HOUR,
  idOf,
  importLines,
  objectOf,
  runNextAlarm,
  SECOND,
  volume,
} from "../harness.ts";

const START = Date.parse("2026-01-01");
const random = seededRandom(1);
const noise = (words) => Array.from({ length: words }, () => random.below(1e9).toString(36)).join(" ");
const store = async () => (await admin.get("/v1/status")).store;

async function walk(path, member) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const page = await admin.get(`${path}&cursor=${cursor}`);
    items.push(...page[member]);
    cursor = page.next_cursor;
  }
  return items;
}

async function allAnswers() {
  const lists = [
    "limit=3&status=all",
    "limit=4&order=asc&status=all",
    "limit=2&q=w1",
    "limit=5&user=u0&q=w*",
    "limit=2&q=w1 w2&sort=relevance",
    "limit=2&status=all&edited=1&edited=2&edited=3",
    "status=all&since=2026-01-01T01:10Z&until=2026-01-02T01:10Z",
  ];
  const answers = {
    export: (await admin.exportPages("?limit=4")).join(""),
    // The audit grows with each export.
    full: (await admin.exportPages("?full=true")).join("").replace(/^{"type":"audit".*\n/gm, ""),
  };
  for (const list of lists) answers[list] = await walk(`/v1/exchanges?${list}`, "exchanges");
  for (const list of [
    "limit=1",
    "limit=2&user=u1",
    "limit=2&until=2026-01-01T23:00Z",
    "limit=1&active_until=2026-01-01T23:00Z",
  ])
    answers[`conversations ${list}`] = await walk(`/v1/conversations?${list}`, "conversations");
  for (const { id } of answers["conversations limit=1"]) {
    answers[id] = {
      ...(await admin.get(`/v1/conversations/${id}`)),
      paged: await walk(`/v1/conversations/${id}?limit=2`, "exchanges"),
      last: (await admin.get(`/v1/conversations/${id}?limit=2&around=end`)).offset,
    };
  }
  for (const totals of ["day", "user", "model&since=2026-01-01T01:10Z", "day&then_by=user&tz=America/St_Johns"])
    answers[totals] = await admin.get(`/v1/stats?group_by=${totals}`);
  return answers;
}

it("answers from a volume for each write as it does from one, ties and late halves included", async () => {
  const change = fc.record({
    id: fc.nat(11),
    kind: fc.constantFrom("prompt", "response", "response", "note", "note"),
    minutes: fc.constantFrom(0, 0, 0, 69, 71, 1500, 1600),
    user: fc.constantFrom("u0", "u1", null),
    conversation: fc.nat(3),
  });
  const play = async (changes, megabytes) => {
    emptyStore();
    configure({ TURNLOG_VOLUME_MB: megabytes });
    for (const [index, { id, kind, minutes, user, conversation }] of changes.entries()) {
      // An exchange keeps its start, since one that moves takes a new place among its equals.
      const at = new Date(START + changes.find((first) => first.id === id).minutes * 60_000).toISOString();
      const shared = { user, conversation_id: `c${conversation}` };
      const text = {
        [kind]: `w${index % 3}`,
        model: `m${minutes % 2}`,
        usage: usage(index, 1),
        loop_count: id,
        files_edited: [`/${id}`],
      };
      await importLines([
        kind === "note"
          ? { ...shared, type: "delegation", task: `${id}`, at }
          : { ...shared, ...text, generation_id: id, started_at: at },
      ]);
    }
    return allAnswers();
  };
  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 18, maxLength: 24 }), async (changes) => {
      const expected = await play(changes, "800");
      expect(await play(changes, "0.01")).toEqual(expected);
      expect((await store()).volumes).toBeGreaterThan(4);
    }),
    { seed: 11, numRuns: runs(5), endOnFailure: true },
  );
});

it("lists once each of more exchanges than one millisecond has places for", async () => {
  for (let first = 0; first < 1400; first += 200) {
    configure({ TURNLOG_VOLUME_MB: first < 1000 ? "800" : "0.01" });
    await importLines(
      Array.from({ length: 200 }, (_, index) => ({
        generation_id: first + index,
        prompt: "q",
        started_at: "2026-01-01",
      })),
    );
  }
  const listed = await admin.list({ status: "all", view: "summary", limit: 170, until: "2026-01-01T00:00Z" });
  expect([listed.length, new Set(listed.map(({ id }) => id)).size]).toEqual([1400, 1400]);
});

it("answers 503, and never a short answer, while a volume that matters is down", async () => {
  configure({ TURNLOG_VOLUME_MB: "0.01" });
  for (const day of [1, 2])
    await importLines([
      { generation_id: day, conversation_id: "c", prompt: "q", response: "a", started_at: `2026-01-0${day}` },
    ]);
  breakStore(({ object }) => object === "volume-1");
  for (const path of ["/v1/exchanges", "/v1/conversations", "/v1/conversations/c", "/v1/stats", "/v1/export"]) {
    expect((await admin.call("GET", path)).json, path).toMatchObject({ status: 503, code: "unavailable" });
  }
  expect(await admin.list({ since: "2026-01-02" })).toHaveLength(1);
  expect(await admin.sendAll(turn().pair())).toEqual(["pending", "paired"]);
});

it("warns against the limit that was set, however far past it", async () => {
  configure({ TURNLOG_STORE_LIMIT_MB: "1" });
  await importLines(
    Array.from({ length: 60 }, (_, index) => ({
      generation_id: index,
      prompt: noise(3000),
      started_at: ago(30 * DAY),
    })),
  );
  expect(await store()).toMatchObject({
    limit_bytes: 1_000_000,
    days_until_full: 0,
    volumes: 1,
    size_bytes: expect.toSatisfy((bytes) => bytes > 2e6),
  });
});

describe("an object that is really full", () => {
  const setRoom = (stub, pages) =>
    runInDurableObject(stub, (_, { storage }) =>
      storage.sql.setMaxPageCountForTest(storage.sql.databaseSize / 4096 + pages),
    );
  const big = (t) => t.pair(noise(20_000), noise(20_000));

  it("sends new turns on to a new volume, holds a late half until there is room, and still erases", async () => {
    const [erased, late, next] = [turn({ user_email: "leaver" }), turn(), turn()];
    await admin.sendAll([...big(erased), ...big(turn({ user_email: "leaver" }))], { at: ago(HOUR) });
    await importLines([{ generation_id: late.id, prompt: "q", started_at: ago(HOUR) }]);
    await setRoom(volume(), 0);
    expect(await admin.sendAll([...big(next), late.response(noise(10_000))])).toEqual(["pending", "paired", "paired"]);
    expect([(await admin.stored(next.id)).status, (await admin.stored(late.id)).status]).toEqual([
      "complete",
      "prompt_only",
    ]);
    expect(await store()).toMatchObject({ volumes: 2 });

    advance(SECOND);
    expect(await admin.must("DELETE", "/v1/exchanges?user=leaver")).toEqual({ erased: 2, done: true });
    await runNextAlarm(objectOf(late));
    expect(await admin.stored(late.id)).toMatchObject({ status: "complete" });
    expect(await admin.sendAll([erased.stop()])).toEqual(["erased"]);
  });

  it("loses nothing, and still erases, when the directory and every volume are full", async () => {
    const lines = Array.from({ length: 190 }, (_, index) => ({
      generation_id: index,
      user: "leaver",
      prompt: "q",
      started_at: ago(DAY),
    }));
    await importLines(lines);
    for (const stub of [directory(), volume()]) await setRoom(stub, 0);
    expect(await admin.must("DELETE", "/v1/exchanges?user=leaver")).toEqual({ erased: 190, done: true });
    const t = turn();
    expect([await admin.sendAll(big(t)), await admin.stored(t.id)]).toEqual([["pending", "paired"], undefined]);
    for (const stub of [directory(), volume()]) await setRoom(stub, 10_000);
    await runNextAlarm(objectOf(t));
    expect(await admin.get(`/v1/exchanges/${idOf(t)}`)).toMatchObject({ status: "complete" });
    expect(await importLines(lines)).toMatchObject({ erased: 190 });
  });
});

describe("the jurisdiction", () => {
  it("places the store's objects, and can change only while there is no data", async () => {
    await admin.get("/health");
    configure({ TURNLOG_JURISDICTION: " EU " });
    const t = turn();
    await admin.sendAll(t.pair());
    expect([await directory().volumes(), (await directory("eu/").volumes()).length]).toEqual([[], 1]);
    configure({ TURNLOG_JURISDICTION: "us" });
    expect((await admin.call("GET", "/v1/exchanges")).json).toMatchObject({
      code: "not_configured",
      detail: expect.stringContaining("set it to eu"),
    });
    configure({ TURNLOG_JURISDICTION: "" });
    expect(await admin.stored(t.id)).toMatchObject({ status: "complete" });
  });
});

describe("a full export", () => {
  const restore = async (pages) => {
    for (const page of pages) await admin.must("POST", "/v1/import", page);
  };

  it("restores erasures, and applies them to what an older backup brought", async () => {
    const [kept, byId, byUser] = [turn(), turn(), turn({ user_email: "leaver" })];
    for (const t of [kept, byId, byUser]) await admin.sendAll([t.prompt(), t.delegation(), t.response()]);
    const older = await admin.exportPages("?full=true");
    await admin.must("DELETE", `/v1/exchanges/${idOf(byId)}`);
    await admin.must("DELETE", "/v1/exchanges?user=leaver");
    const [expected, newer] = [await admin.exportPages(), await admin.exportPages("?full=true&limit=2")];
    for (const backups of [
      [...older, ...newer],
      [...newer, ...older],
    ]) {
      emptyStore();
      await restore(backups);
      expect(await admin.exportPages()).toEqual(expected);
      expect(await admin.sendAll([turn({ user_email: "leaver" }).prompt()], { at: ago(HOUR) })).toEqual(["erased"]);
    }
  });

  it("brings no revoked token back, holds no secret, and is for admins alone", async () => {
    const [reader, revoked] = [await admin.mint("read"), await admin.mint("read")];
    const older = await admin.exportPages("?full=true");
    await admin.must("DELETE", `/v1/tokens/${revoked.tokenId}`);
    await restore(older);
    expect([(await revoked.call("GET", "/v1/whoami")).status, older.join("").includes(reader.token)]).toEqual([
      401,
      false,
    ]);
    const next = (await admin.call("GET", "/v1/export?full=true")).headers.get("link").match(/cursor=([^>]+)/)[1];
    for (const path of ["/v1/export?full=true", `/v1/export?cursor=${next}`])
      expect((await reader.call("GET", path)).status).toBe(403);
  });
});
