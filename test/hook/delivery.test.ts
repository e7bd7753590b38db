import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { VERSION } from "../../schema/version.ts";
import { eventually } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { test } from "./setting.ts";
import { hang, hangUp, json, page, problem, StandIn } from "./stand-in.ts";

const isPoison = ({ body }) => body.includes("poison");

describe.concurrent("an event is kept, and sent later,", () => {
  const faults = {
    "on a captive portal's 200": [page(200), /not turnlog's/],
    "on a 202 that is not turnlog's": [json(202, { queued: true }), /not turnlog's/],
    "on a proxy's error page": [page(502), /HTTP 502/],
    "on a proxy's 400": [json(400, { code: "blocked" }), /HTTP 400/],
    "on a refused token": [problem(401, "unauthorized"), /refused the token/],
    "on a wrong path": [problem(404, "not_found"), /URL's path/],
    "on a server's fault": [problem(503, "unavailable"), /503 unavailable/],
    "on a lost reply": [hangUp, /Could not reach/],
  };
  for (const [name, [answer, cause]] of Object.entries(faults)) {
    test(name, async ({ laptop, server }) => {
      server.answer = () => answer;
      const payload = turn().prompt();
      await laptop.fire(payload);
      expect(await laptop.turnlog("flush")).toMatchObject({ code: 1, stderr: expect.stringMatching(cause) });
      expect(laptop.refused()).toEqual([]);
      server.answer = () => undefined;
      await eventually(() => expect(server.payloads).toEqual([payload]));
    });
  }

  test("when a request hangs", async ({ laptop, server }) => {
    server.answer = () => (server.posts.length === 1 ? hang : undefined);
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.taken).toHaveLength(1));
    expect(server.posts).toHaveLength(2);
  });

  test("on a redirect, which the token never follows", async ({ laptop, server, onTestFinished }) => {
    const elsewhere = await StandIn.start();
    onTestFinished(() => elsewhere.down());
    server.answer = () => json(307, {}, { location: `${elsewhere.url}/v1/events` });
    await laptop.fire(turn().prompt());
    expect((await laptop.turnlog("flush")).stderr).toMatch(/redirect/);
    expect(elsewhere.requests).toEqual([]);
    expect(laptop.waiting()).toHaveLength(1);
  });

  test("no sooner than Retry-After, even for a new event, a new sender or a flush", async ({ laptop, server }) => {
    server.answer = () =>
      server.posts.length === 1 ? problem(429, "rate_limited", { "retry-after": "4" }) : undefined;
    await laptop.fire(turn().prompt());
    await eventually(() => expect(readFileSync(laptop.spool.record, "utf8")).toMatch(/rate_limited/));
    await laptop.killSender();
    await laptop.fire(turn().prompt());
    await sleep(1000);
    await laptop.must("flush");
    expect(server.taken).toHaveLength(2);
    expect(server.posts[1].at - server.posts[0].at).toBeGreaterThanOrEqual(3990);
  });
});

describe.concurrent("the sender", () => {
  test("reports the time of capture, itself and the user", async ({ bare, server }) => {
    await bare.install(server, "--user", " zoë 100%@example.com ");
    await server.down();
    const before = Date.now();
    await bare.fireAll(turn().pair());
    const after = Date.now();
    await server.up();
    await bare.must("flush");
    expect(server.taken.map(({ url }) => url)).toEqual(["/v1/events?agent=cursor", "/v1/events?agent=cursor"]);
    for (const { headers } of server.taken) {
      expect(headers["turnlog-sender"]).toMatch(
        new RegExp(`^id=[\\w-]{36}; machine=[\\w%-]+; version=${VERSION}; backlog=0; batch=2$`),
      );
      expect(decodeURIComponent(headers["turnlog-user"])).toBe("zoë 100%@example.com");
      // A file's time lags the clock by up to a tick.
      expect(Date.parse(headers["turnlog-captured-at"])).toSatisfy((at) => at > before - 20 && at <= after + 1);
    }
  });

  test("gives files of one time distinct times, in the order of their hooks", async ({ laptop, server }) => {
    for (const pid of [1000, 998, 999]) {
      const path = join(laptop.spool.incoming, `${pid}-0.cursor.afterAgentResponse`);
      writeFileSync(path, String(pid));
      utimesSync(path, 1e9, 1e9);
    }
    await laptop.must("flush");
    expect(
      server.taken.map(({ body, headers }) => [`${body}`, Date.parse(headers["turnlog-captured-at"]) - 1e12]),
    ).toEqual([
      ["998", 0],
      ["999", 1],
      ["1000", 2],
    ]);
  });

  test("sets a refused event aside with its cause, until flush --refused", async ({ laptop, server }) => {
    server.answer = (request) => (isPoison(request) ? problem(422, "missing_text") : undefined);
    await laptop.fireAll([turn().prompt("poison"), turn().prompt()]);
    expect((await laptop.must("flush")).stdout).toMatch(/1 refused event .*missing_text.*The detail of missing_text/);
    expect(server.taken).toHaveLength(1);
    expect((await laptop.turnlog("flush", "--refused")).code).toBe(1);

    server.answer = () => undefined;
    await laptop.must("flush");
    expect(laptop.refused()).toHaveLength(1);
    await laptop.must("flush", "--refused");
    expect(laptop.refused()).toEqual([]);
    const times = server.posts.filter(isPoison).map(({ headers }) => headers["turnlog-captured-at"]);
    expect(times).toEqual([times[0], times[0], times[0]]);
  });

  for (const [name, answer] of [
    ["a firewall's page", page(403)],
    ["a dropped connection", hangUp],
    ["a 503 with Retry-After", problem(503, "unavailable", { "retry-after": "1" })],
  ]) {
    test(`sends the rest past events that keep meeting ${name}`, async ({ laptop, server }) => {
      server.answer = (request) => (isPoison(request) ? answer : undefined);
      await laptop.fireAll([turn().prompt("poison"), turn().prompt("poison"), ...turn().pair()]);
      await eventually(() => expect(server.taken).toHaveLength(2));
      await laptop.fire(turn().prompt());
      await eventually(() => expect(server.taken).toHaveLength(3));
      await eventually(() => expect(laptop.waiting()).toHaveLength(2));
      expect(laptop.refused()).toEqual([]);
    });
  }

  test("in a flush, waits out a rate limit that it meets on the way", async ({ laptop, server }) => {
    for (let time = 0; time < 101; time++) writeFileSync(join(laptop.spool.queue, `${time}-1-0.cursor.stop.0`), "{}");
    server.answer = () =>
      server.posts.length === 101 ? problem(429, "rate_limited", { "retry-after": "1" }) : undefined;
    expect(await laptop.must("flush")).toMatchObject({
      stdout: expect.stringMatching(/^Sent 101 events/),
      stderr: expect.stringMatching(/Waiting 1 s/),
    });
  });

  test("puts a new event before the retries of failing ones", async ({ laptop, server }) => {
    for (const time of [1, 2, 3]) writeFileSync(join(laptop.spool.queue, `${time}-1-0.cursor.stop.1`), "poison");
    let hasFired = false;
    server.answer = async (request) => {
      if (!isPoison(request)) return undefined;
      if (hasFired) return page(500);
      hasFired = true;
      await laptop.fire(turn().prompt());
      await eventually(() => expect(readdirSync(laptop.spool.queue)).toHaveLength(4));
      return page(500);
    };
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.taken).toHaveLength(2));
    // The three fail together, and then the new event goes before their halves are tried.
    expect(server.posts.slice(0, 5).map(isPoison)).toEqual([false, true, true, true, false]);
  });

  test("sets aside an event that is too large, when the server hangs up on it", async ({ laptop, server }) => {
    server.answer = ({ body }) => (body.length > 1000 ? hangUp : undefined);
    await laptop.fire(turn().prompt("x".repeat(9 * 2 ** 20)));
    expect((await laptop.must("flush")).stdout).toMatch(/too_large/);
    expect(statSync(laptop.refused()[0]).size).toBeGreaterThan(9 * 2 ** 20);
  });
});
