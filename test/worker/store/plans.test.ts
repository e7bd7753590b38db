// What a request costs must not grow with the store. Rows read and query plans show that without a clock.
import { runInDurableObject } from "cloudflare:test";
import { expect, it } from "vitest";
import { turn } from "../../support/turn.ts";
import { watchSql } from "../../support/watch-objects.ts";
import { admin, callsOf, configure, DAY, directory, idOf, importLines, query, volume } from "../harness.ts";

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
  "/v1/conversations?limit=10&active_since=2026-01-02&active_until=2026-01-02",
  "/v1/conversations/c3",
  "/v1/conversations/c3?around=end&limit=2",
  "/v1/exchanges?file=7.ts",
  "/v1/stats?group_by=day&then_by=user&until=2026-01-03&tz=Asia/Kolkata",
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
        files_edited: [`/p${group % 2}/${index}.ts`],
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
  await fill(0, 300);
  const queries = [];
  for (const stub of [directory(), volume()]) {
    await runInDurableObject(stub, (_, { storage }) =>
      watchSql(storage.sql, (sql, values, cursor) => {
        const { toArray, raw } = cursor;
        const counted = (rows) => {
          queries.push({ stub, sql, values, rowsRead: cursor.rowsRead });
          return rows;
        };
        cursor.toArray = () => counted(toArray.call(cursor));
        cursor.raw = () => counted([...raw.call(cursor)]).values();
      }),
    );
  }
  const rowsRead = async () => {
    const counts = {};
    queries.length = 0;
    for (const path of [...READS, "ingest"]) {
      const { length } = queries;
      await (path === "ingest" ? ingest() : admin.get(path));
      counts[path] = queries.slice(length).reduce((sum, { rowsRead }) => sum + rowsRead, 0);
    }
    return counts;
  };
  const few = await rowsRead();
  await fill(300, 1500);
  for (const [name, many] of Object.entries(await rowsRead())) {
    expect(many, name).toSatisfy((count) => count > 0 && count <= few[name] * 1.5 + 5);
  }

  for (const { stub, sql, values } of new Map(queries.map((one) => [one.sql, one])).values()) {
    const plan = (await query(stub, `EXPLAIN QUERY PLAN ${sql}`, ...values)).map(({ detail }) => detail).join("\n");
    // The newest rows are a sample, and reading ends with them.
    if (sql.endsWith("FROM exchanges ORDER BY seq DESC LIMIT ?")) continue;
    expect(plan, sql).not.toMatch(/SCAN (exchanges|texts|notes|totals|erasures|conversations|latest|places)\b/);
    if (/ORDER BY (search.rowid|last_seq|seq)/.test(sql)) expect(plan, sql).not.toMatch(/TEMP B-TREE FOR ORDER BY/);
  }
});

it("asks only the volumes that can matter", async () => {
  configure({ TURNLOG_VOLUME_MB: "0.01" });
  await fill(0, 1600);
  const asked = async (path) => {
    const calls = await callsOf(() => admin.get(path));
    return new Set(calls.map(({ object }) => object).filter((object) => object !== "directory")).size;
  };
  expect((await admin.get("/v1/status")).store.volumes).toBe(16);
  for (const path of [
    "/v1/exchanges",
    "/v1/exchanges?order=asc",
    "/v1/exchanges?q=common",
    "/v1/conversations?limit=5",
  ]) {
    expect(await asked(path), path).toBeLessThanOrEqual(5);
  }
  for (const path of ["/v1/conversations/c3", "/v1/exchanges?until=2026-01-01", "/v1/stats?until=2026-01-01"]) {
    expect(await asked(path), path).toBeLessThanOrEqual(2);
  }
  expect(await asked("/v1/exchanges?q=absent")).toBe(16);
});
