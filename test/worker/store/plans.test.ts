// What a request costs must not grow with the store. Rows read and query plans show that without a clock.
import { env } from "cloudflare:workers";
import { expect, it } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { LATEST_MIGRATION } from "../../../worker/store/migrated.ts";
import { turn } from "../../support/turn.ts";
import { admin, DAY, db, HOUR, idOf, importLines, mendStore, metered, watchStore } from "../harness.ts";

const START = Date.parse("2026-01-01");

const READS = [
  "/v1/exchanges?limit=10",
  "/v1/exchanges?limit=10&status=all&order=asc&since=2026-01-02",
  "/v1/exchanges?limit=10&until=2026-01-02",
  "/v1/exchanges?limit=10&user=u1&project=p1&model=m1&agent=cursor",
  "/v1/exchanges?limit=10&q=common&user=u1",
  "/v1/exchanges?q=common&project=absent",
  "/v1/exchanges?q=z*",
  "/v1/exchanges?generation_id=7",
  "/v1/exchanges?conversation_id=c3",
  "/v1/conversations?limit=10",
  "/v1/conversations?limit=10&user=u1",
  "/v1/conversations/c3",
  "/v1/stats?group_by=user",
  "/v1/stats?group_by=model&since=2026-01-01T06:00Z&until=2026-01-03T06:00Z",
  "/v1/export?limit=10",
  "/v1/export?conversation_id=c3",
  "/v1/export?user=absent",
];

async function fill(from, to) {
  for (let first = from; first < to; first += 100) {
    const lines = Array.from({ length: 100 }, (_, offset) => first + offset).flatMap((index) => {
      const [group, time] = [Math.floor(index / 5), new Date(START + (index * DAY) / 50).toISOString()];
      const shared = { conversation_id: `c${group}`, user: `u${group % 4}` };
      const exchange = {
        ...shared,
        generation_id: `${index}`,
        model: `m${index % 2}`,
        workspace_roots: [`/p${group % 2}`],
      };
      return [
        { ...exchange, prompt: "common", response: `a ${index}`, started_at: time },
        { ...shared, type: "delegation", task: `${index}`, at: time },
      ];
    });
    await importLines(lines);
  }
}

async function ingest() {
  const t = turn();
  await admin.sendAll([...t.pair(), t.stop(), t.delegation()]);
  await admin.must("DELETE", `/v1/exchanges/${idOf(t)}`);
  await admin.must("DELETE", `/v1/exchanges?conversation_id=${t.conversation}`);
  await admin.must("DELETE", "/v1/exchanges?user=absent");
}

it("reads about as many rows from five times the data, and scans no table", async () => {
  const rowsRead = async () => {
    const counts = {};
    for (const path of READS) counts[path] = (await metered(() => admin.get(path))).rowsRead;
    return { ...counts, ingest: (await metered(ingest)).rowsRead };
  };
  await fill(0, 300);
  const few = await rowsRead();
  await fill(300, 1500);
  for (const [name, many] of Object.entries(await rowsRead()))
    expect(many, name).toBeLessThanOrEqual(few[name] * 1.5 + 5);

  const queries = [];
  watchStore((batch, run) => {
    queries.push(...batch);
    return run();
  });
  for (const path of READS) await admin.get(path);
  await ingest();
  mendStore();
  for (const { sql, values } of queries) {
    const { results } = await db
      .prepare(`EXPLAIN QUERY PLAN ${sql}`)
      .bind(...values)
      .all();
    const plan = results.map(({ detail }) => detail).join("\n");
    expect(plan, sql).not.toMatch(/SCAN (exchanges|notes|totals|erasures|conversations|latest|opening|part)\b/);
    if (/ORDER BY (search.rowid|latest.last_seq)/.test(sql)) expect(plan, sql).not.toMatch(/TEMP B-TREE FOR ORDER BY/);
  }
});

it("refuses totals that would read more rows than a request may", async () => {
  await fill(0, 100);
  const usual = LIMITS.totalsRows;
  LIMITS.totalsRows = 20;
  const path = `/v1/stats?user=absent&since=${new Date(START + HOUR).toISOString()}`;
  const { rowsRead } = await metered(async () => {
    expect((await admin.call("GET", path)).json).toMatchObject({
      code: "invalid_parameter",
      detail: expect.stringContaining("since"),
    });
  }).finally(() => Object.assign(LIMITS, { totalsRows: usual }));
  expect(rowsRead).toBeLessThan(4 * 20);
});

it("is healthy only with the latest migration", async () => {
  expect(env.MIGRATIONS.at(-1).name).toBe(LATEST_MIGRATION);
  await db.exec("UPDATE d1_migrations SET name = 'old ' || name");
  expect((await admin.as(null).call("GET", "/health")).status).toBe(503);
  await db.exec("UPDATE d1_migrations SET name = substr(name, 5)");
  expect((await admin.as(null).call("GET", "/health")).status).toBe(200);
});
