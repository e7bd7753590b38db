import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { BUNDLE, run } from "../support/laptop.ts";
import { test } from "./setting.ts";
import { json, page, problem } from "./stand-in.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index);

function plant(laptop, bodies) {
  return bodies.map((body, time) => {
    const path = join(laptop.spool.queue, `${time}-1-0.cursor.afterAgentResponse.0`);
    writeFileSync(path, typeof body === "number" ? String(body) : body);
    return path;
  });
}

describe.concurrent("what waits", () => {
  test("goes in batches of 100, in order, and a last one alone", async ({ laptop, server }) => {
    plant(laptop, numbers(201));
    await laptop.must("flush");
    expect([server.batches, server.payloads]).toEqual([[100, 100], numbers(201)]);
  });

  test("arrives byte for byte, and a large event travels alone", async ({ laptop, server }) => {
    const bodies = ['\uFEFF{"a":"é\\n\0"}', Buffer.from([0xff, 0xfe, 0x7b, 0]), "x".repeat(2 ** 20), "1", "2"];
    plant(laptop, bodies);
    await laptop.must("flush");
    expect(server.taken.map(({ body }, index) => body.equals(Buffer.from(bodies[index])))).toEqual(Array(5).fill(true));
    expect(server.batches).toEqual([2, 2]);
  });

  test("is deleted, set aside or sent again, each by its own outcome", async ({ laptop, server }) => {
    plant(laptop, numbers(3));
    const answers = { 0: problem(422, "missing_text"), 1: problem(503, "unavailable") };
    server.answer = ({ body }) => (server.posts.length === 3 ? answers[body] : undefined);
    await laptop.must("flush");
    expect([server.payloads, server.posts.length, laptop.refused().length]).toEqual([[2, 1], 4, 1]);
  });

  for (const [name, answer, most] of [
    ["a proxy's limit on size", page(413), 10],
    ["the free plan's CPU time", (response) => response.writeHead(503).end("error code: 1102"), 3],
    ["a server without the route", problem(404, "not_found"), 1],
    ["an answer with too few results", json(200, { results: [{ status: 202, outcome: "pending" }] }), 1],
    ["an answer that is cut short", (response) => response.end('{"results":[{"status":202,"outcome":"pen'), 1],
    ["a firewall that allows only single events", page(403), 1],
    ["a sign-in page before the new route", (response) => response.writeHead(302, { location: "/in" }).end(), 1],
  ]) {
    test(`gets past ${name}`, async ({ laptop, server }) => {
      plant(laptop, numbers(40));
      server.answerBatch = ({ length }) => (length > most ? answer : undefined);
      await laptop.must("flush");
      expect([server.payloads, laptop.refused()]).toEqual([numbers(40), []]);
    });
  }
});

test("a backlog drains in less memory than it takes", async ({ laptop, server }) => {
  const [count, eventBytes] = [1500, 200_000];
  // Sparse files that are not UTF-8, so that they cost no disk, and are sent at about their size.
  for (const path of plant(laptop, Array(count).fill(Buffer.from([0xff])))) truncateSync(path, eventBytes);
  server.answer = (request) => {
    request.body = null;
  };
  const showPeak = "data:text/javascript,process.on('exit', () => console.log(process.resourceUsage().maxRSS * 1024))";
  const { stdout } = await run(process.execPath, ["--import", showPeak, BUNDLE, "flush"], { env: laptop.env });
  const [report, peakBytes] = stdout.split("\n");
  expect(report).toBe("Sent 1,500 events. Nothing is waiting.");
  expect(Number(peakBytes)).toBeLessThan(count * eventBytes);
  const headers = server.taken.map((request) => request.headers);
  expect(new Set(headers.map((sent) => sent["turnlog-captured-at"])).size).toBe(count);
  const backlogs = [headers[0], headers.at(-1)].map((sent) => /backlog=(\d+)/.exec(sent["turnlog-sender"])[1]);
  expect(backlogs).toEqual([String(count - server.batches[0]), "0"]);
});
