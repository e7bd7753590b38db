// Users as admins type them, and what is left of someone who has gone.
import { evictDurableObject, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it } from "vitest";
import { registryOf } from "../../../worker/auth/registry.ts";
import { newToken } from "../../../worker/auth/tokens.ts";
import { turn } from "../../support/turn.ts";
import { admin, advance, breakStore, HOUR, mendStore, SECOND } from "../harness.ts";
import { configureSignIn, enrol, signIn, someone } from "./sessions.ts";

beforeEach(configureSignIn);

const pathOf = (user) => `/v1/people/${encodeURIComponent(user)}`;
const listed = async (user) => (await admin.get("/v1/people")).people.find((person) => person.user === user);
const BY = { actor: "release 0.2.0", token: null };

it("takes a plus in an address as it was typed, on every route", async () => {
  const browser = await signIn("reader", "dev+ci@example.com");
  const { hook } = await enrol(browser);
  for (const _ of [1, 2]) await hook.sendAll(turn().pair());
  for (const path of [
    "exchanges?user",
    "conversations?user",
    "stats?group_by=user&user",
    "export?user",
    "tokens?user",
    "laptops?user",
    "audit?user",
    "audit?actor",
  ])
    expect((await admin.call("GET", `/v1/${path}=dev+ci@example.com`)).text, path).toContain(browser.user);
  expect(await admin.exportPages("?limit=1&user=dev+ci@example.com")).toSatisfy(
    (pages) => pages.join("").trim().split("\n").length === 2,
  );
  expect(await browser.must("DELETE", "/v1/exchanges?user=dev+ci@example.com")).toEqual({ erased: 2, done: true });
  expect((await admin.must("DELETE", "/v1/people/dev+ci@example.com")).revoked).toHaveLength(2);
});

describe("adding a person", () => {
  it("changes nobody who is listed", async () => {
    const [boss, leaver, fresh] = [await signIn("admin"), await signIn(), someone()];
    await admin.must("DELETE", pathOf(leaver.user));
    const add = async (user) => (await admin.call("POST", "/v1/people", { user, role: "reader" })).json;
    expect(await add(boss.user.toUpperCase())).toMatchObject({
      status: 409,
      detail: expect.stringContaining("role admin"),
    });
    expect(await add(`Lee <${leaver.user}>`)).toMatchObject({
      status: 409,
      detail: expect.stringContaining("offboarded"),
    });
    expect([await listed(boss.user), await listed(leaver.user)]).toMatchObject([
      { role: "admin" },
      { offboarded_at: expect.any(String) },
    ]);
    expect([await add(`New <${fresh}>`), await add("ann")]).toMatchObject([
      { user: fresh, role: "reader" },
      { status: 400 },
    ]);
  });

  it("can be taken back until they sign in, as can a mistaken entry of any spelling", async () => {
    const [added, browser, holder] = [someone(), await signIn(), someone()];
    await admin.must("PUT", pathOf(added), { role: "admin" });
    await admin.mint("read", holder);
    const backup = await admin.exportPages("?full=true");
    advance(SECOND);
    for (const odd of ["nobody", "a@x.test, b@x.test"]) await registryOf(env).offboard(BY, odd);
    for (const user of [added, "nobody", "a@x.test, b@x.test"]) {
      await admin.must("DELETE", `${pathOf(user)}/entry`);
      expect(await listed(user)).toBeUndefined();
    }
    for (const page of backup) await admin.must("POST", "/v1/import", page);
    expect((await (await signIn(undefined, added)).get("/v1/whoami")).role).toBe("member");
    for (const user of [browser.user, holder])
      expect((await admin.call("DELETE", `${pathOf(user)}/entry`)).status).toBe(409);
  });
});

describe("offboarding by name", () => {
  it("refuses a name that nothing has, and says who may be meant", async () => {
    const gus = await signIn(undefined, "gus@example.com");
    for (const typed of ["gus", "gus@exmaple.com"]) {
      const { json } = await admin.call("DELETE", pathOf(typed));
      expect([json, await listed(typed)]).toMatchObject([
        { status: 404, detail: expect.stringContaining(gus.user) },
        undefined,
      ]);
    }
    expect((await admin.call("DELETE", pathOf("nobody at all"))).status).toBe(404);
    expect(await admin.must("DELETE", pathOf(someone()))).toMatchObject({ was_known: false });

    await admin.sendAll(turn({ user_email: "gus" }).pair());
    expect(await admin.must("DELETE", pathOf("gus"))).toMatchObject({ was_known: true, namesakes: [gus.user] });
    breakStore();
    expect(await admin.must("DELETE", pathOf("Gus <gus@example.com>"))).toMatchObject({
      was_known: true,
      namesakes: [],
    });
    expect((await gus.call("GET", "/v1/whoami")).status).toBe(401);
  });

  it("reaches tokens and events that have the address with a name before it", async () => {
    const user = someone();
    const pasted = `bob <${user}>`;
    expect((await (await admin.mint("ingest", `Bob <${user}>`)).get("/v1/whoami")).user).toBe(user);
    expect(
      (await admin.call("POST", "/v1/tokens", { name: "n", scope: "read", user: `${user}, a@b.test` })).status,
    ).toBe(400);
    await registryOf(env).addToken(
      BY,
      "a hash",
      newToken(BY, { name: "old", scope: "ingest", user: pasted, expires_at: null, laptop: null }),
    );
    expect((await admin.must("DELETE", pathOf(user))).revoked).toHaveLength(2);
    expect((await admin.send(turn({ user_email: pasted }).prompt())).json.code).toBe("offboarded");
  });
});

