// The move out of the first release's D1, a step at a time. test/compatibility opens that release's own files.
import { evictDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, expect, it } from "vitest";
import { FOREVER, subjectOf } from "../../../worker/core/erasures.ts";
import { turn } from "../../support/turn.ts";
import {
  admin,
  advance,
  ago,
  breakStore,
  configure,
  DAY,
  d1,
  directory,
  emptyStore,
  HOUR,
  housekeeper,
  idOf,
  importLines,
  isWrite,
  mendStore,
  objectOf,
  runNextAlarm,
  SECOND,
  watchStore,
} from "../harness.ts";

const START = Date.parse("2026-01-01");
const health = () => admin.as(null).call("GET", "/health");
const parse = (pages) =>
  pages
    .join("")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
const countIn = (table) => d1.prepare(`SELECT count(*) AS n FROM ${table}`).first("n");

/** Writes exported lines into D1 as the first release did. Returns each exchange's row number. */
async function writeAsFirstRelease(lines) {
  const seqs = lines.map(({ started_at }, index) => Date.parse(started_at) * 1024 + (index % 1000));
  const statements = lines.flatMap(({ merge, ...line }, index) => {
    if (line.type) {
      const { id, type, conversation_id, exchange_id = null, agent, user, at } = line;
      const body = JSON.stringify({ ...line, user: null, at: null });
      return d1
        .prepare("INSERT INTO notes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)")
        .bind(id, type, conversation_id, exchange_id, agent, user, Date.parse(at), body.length, body);
    }
    const { id, status, agent, conversation_id, user, prompt, response } = line;
    const sql =
      "INSERT OR REPLACE INTO exchanges VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, NULL, 900, ?, ?, ?)";
    const at = merge.started_at;
    return [
      d1
        .prepare(sql)
        .bind(
          seqs[index],
          id,
          crypto.randomUUID(),
          at,
          at,
          status,
          agent,
          conversation_id,
          user,
          JSON.stringify(merge),
          prompt,
          response,
        ),
      d1
        .prepare("INSERT OR REPLACE INTO search (rowid, prompt) VALUES (CAST(? AS INTEGER), ?)")
        .bind(seqs[index], prompt),
    ];
  });
  await d1.batch(statements);
  return seqs;
}

/** The lines that a store holds after `fill`. The Worker is left with an empty store, and with D1 bound. */
async function linesAfter(fill) {
  await fill();
  const lines = parse(await admin.exportPages());
  emptyStore();
  env.DB = d1;
  return lines;
}

const history = (count) => async () => {
  for (let first = 0; first < count; first += 100) {
    const lines = Array.from({ length: Math.min(100, count - first) }, (_, offset) => first + offset).flatMap(
      (index) => {
        const shared = { conversation_id: `c${index % 7}`, user: `u${index % 3}` };
        const at = new Date(START + Math.floor(index / 4) * HOUR).toISOString();
        return [
          { ...shared, generation_id: index, prompt: `quokka ${index}`, response: "a", started_at: at },
          { ...shared, type: "delegation", task: `${index}`, at },
        ];
      },
    );
    await importLines(lines);
  }
};

async function finishMove(between = () => {}) {
  for (let steps = 0; (await health()).status !== 200; steps++) {
    if (steps > 200) throw new Error("the move does not end");
    await between(steps);
    await runNextAlarm(housekeeper());
  }
}

async function runRounds(count) {
  for (let round = 0; round < count; round++) await runNextAlarm(housekeeper());
}

beforeEach(async () => {
  const dropped = [
    "VIEW tally",
    ...["search", "exchanges", "notes", "erasures", "totals", "conversations"].map((name) => `TABLE ${name}`),
  ];
  const statements = [
    ...dropped.map((what) => `DROP ${what.replace(" ", " IF EXISTS ")}`),
    ...env.FIRST_RELEASE_SCHEMA,
  ];
  await d1.batch(statements.map((sql) => d1.prepare(sql)));
});

