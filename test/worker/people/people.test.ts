import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { registryOf } from "../../../worker/auth/registry.ts";
import { turn } from "../../support/turn.ts";
import { admin, advance, ago, configure, DAY, HOUR, idOf, SECOND, settle, stateOf } from "../harness.ts";
import { askForCode, collect, configureSignIn, enrol, signIn, someone } from "./sessions.ts";

beforeEach(configureSignIn);

const ELSEWHERE = { actor: "another isolate", token: null };
const statusOf = async (client, method = "GET", path = "/v1/whoami", body = undefined) =>
  (await client.call(method, path, body)).status;
const statusesOf = (...clients) => Promise.all(clients.map((client) => statusOf(client)));

describe("a sign-in", () => {
  it("lasts 12 hours, is stored hashed, and is no token", async () => {
    const browser = await signIn();
    expect(JSON.stringify(await stateOf(registryOf(env)))).not.toContain(browser.secret);
    const cookie = `__Host-turnlog_session=${(await admin.mint("read")).token}`;
    expect((await admin.as(null).call("GET", "/v1/whoami", undefined, { cookie })).status).toBe(401);
    advance(11.9 * HOUR);
    expect(await statusesOf(browser, admin.as(browser.secret))).toEqual([200, 401]);
    advance(0.1 * HOUR);
    expect(await browser.get("/auth/session")).toEqual({ sign_in: true, identity: null });
  });

  it("follows its role and the settings, as the reading token does", async () => {
    const browser = await signIn();
    const { reading } = await enrol(browser);
    const roles = () => Promise.all([browser, reading].map(async (one) => (await one.get("/v1/whoami")).role));
    configure({ TURNLOG_DEFAULT_ROLE: "reader" });
    expect(await roles()).toEqual(["reader", "reader"]);
    await registryOf(env).setRole(ELSEWHERE, browser.user, "analyst");
    advance(10 * SECOND);
    expect(await roles()).toEqual(["analyst", "analyst"]);
    configure({ TURNLOG_ADMINS: browser.user });
    expect(await roles()).toEqual(["admin", "admin"]);
    expect(await statusOf(admin, "PUT", `/v1/people/${browser.user}`, { role: "member" })).toBe(400);
    await admin.must("PUT", `/v1/people/${browser.user}`, { role: "admin" });
    configure({ TURNLOG_ADMINS: "" });
    expect(await roles()).toEqual(["reader", "reader"]);
    configure({ TURNLOG_OIDC_DOMAINS: "another.test" });
    expect(await statusesOf(browser, reading)).toEqual([401, 401]);
  });
});