describe("a leaver", () => {
  const shown = async () =>
    JSON.stringify(
      await Promise.all(["status", "rejections", "tokens", "laptops"].map((path) => admin.get(`/v1/${path}`))),
    );
  const erase = (user) => admin.must("DELETE", `/v1/exchanges?user=${user}`);
  const offboard = (user) => admin.must("DELETE", pathOf(user));

  it.each([[[offboard, erase]], [[erase, offboard]]])(
    "who is erased stays off the status and the tokens: %#",
    async (steps) => {
      const [browser, shared, machine] = [await signIn("admin"), await admin.mint("ingest"), crypto.randomUUID()];
      const { user } = browser;
      await enrol(browser, { machine });
      await browser.must("POST", "/v1/tokens", { name: `CI of ${user.toUpperCase()}`, scope: "ingest" });
      const headers = { "turnlog-user": user, "turnlog-sender": `id=${machine}; machine=${machine}` };
      await shared.sendAll(turn({ user_email: user }).pair(), { headers });
      expect(await shown()).toContain(machine);
      for (const step of steps) await step(user);
      const events = [
        turn({ user_email: user }).prompt(),
        turn({ user_email: "private@b.test" }).prompt(),
        "{",
        { hook_event_name: "sessionStart" },
      ];
      for (const [index, event] of [...events, events[0]].entries()) {
        advance(HOUR);
        if (index === events.length) breakStore();
        await shared.send(event, { headers });
        expect((await shown()).toLowerCase()).not.toMatch(new RegExp(`${user}|${machine}`));
      }
      mendStore();
      expect((await admin.get("/v1/tokens")).tokens.at(-1)).toMatchObject({
        name: "CI of an erased user",
        created_by: "an erased user",
      });
    },
  );

  it("is not named by a token that outlived their offboarding, nor in the reports of a token named after them", async () => {
    const user = someone();
    const { token } = await admin.must("POST", "/v1/tokens", { name: `CI of ${user}`, scope: "ingest" });
    await admin.as(token).send("{", { headers: { "turnlog-sender": "id=ci" } });
    await offboard(user);
    const old = newToken(BY, { name: "old", scope: "ingest", user: `bob <${user}>`, expires_at: null, laptop: null });
    await runInDurableObject(registryOf(env), (_, { storage }) => storage.kv.put("token:old", old));
    await evictDurableObject(registryOf(env));
    expect((await admin.get("/v1/tokens")).tokens).toContainEqual(old);
    expect(JSON.stringify(await admin.get("/v1/rejections"))).toContain(user);
    await erase(user);
    expect(await shown()).not.toContain(user);
  });

  it("who is only offboarded is named in the refusal, and their laptop is not active", async () => {
    const user = someone();
    await offboard(user);
    await admin.send(turn({ user_email: user }).prompt(), { headers: { "turnlog-sender": "id=gone" } });
    expect((await admin.get("/v1/rejections")).rejections[0]).toMatchObject({ code: "offboarded", user });
    expect(JSON.stringify(await admin.get("/v1/status"))).not.toContain(user);
  });

  it("who is only erased keeps their tokens, without the machine's name", async () => {
    const browser = await signIn();
    const { hook } = await enrol(browser, { machine: "anns-macbook" });
    await erase(browser.user);
    expect(await shown()).not.toContain("anns-macbook");
    await hook.sendAll(turn().pair());
  });
});

it("does not let a token that is named like an address pass for that person", async () => {
  const [{ user }, other] = [await signIn(), someone()];
  const { token } = await admin.must("POST", "/v1/tokens", { name: user, scope: "admin" });
  await admin.as(token).mint("read", other);
  expect((await admin.get(`/v1/audit?user=${other}`)).entries).toMatchObject([{ actor: `token "${user}"` }]);
  expect((await admin.get(`/v1/audit?actor=${user}`)).entries).toMatchObject([{ action: "sign_in" }]);
  expect((await admin.get(`/v1/tokens?user=${other}`)).tokens).toMatchObject([{ created_by: `token "${user}"` }]);
});
