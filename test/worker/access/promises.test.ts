// Wrong clocks, and failures around the registry: none may lose a turn in silence or bring one back.
import { env } from "cloudflare:workers";
import { describe, expect, it, onTestFinished } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { turn } from "../../support/turn.ts";
import { watchObjects } from "../../support/watch-objects.ts";
import { admin, advance, ago, configure, DAY, HOUR, importLines, SECOND } from "../harness.ts";

const MINUTE = 60 * SECOND;
/** What a laptop sends whose clock is `fast` ahead, of an event that it captured `age` ago. */
const byClock = (fast, age, headers = {}) => ({
  at: ago(age - fast),
  headers: { "turnlog-sent-at": ago(-fast), ...headers },
});
const reports = async () => JSON.stringify([await admin.get("/v1/status"), await admin.get("/v1/rejections")]);

describe("a laptop's clock", () => {
  it.each([
    ["years slow", -800 * DAY, HOUR],
    ["an hour fast", HOUR, HOUR],
    ["half a minute slow, which is believed", -30 * SECOND, HOUR + 30 * SECOND],
  ])("that is %s", async (_, fast, age) => {
    configure({ TURNLOG_RETENTION_DAYS: "30" });
    const t = turn();
    await admin.sendAll(t.pair(), byClock(fast, HOUR));
    expect(Math.abs(Date.parse((await admin.stored(t.id)).started_at) - (Date.now() - age))).toBeLessThan(10 * SECOND);
  });

  it.each(["soon", "", "12:00"])("is ignored when it reads %j", async (sentAt) => {
    const [t, at] = [turn(), ago(HOUR)];
    await admin.sendAll(t.pair(), { at, headers: { "turnlog-sent-at": sentAt } });
    expect((await admin.stored(t.id)).started_at).toBe(at);
  });

  it("does not bring an erased user back, in the store or on the status page, but their later events count", async () => {
    const t = turn({ user_email: "leaver@example.com" });
    await admin.must("DELETE", "/v1/exchanges?user=leaver@example.com");
    const old = byClock(HOUR, 10 * MINUTE, { "turnlog-sender": "id=laptop; backlog=3" });
    expect(await admin.sendAll(t.pair(), old)).toEqual(["erased", "erased"]);
    for (const event of [t.event("sessionStart"), t.prompt(5)]) await admin.send(event, old);
    expect(await reports()).not.toContain("leaver");
    advance(2 * MINUTE);
    await admin.sendAll(
      [turn({ user_email: "leaver@example.com" }).prompt()],
      byClock(HOUR, 0, { "turnlog-sender": "id=laptop" }),
    );
    expect(await reports()).toContain("leaver");
  });

  it("shows as expired events, with their laptop, when an old hook does not tell it", async () => {
    configure({ TURNLOG_RETENTION_DAYS: "30" });
    const t = turn();
    await admin.sendAll([t.prompt(), t.prompt("again")], {
      at: ago(800 * DAY),
      headers: { "turnlog-sender": "id=slow" },
    });
    const { rejections } = await admin.get("/v1/rejections");
    expect(rejections[0]).toMatchObject({ code: "expired", count: 2, sender_id: "slow", user: "dev@example.com" });
  });
});

it("does not add up the admin token's requests of many minutes", async () => {
  const usual = LIMITS.requestsPerMinute;
  onTestFinished(() => Object.assign(LIMITS, { requestsPerMinute: usual }));
  advance(2 * MINUTE);
  LIMITS.requestsPerMinute = 5;
  for (let minute = 0; minute < 4; minute++) {
    for (let request = 0; request < 3; request++) await admin.get("/v1/whoami");
    advance(MINUTE + SECOND);
  }
  await admin.mint("read");
  expect((await admin.call("GET", "/v1/whoami")).status).toBe(200);
});

it("takes events for an hour while the registry fails, lets nobody read, and then refuses a token revoked meanwhile", async () => {
  const [laptop, reader, { REGISTRY }] = [await admin.mint("ingest"), await admin.mint("read"), env];
  onTestFinished(() => Object.assign(env, { REGISTRY }));
  const statuses = async () => [
    (await laptop.send(turn().prompt())).status,
    (await laptop.send(turn().prompt())).status,
  ];
  env.REGISTRY = watchObjects(REGISTRY, () => Promise.reject(new Error("Network connection lost.")));
  advance(50 * MINUTE);
  expect([await statuses(), (await reader.call("GET", "/v1/exchanges")).status]).toEqual([[202, 202], 503]);
  advance(11 * MINUTE);
  expect(await statuses()).toEqual([503, 503]);
  env.REGISTRY = REGISTRY;
  await REGISTRY.getByName("registry").revokeToken({ actor: "another isolate", token: null }, laptop.tokenId);
  advance(2 * SECOND);
  expect(await statuses()).toEqual([401, 401]);
});

it.each([
  [{}, null],
  [{ prompted_at: "2026-01-01", responded_at: "2026-01-01" }, null],
  [{ started_at: null, responded_at: "2026-01-01" }, null],
  [{ duration_ms: 0 }, 0],
  [{ duration_ms: 1500 }, 1500],
  [{ responded_at: "2026-01-01T00:00:02Z" }, 2000],
])("imports a line with %j as lasting %s", async (times, duration_ms) => {
  await importLines([{ generation_id: "g", prompt: "q", response: "a", started_at: "2026-01-01", ...times }]);
  expect(await admin.stored("g")).toMatchObject({ duration_ms });
  expect(await admin.must("POST", "/v1/import", (await admin.exportPages())[0])).toMatchObject({ unchanged: 1 });
});