it("moves everything, through failures and restarts, and only then empties D1", async () => {
  const lines = await linesAfter(history(450));
  await writeAsFirstRelease(lines);
  configure({ TURNLOG_VOLUME_MB: "0.01" });
  const progress = new Set();
  await finishMove(async (steps) => {
    const refusal = await admin.call("GET", "/v1/exchanges");
    expect([refusal.status, Number(refusal.headers.get("retry-after")) >= 1]).toEqual([503, true]);
    const [copied, verified] = /(\d+) of 900 records are copied, and (\d+) verified/
      .exec(refusal.json.detail)
      .slice(1)
      .map(Number);
    progress.add(copied + verified);
    if (copied < 900) expect(await countIn("exchanges")).toBe(450);
    mendStore();
    if (steps % 5 === 1) breakStore();
    if (steps % 5 === 3)
      watchStore((call, run) => (isWrite(call) ? run().then(() => Promise.reject(new Error("lost"))) : run()));
    if (steps % 4 === 0) await evictDurableObject(housekeeper());
  });
  mendStore();
  expect([progress.size > 6, parse(await admin.exportPages())]).toEqual([true, lines]);
  expect(await Promise.all(["exchanges", "notes", "search", "totals", "conversations"].map(countIn))).toEqual([
    0, 0, 0, 0, 0,
  ]);
});

it("takes events meanwhile, and misses no erasure, old or new", async () => {
  const lines = await linesAfter(history(9));
  await writeAsFirstRelease(lines);
  const [spooled, live, late] = [
    turn({ user_email: "gone" }),
    turn(),
    turn({ generation_id: "4", conversation_id: "c4", user_email: "u1" }),
  ];
  const record = d1.prepare("INSERT INTO erasures VALUES (?, ?)");
  // An id that is on record beside its row was only claimed by an erased user's event.
  await d1.batch([record.bind(subjectOf("user", "gone"), Date.now()), record.bind(lines[1].id, FOREVER)]);

  expect(await admin.sendAll([...live.pair(), live.delegation(), late.edit("/late.ts")])).toEqual([
    "pending",
    "paired",
    "recorded",
    "pending",
  ]);
  await admin.sendAll(spooled.pair(), { at: ago(DAY) });
  for (const erasure of ["?user=u0", `/${lines[2].id}`]) {
    expect((await admin.call("DELETE", `/v1/exchanges${erasure}`)).json).toMatchObject({
      status: 503,
      detail: expect.stringContaining("erasure is noted"),
    });
  }
  await finishMove();
  for (const t of [spooled, live, late]) await runNextAlarm(objectOf(t));
  expect((await admin.list({ order: "asc" })).map(({ generation_id }) => generation_id)).toEqual([
    "1",
    "4",
    "5",
    "7",
    "8",
    live.id,
  ]);
  expect((await admin.stored("4")).files_edited).toEqual(["/late.ts"]);
  expect(
    parse(await admin.exportPages())
      .filter(({ type }) => type)
      .map(({ task }) => task)
      .sort(),
  ).toEqual(["1", "4", "5", "7", "8"]);
});

it("takes in what the first release's objects write and erase afterwards, and stops looking in the end", async () => {
  const [t, other] = [turn(), turn()];
  const [whole, erased] = await linesAfter(async () => {
    await admin.sendAll([...t.pair(), t.edit("/late.ts")], { at: ago(2 * HOUR) });
    await admin.sendAll(other.pair(), { at: ago(HOUR) });
  });
  await writeAsFirstRelease([{ ...whole, merge: { ...whole.merge, details: [] } }, erased]);
  await finishMove();
  expect((await admin.list()).map(({ files_edited }) => files_edited)).toEqual([[], []]);

  await writeAsFirstRelease([whole]);
  await d1.prepare("INSERT INTO erasures VALUES (?, ?)").bind(idOf(other), FOREVER).run();
  await runRounds(8);
  expect([await admin.list(), await countIn("exchanges"), await countIn("search")]).toMatchObject([
    [{ files_edited: ["/late.ts"] }],
    0,
    0,
  ]);
  advance(16 * 60 * SECOND);
  await runRounds(1);
  expect(await runNextAlarm(housekeeper())).toBeNull();
});

it("keeps the data of a database in Europe in the EU, when no setting says where", async () => {
  await writeAsFirstRelease(await linesAfter(history(2)));
  const inRegion = (statement) =>
    Object.assign(statement, {
      all: async () => ({
        ...(await Object.getPrototypeOf(statement).all.call(statement)),
        meta: { served_by_region: "WEUR" },
      }),
    });
  env.DB = { prepare: (sql) => inRegion(d1.prepare(sql)), batch: (statements) => d1.batch(statements) };
  await finishMove();
  expect([(await admin.list()).length, await directory().volumes(), (await directory("eu/").volumes()).length]).toEqual(
    [2, [], 1],
  );
});

it("is ready at once beside a database that was never used", async () => {
  await d1.prepare("DROP TABLE exchanges").run();
  env.DB = d1;
  expect((await health()).status).toBe(200);
});
