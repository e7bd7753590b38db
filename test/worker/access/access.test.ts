import { evictDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { LIMITS } from "../../../schema/limits.ts";
import { registryOf } from "../../../worker/auth/registry.ts";
import { turn } from "../../support/turn.ts";
import { watchObjects } from "../../support/watch-objects.ts";
import { admin, advance, breakStore, mendStore, objectOf, runNextAlarm, SECOND, settle, stateOf } from "../harness.ts";

const BY = { actor: "another isolate", token: null };
const UNKNOWN_TOKEN = `turnlog_${"0".repeat(48)}`;

describe("a token", () => {
  it("is kept hashed, listed without its secret, and refused once revoked", async () => {
    const laptop = await admin.mint("ingest", "a@example.com");
    expect(await laptop.get("/v1/whoami")).toMatchObject({
      id: laptop.tokenId,
      scope: "ingest",
      user: "a@example.com",
    });
    const kept = JSON.stringify([await stateOf(registryOf(env)), await admin.get("/v1/tokens")]);
    expect([kept.includes(laptop.tokenId), kept.includes(laptop.token.slice(8))]).toEqual([true, false]);
    expect((await admin.call("DELETE", `/v1/tokens/${laptop.tokenId}`)).status).toBe(204);
    expect((await laptop.send(turn().prompt())).status).toBe(401);
    expect((await admin.call("DELETE", `/v1/tokens/${laptop.tokenId}`)).status).toBe(404);
  });

  it("that another isolate revoked stops working within 10 s", async () => {
    const laptop = await admin.mint("ingest");
    await registryOf(env).revokeToken(BY, laptop.tokenId);
    advance(10 * SECOND);
    expect((await laptop.call("GET", "/v1/whoami")).status).toBe(401);
  });

  it("that another isolate made works at once", async () => {
    const { token, tokenId } = await admin.mint("read");
    const kept = (await stateOf(registryOf(env))).values;
    const [key, record] = Object.entries(kept).find(([, value]) => value.id === tokenId);
    await admin.must("DELETE", `/v1/tokens/${tokenId}`);
    await registryOf(env).addToken(BY, key.slice("token:".length), record);
    expect((await admin.as(token).call("GET", "/v1/whoami")).status).toBe(200);
  });

  it.each([
    [{ scope: "read" }, "name"],
    [{ name: "n", scope: "root" }, "scope"],
    [{ name: "n", scope: "read", user: " " }, "user"],
    [{ name: "n", scope: "read", usr: "a" }, "usr"],
  ])("is not made from %j", async (body, named) => {
    expect((await admin.call("POST", "/v1/tokens", body)).json).toMatchObject({
      status: 400,
      detail: expect.stringMatching(`^${named}: `),
    });
  });

  it("is limited for a minute once it passes its rate, here or in other isolates", async () => {
    const [busy, elsewhere, calm] = [
      await admin.mint("ingest"),
      await admin.mint("ingest"),
      await admin.mint("ingest"),
    ];
    const event = { hook_event_name: "sessionStart" };
    const usual = LIMITS.requestsPerMinute;
    LIMITS.requestsPerMinute = 3;
    try {
      await busy.sendAll([event, event, event]);
      const refusal = await busy.send(event);
      expect([refusal.json.code, Number(refusal.headers.get("retry-after")) > 30]).toEqual(["rate_limited", true]);
      await registryOf(env).tokenTable({ [`${elsewhere.tokenId} events`]: 4 });
      advance(10 * SECOND);
      expect([(await elsewhere.send(event)).status, (await calm.send(event)).status]).toEqual([429, 202]);
      advance(50 * SECOND);
      expect([(await elsewhere.send(event)).status, (await busy.send(event)).status]).toEqual([202, 202]);
    } finally {
      LIMITS.requestsPerMinute = usual;
    }
  });
});

it("fetches only the parts of the registry's table that have changed, also after the registry has slept", async () => {
  const laptop = await admin.mint("ingest");
  const { REGISTRY } = env;
  const registry = () => REGISTRY.getByName("registry");
  onTestFinished(() => void Object.assign(env, { REGISTRY }));
  let answer = null;
  env.REGISTRY = watchObjects(REGISTRY, async ({ method }, run) => {
    const result = await run();
    if (method === "tokenTable") answer = result;
    return result;
  });
  const nextRefresh = async () => {
    answer = null;
    advance(600 * SECOND);
    const { status } = await laptop.call("GET", "/v1/whoami");
    return [status, ...["tokens", "sessions", "people"].filter((part) => part in answer)];
  };
  expect([await nextRefresh(), await nextRefresh()]).toEqual([[200], [200]]);
  await evictDurableObject(registry());
  expect(await nextRefresh()).toEqual([200]);
  await registry().signIn("a@example.com", "a hash");
  expect(await nextRefresh()).toEqual([200, "sessions", "people"]);
  await registry().revokeToken(BY, laptop.tokenId);
  await evictDurableObject(registry());
  expect(await nextRefresh()).toEqual([401, "tokens"]);
});

it("does not pass a flood of bad tokens and bad events on to the registry", async () => {
  const calls = vi.spyOn(env.REGISTRY, "getByName");
  const start = Date.now();
  const flood = Array.from({ length: 100 }, (_, index) => [
    admin.as(UNKNOWN_TOKEN.replace("000", String(100 + index))).send({}),
    admin.send({ [`f${index}`]: 1 }),
  ]);
  expect(new Set((await Promise.all(flood.flat())).map(({ status }) => status))).toEqual(new Set([401, 422]));
  // One refresh a second, and one hand-over of reports every two.
  expect(calls.mock.calls.length).toBeLessThanOrEqual(4 + (1.5 * (Date.now() - start)) / SECOND);
});

describe("a turn", () => {
  it("is its first user's, also after it settles", async () => {
    const [a, b, shared] = [
      await admin.mint("ingest", "a"),
      await admin.mint("ingest", "b"),
      await admin.mint("ingest"),
    ];
    const t = turn();
    await a.sendAll([t.prompt()]);
    await settle(t);
    for (const other of [b, shared])
      expect((await other.send(t.response("forged"))).json).toMatchObject({ status: 409, code: "foreign_turn" });
    await a.sendAll([t.response("real")]);
    expect(await admin.stored(t.id)).toMatchObject({ user: "a", response: "real" });
  });

  it("cannot be taken over while the store is down, and loses nothing else by the attempt", async () => {
    const [a, b, shared] = [
      await admin.mint("ingest", "a"),
      await admin.mint("ingest", "b"),
      await admin.mint("ingest"),
    ];
    const t = turn();
    await a.sendAll([t.prompt()]);
    await settle(t);
    breakStore();
    await shared.sendAll([t.edit("/forged")]);
    await a.sendAll([t.edit("/before")]);
    await b.sendAll([t.response("forged")]);
    await a.sendAll([t.response("real")]);
    mendStore();
    await runNextAlarm(objectOf(t));
    expect(await admin.stored(t.id)).toMatchObject({ user: "a", response: "real", files_edited: ["/before"] });
    expect((await admin.get("/v1/rejections")).rejections).toContainEqual(
      expect.objectContaining({ code: "foreign_turn", user: "b" }),
    );
  });
});
