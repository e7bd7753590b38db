import { describe, expect } from "vitest";
import { plant, test } from "./setting.ts";
import { json, page, problem } from "./stand-in.ts";

const numbers = (count) => Array.from({ length: count }, (_, index) => index);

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