describe("enrolling a laptop", () => {
  it("shows the machine, waits for the person, and works once", async () => {
    const [browser, other, code] = [await signIn(), await signIn(), await askForCode("dev\u202Ebox\n1")];
    const path = `/v1/enrolments/${code.user_code.toLowerCase().replace("-", "%20")}`;
    expect(await browser.get(path)).toMatchObject({ user_code: code.user_code, machine: "dev\uFFFDbox\uFFFD1" });
    expect([(await collect(code)).status, (await collect({ device_code: code.user_code })).status]).toEqual([202, 404]);
    await browser.must("POST", path, { approve: true });
    expect(await statusOf(other, "POST", path, { approve: true })).toBe(404);
    const answers = await Promise.all([collect(code), collect(code)]);
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 404]);
    const { user, hook, reading } = answers.find(({ status }) => status === 200).json;
    expect([user, hook.user, hook.scope, hook.expires_at]).toEqual([browser.user, browser.user, "ingest", null]);
    expect(JSON.stringify(await stateOf(registryOf(env)))).not.toMatch(/turnlog_[0-9a-f]{48}/);
    advance(30 * DAY);
    expect((await admin.as(reading.token).call("GET", "/v1/whoami")).json.detail).toMatch(/expired.*turnlog login/);
    expect(await statusOf(admin.as(hook.token))).toBe(200);
  });

  it.each([
    ["is denied", false, () => {}, 403],
    ["is 10 minutes old", true, () => advance(600 * SECOND), 404],
    ["was approved by someone since offboarded", true, ({ user }) => admin.must("DELETE", `/v1/people/${user}`), 403],
  ])("gives nothing for a code that %s", async (_, approve, then, status) => {
    const [browser, code] = [await signIn(), await askForCode()];
    await browser.must("POST", `/v1/enrolments/${code.user_code}`, { approve });
    await then(browser);
    expect((await collect(code)).status).toBe(status);
    expect((await admin.get(`/v1/tokens?user=${browser.user}`)).tokens).toEqual([]);
  });

  it("keeps the hook's token of the same person, and nobody else's", async () => {
    const [browser, other] = [await signIn(), await signIn()];
    const first = await enrol(browser);
    const again = await enrol(browser, { installed: first.hook.token });
    const taken = await enrol(other, { installed: first.hook.token });
    expect([again, taken].map(({ hook }) => hook.token === first.hook.token)).toEqual([true, false]);
    expect(await statusesOf(first.reading, again.reading)).toEqual([401, 200]);
  });

  it("gives one address only so many codes, and others theirs", async () => {
    const from = (address) =>
      admin.as(null).call("POST", "/auth/device", { machine: "m" }, { "cf-connecting-ip": address });
    await runInDurableObject(registryOf(env), (registry) => {
      for (let n = 0; n < 250; n++)
        registry.beginEnrolment(`${n}`, { machine: "m", address: "192.0.2.1", place: null });
    });
    const [flooding, calm] = [await from("192.0.2.1"), await from("192.0.2.2")];
    expect([flooding.status, calm.status]).toEqual([429, 200]);
    const seen = await (await signIn()).get(`/v1/enrolments/${calm.json.user_code}`);
    expect(seen).toMatchObject({ address: "192.0.2.2", is_same_address: false });
  });

  it("lets a person try five wrong codes in ten minutes, whatever they get right between them", async () => {
    const [browser, other, code] = [await signIn(), await signIn(), await askForCode()];
    const tryCode = (client, typed) => statusOf(client, "GET", `/v1/enrolments/${typed}`);
    for (const typed of ["AAAA-AAAA", "aaaaaaaa", "AAAA-AAAE", "AAAA-AAAI", "AAAA-AAAO"])
      expect(await tryCode(browser, typed)).toBe(404);
    expect(await tryCode(browser, code.user_code)).toBe(200);
    const guesses = [..."BCD"].map((last) =>
      statusOf(browser, "POST", `/v1/enrolments/AAAA-AAA${last}`, { approve: true }),
    );
    expect((await Promise.all(guesses)).sort()).toEqual([404, 429, 429]);
    await evictDurableObject(registryOf(env));
    const again = await signIn(undefined, browser.user);
    expect([await tryCode(again, code.user_code), await tryCode(other, code.user_code)]).toEqual([429, 200]);
    advance(600 * SECOND);
    expect(await tryCode(browser, (await askForCode()).user_code)).toBe(200);
  });

  it("lets its person, and no other, list and retire it", async () => {
    const [browser, other] = [await signIn(), await signIn("reader")];
    const { id, hook, reading } = await enrol(browser, { machine: "desk" });
    await hook.sendAll([turn().prompt()], { headers: { "turnlog-sender": "id=one; backlog=2" } });
    await admin.sendAll([turn({ user_email: browser.user }).prompt()], { headers: { "turnlog-sender": "id=two" } });
    await expect
      .poll(async () => (await browser.get("/v1/laptops")).laptops, { timeout: 20 * SECOND })
      .toMatchObject([
        { id, machine: "desk", backlog: 2 },
        { id: "two", enrolled_at: null },
      ]);
    expect((await other.get(`/v1/laptops?user=${browser.user}`)).laptops).toEqual([]);
    for (const own of [id, "two"]) {
      expect(await statusOf(other, "DELETE", `/v1/laptops/${own}`)).toBe(404);
      await browser.must("DELETE", `/v1/laptops/${own}`);
    }
    expect([await statusesOf(hook, reading), (await browser.get("/v1/laptops")).laptops]).toEqual([[401, 401], []]);
  });
});

describe("offboarding", () => {
  it("ends tokens and sign-ins, erases nothing, names what they made, and can be undone", async () => {
    const browser = await signIn("admin");
    const { user } = browser;
    const [{ hook, reading }, made, t] = [await enrol(browser), await browser.mint("ingest"), turn()];
    await hook.sendAll(t.pair());
    const { person, revoked, created } = await admin.must(
      "DELETE",
      `/v1/people/${encodeURIComponent(user.toUpperCase())}`,
    );
    expect([person.user, person.tokens, revoked.length, created.map(({ id }) => id)]).toEqual([
      user,
      0,
      2,
      [made.tokenId],
    ]);
    expect(await statusesOf(browser, hook, reading, await signIn(undefined, user))).toEqual([401, 401, 401, 401]);
    expect(await statusOf(admin, "POST", "/v1/tokens", { name: "n", scope: "read", user })).toBe(422);
    expect((await admin.get("/v1/people")).people).toContainEqual({ ...person, offboarded_at: expect.any(String) });
    expect(await admin.stored(t.id)).toMatchObject({ user });
    expect(await statusesOf(await signIn("member", user), browser, hook)).toEqual([200, 401, 401]);
    await made.sendAll(turn({ user_email: user }).pair());
  });

  it("refuses, within 10 s, whatever names them, under the admin token and a shared one", async () => {
    for (const sender of [admin, await admin.mint("ingest")]) {
      const user = someone();
      await registryOf(env).offboard(ELSEWHERE, user);
      advance(10 * SECOND);
      const t = turn({ user_email: user.toUpperCase() });
      const details = { hook_event_name: "turnlogTurnDetails", agent: "cursor", generation_id: t.id, user_email: user };
      const answers = [
        ...(await Promise.all([t.prompt(), t.delegation(), details].map((event) => sender.send(event)))),
        await sender.send(turn().prompt(), { headers: { "turnlog-user": user } }),
      ];
      expect(answers.map(({ json }) => json.code)).toEqual(Array(4).fill("offboarded"));
      const backfill = await sender.must("POST", "/v1/backfill", { turns: [details] });
      expect(backfill).toMatchObject({ refused: 1, refusal: expect.stringContaining("offboarded") });
    }
  });
});

