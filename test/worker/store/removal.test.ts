import { runDurableObjectAlarm } from "cloudflare:test";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { turn } from "../../support/turn.ts";
import {
  admin,
  advance,
  ago,
  breakStore,
  configure,
  DAY,
  directory,
  HOUR,
  holdNextWrite,
  housekeeper,
  idOf,
  importLines,
  mendStore,
  NO_STATE,
  objectOf,
  query,
  rowsOf,
  runNextAlarm,
  SECOND,
  settle,
  stateOf,
  volume,
} from "../harness.ts";

const erase = (query) => admin.must("DELETE", `/v1/exchanges${query}`);
const many = (count, more) =>
  Array.from({ length: count }, (_, index) => ({ generation_id: `${more.user}${index}`, prompt: "q", ...more }));

async function expectEmpty() {
  const tables = ["exchanges", "texts", "search", "notes", "totals", "conversations"];
  expect(await Promise.all(tables.map(rowsOf))).toEqual([[], [], [], [], [], []]);
}

const WAYS = [
  ["id", (t) => `/${idOf(t)}`],
  ["user", () => "?user=Dev@Example.com"],
  ["conversation", (t) => `?conversation_id=${t.conversation}`],
];

describe.each(
  WAYS.flatMap((way) => [
    [...way, "800"],
    [...way, "0.01"],
  ]),
)("erasing by %s (%#)", (_, queryOf, megabytes) => {
  beforeEach(() => configure({ TURNLOG_VOLUME_MB: megabytes }));

  it("removes rows, search, totals and notes, and no replay or import brings them back", async () => {
    const t = turn();
    const events = [t.prompt(), t.delegation(), t.response(), t.event("turnlogLoopDecision", { rule: "until" })];
    await admin.sendAll(events);
    const [page] = await admin.exportPages();
    expect(await erase(queryOf(t))).toEqual({ erased: 1, done: true });
    await expectEmpty();
    advance(SECOND);
    expect(new Set(await admin.sendAll([...events, t.response("more"), t.stop()]))).toEqual(new Set(["erased"]));
    expect(await admin.must("POST", "/v1/import", page)).toMatchObject({ erased: 3, imported: 0 });
    await expectEmpty();
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
  });

  it.each([
    ["settles", settle],
    [
      "is completed under no name",
      (t) => admin.sendAll([t.response("a", { user_email: null, conversation_id: "other" })]),
    ],
  ])("covers a pending turn that then %s", async (_, goOn) => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    await erase(queryOf(t));
    advance(SECOND);
    await goOn(t);
    expect(await admin.sendAll(t.pair())).toEqual(["erased", "erased"]);
    await expectEmpty();
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
  });

  it("covers a turn that was still spooled, even if it arrives while the store is down", async () => {
    const t = turn();
    await erase(queryOf(t));
    breakStore();
    await admin.sendAll(t.pair(), { at: ago(HOUR) });
    mendStore();
    await settle(t);
    advance(SECOND);
    expect(await admin.sendAll(t.pair())).toEqual(["erased", "erased"]);
    await expectEmpty();
  });

  it("wins over a write that is on its way", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    const gate = holdNextWrite();
    const sending = admin.sendAll([t.response()]);
    await vi.waitUntil(() => gate.isReached, 10_000);
    await erase(queryOf(t));
    gate.release();
    await sending;
    await settle(t);
    await expectEmpty();
  });
});

it.each([
  ["pending", () => {}],
  ["stored", settle],
])("erases an interrupted turn's delegations, spooled or not, while it is %s", async (_, wait) => {
  const [before, t, after] = [1, 2, 3].map(() => turn({ conversation_id: "chat" }));
  const start = Date.now() - HOUR;
  const send = (second, ...events) => admin.sendAll(events, { at: new Date(start + second * SECOND).toISOString() });
  await send(0, ...before.pair(), before.delegation({ task: "before" }));
  await send(10, t.prompt());
  await send(15, t.delegation({ task: "during" }), t.stop("aborted"));
  await send(20, ...after.pair(), after.delegation({ task: "after" }));
  await wait(t);
  expect(await erase(`/${idOf(t)}`)).toEqual({ erased: 1, done: true });
  expect(await send(16, t.delegation({ task: "spooled" }))).toEqual(["erased"]);
  await send(1, before.delegation({ task: "spooled before" }));
  const { delegations } = await admin.get("/v1/conversations/chat");
  expect(delegations.map(({ task }) => task)).toEqual(["before", "spooled before", "after"]);
});