describe("a token", () => {
  it("tells who made it, when it was last used, and when it expires", async () => {
    const [boss, user] = [await signIn("admin"), someone()];
    const given = { name: "brief", scope: "ingest", user, expires_at: ago(-HOUR) };
    const laptop = admin.as((await boss.must("POST", "/v1/tokens", given)).token);
    const listed = async () => (await admin.get(`/v1/tokens?user=${user.toUpperCase()}`)).tokens;
    expect(await listed()).toMatchObject([{ ...given, created_by: boss.user, last_used_at: null }]);
    for (const wait of [0, 0.5 * HOUR]) {
      advance(wait);
      const before = ago(0);
      await laptop.sendAll([turn().prompt()]);
      await expect.poll(async () => (await listed())[0].last_used_at >= before, { timeout: 20 * SECOND }).toBe(true);
    }
    advance(0.5 * HOUR);
    expect((await laptop.send(turn().prompt())).json).toMatchObject({
      status: 401,
      detail: expect.stringContaining("expired"),
    });
  });

  it.each(["2020-01-01", "soon", "", 5])("is not made to expire at %j", async (expires_at) => {
    const { json } = await admin.call("POST", "/v1/tokens", { name: "n", scope: "read", expires_at });
    expect(json).toMatchObject({ status: 400, detail: expect.stringMatching(/^expires_at: /) });
  });
});

describe("erasing one's own", () => {
  const delegationsOf = async (t) =>
    (await admin.get(`/v1/conversations/${t.conversation}`)).delegations.map(({ user }) => user);

  it("takes a pending turn, but not another's, pending or not yet sent", async () => {
    const browser = await signIn("reader");
    const [own, pending, unsent] = [turn({ user_email: browser.user }), turn(), turn()];
    await admin.sendAll([own.prompt(), pending.prompt()]);
    const statuses = [own, pending, unsent].map((t) => statusOf(browser, "DELETE", `/v1/exchanges/${idOf(t)}`));
    expect(await Promise.all(statuses)).toEqual([200, 404, 404]);
    await admin.sendAll([own.response(), pending.response(), ...unsent.pair()]);
    expect((await admin.list()).map(({ generation_id }) => generation_id).sort()).toEqual(
      [pending.id, unsent.id].sort(),
    );
  });

  it("takes their part of a conversation, with what is still on its way, and leaves the rest", async () => {
    const browser = await signIn();
    const theirs = turn();
    const [stored, pending, spooled] = [1, 2, 3].map(() =>
      turn({ user_email: browser.user, conversation_id: theirs.conversation }),
    );
    const late = turn({ conversation_id: theirs.conversation });
    await admin.sendAll([
      ...theirs.pair(),
      theirs.delegation(),
      ...stored.pair(),
      stored.delegation({ task: "own" }),
      pending.prompt(),
    ]);
    const at = ago(SECOND);
    expect(await browser.must("DELETE", `/v1/exchanges?conversation_id=${theirs.conversation}`)).toEqual({
      erased: 1,
      done: true,
    });
    await settle(pending);
    await admin.sendAll([...stored.pair(), ...spooled.pair(), ...late.pair()], { at });
    const left = await admin.list({ status: "all" });
    expect(left.map(({ generation_id }) => generation_id).sort()).toEqual([theirs.id, late.id].sort());
    expect(await delegationsOf(theirs)).toEqual(["dev@example.com"]);
  });

  it("cannot remove another's delegation by a turn that spans it", async () => {
    const browser = await signIn();
    const theirs = turn();
    const own = turn({ user_email: browser.user, conversation_id: theirs.conversation });
    await admin.sendAll([own.prompt(), theirs.delegation(), own.delegation({ task: "own" })], { at: ago(HOUR) });
    await admin.sendAll([own.response()]);
    await browser.must("DELETE", `/v1/exchanges/${idOf(own)}`);
    expect(await delegationsOf(theirs)).toEqual(["dev@example.com"]);
  });
});