describe("erasing a user", () => {
  it("removes a later response once its prompt shows that the turn began before", async () => {
    const t = turn();
    await erase("?user=dev@example.com");
    advance(SECOND);
    await admin.sendAll([t.response()]);
    await settle(t);
    expect(await admin.sendAll([t.prompt()], { at: ago(2 * HOUR) })).toEqual(["erased"]);
    await expectEmpty();
  });

  it("refuses for good a turn that it first saw in an import", async () => {
    const t = turn();
    await erase("?user=dev@example.com");
    await importLines([{ generation_id: t.id, prompt: "q", user: "dev@example.com", started_at: ago(HOUR) }]);
    advance(SECOND);
    expect(await admin.sendAll(t.pair())).toEqual(["erased", "erased"]);
  });

  it("goes in steps, keeps others and later turns, and leaves no name behind", async () => {
    for (const user of ["leaver", "stayer"])
      await importLines(many(200, { user, started_at: ago(DAY), conversation_id: user }));
    await importLines([
      { generation_id: "last", prompt: "q", user: "leaver", started_at: ago(HOUR) },
      { type: "delegation", conversation_id: "leaver", at: ago(HOUR) },
    ]);
    expect([await erase("?user=leaver"), await erase("?user=leaver")]).toEqual([
      { erased: 200, done: false },
      { erased: 1, done: true },
    ]);
    expect(
      (await admin.exportPages()).join() +
        JSON.stringify([await rowsOf("erasures"), await query(directory(), "SELECT * FROM erasures")]),
    ).not.toContain("leaver");
    advance(SECOND);
    await admin.sendAll(turn({ user_email: "leaver" }).pair());
    expect((await admin.get("/v1/stats?group_by=user")).groups).toMatchObject([
      { key: "stayer", exchanges: 200 },
      { key: "leaver", exchanges: 1 },
    ]);
  });

  it("cannot be used by a laptop to delete someone else's exchange", async () => {
    const t = turn({ user_email: null });
    await admin.sendAll(t.pair(), { at: ago(HOUR) });
    await erase("?user=leaver");
    const shared = await admin.mint("ingest");
    for (const prompt of ["x", undefined]) await shared.send(t.prompt(prompt, { user_email: "leaver" }));
    expect((await admin.stored(t.id)).prompt).toBe("Why is the build red?");
  });

  it.each(["", "?user=", "?user=%20", "?project=shop", "?user=a&conversation_id=b"])(
    "is not what %j asks for",
    async (query) => {
      expect((await admin.call("DELETE", `/v1/exchanges${query}`)).json).toMatchObject({
        status: 400,
        code: "invalid_parameter",
      });
    },
  );
});

it("is not done while a volume is down, and is finished by the next call", async () => {
  configure({ TURNLOG_VOLUME_MB: "0.01" });
  const t = turn();
  await admin.sendAll([t.prompt(), t.delegation(), t.response()]);
  for (const method of ["beginErasing", "erase"]) {
    breakStore((call) => call.object === "volume-1" && call.method === method);
    expect((await admin.call("DELETE", `/v1/exchanges/${idOf(t)}`)).status).toBe(503);
  }
  mendStore();
  expect(await erase(`/${idOf(t)}`)).toEqual({ erased: 1, done: true });
  await expectEmpty();
});

it("takes erased words out of the search index's pages", async () => {
  const holdsWord = async () =>
    (await query(volume(), "SELECT 1 FROM search_data WHERE instr(block, CAST('zebrafinch' AS BLOB))")).length > 0;
  await importLines([
    ...many(50, { user: "a", started_at: ago(DAY) }),
    { generation_id: "g", user: "b", prompt: "zebrafinch", started_at: ago(DAY) },
  ]);
  await erase("?user=b");
  expect(await holdsWord()).toBe(true);
  while ((await runNextAlarm(volume())) !== null);
  expect([await holdsWord(), (await admin.list({ q: "q" })).length]).toEqual([false, 50]);
});

describe("retention", () => {
  it("removes what is old in bounded steps, through a failure, and stops when it is unset", async () => {
    for (const user of ["a", "b"]) await importLines(many(150, { user, started_at: ago(31 * DAY) }));
    await importLines([
      ...many(1, { user: "c", started_at: ago(29 * DAY) }),
      { type: "delegation", conversation_id: "c", at: ago(31 * DAY) },
    ]);
    const left = async () => (await admin.exportPages()).join("").split("\n").length - 1;
    configure({ TURNLOG_RETENTION_DAYS: "30" });
    await admin.get("/health");
    await vi.waitUntil(async () => (await stateOf(housekeeper())).alarm !== null, 10_000);
    breakStore();
    await runNextAlarm(housekeeper());
    mendStore();
    await runNextAlarm(housekeeper());
    expect(await left()).toBe(101);
    expect(await runNextAlarm(housekeeper())).toBeLessThan(SECOND);
    expect(await left()).toBe(1);
    configure({ TURNLOG_RETENTION_DAYS: undefined });
    await runDurableObjectAlarm(housekeeper());
    expect((await stateOf(housekeeper())).alarm).toBeNull();
  });

  it("drops a volume once all of it has expired, and its entries in the directory", async () => {
    configure({ TURNLOG_VOLUME_MB: "0.01" });
    await importLines(many(3, { user: "a", conversation_id: "chat", started_at: ago(40 * DAY) }));
    await importLines([40, 20].map((days) => ({ generation_id: days, prompt: "q", started_at: ago(days * DAY) })));
    configure({ TURNLOG_RETENTION_DAYS: "30" });
    await admin.get("/health");
    await runNextAlarm(housekeeper());
    expect((await admin.get("/v1/status")).store).toMatchObject({ volumes: 1, exchanges: 1 });
    expect(await query(volume(1), "SELECT name FROM sqlite_master WHERE name = 'exchanges'")).toEqual([]);
    expect(await query(directory(), "SELECT volume FROM places UNION ALL SELECT volume FROM conversations")).toEqual([
      { volume: 2 },
    ]);
    await admin.sendAll(turn({ generation_id: "a0" }).pair());
    expect(await admin.stored("a0")).toMatchObject({ status: "complete" });
  });

  it("ignores old events and lines, and a turn that grew old while it waited", async () => {
    configure({ TURNLOG_RETENTION_DAYS: "1" });
    const [old, waiting] = [turn(), turn()];
    expect(await admin.sendAll([...old.pair(), old.delegation()], { at: ago(2 * DAY) })).toEqual([
      "expired",
      "expired",
      "expired",
    ]);
    expect(await importLines(many(1, { user: "a", started_at: ago(2 * DAY) }))).toMatchObject({ expired: 1 });
    await admin.sendAll([waiting.prompt()], { at: ago(DAY - HOUR / 2) });
    await settle(waiting);
    await expectEmpty();
  });
});
