import { env } from "cloudflare:workers";
import { beforeEach, describe, expect, it, onTestFinished } from "vitest";
import { registryOf } from "../../../worker/auth/registry.ts";
import { turn } from "../../support/turn.ts";
import { watchObjects } from "../../support/watch-objects.ts";
import { admin, advance, configure, DAY, idOf, importLines, runNextAlarm, SECOND, stateOf } from "../harness.ts";
import { configureSignIn, enrol, signIn, someone } from "./sessions.ts";

beforeEach(configureSignIn);

const entries = async (query, client = admin) => (await client.get(`/v1/audit?${query}`)).entries;
/** The oldest first. */
const deeds = async (query) => (await entries(query)).map(({ action, detail }) => `${action} ${detail}`).reverse();

async function exchangeOf(user = someone()) {
  const t = turn({ user_email: user });
  await admin.sendAll(t.pair("narwhal", "walrus"));
  return Object.assign(t, { user });
}

/** Gives the Worker a registry that is empty, or whose calls `around` wraps, until the test ends. */
function replaceRegistry({ around = (_, run) => run(), prefix = "" }) {
  const { REGISTRY } = env;
  onTestFinished(() => void Object.assign(env, { REGISTRY }));
  env.REGISTRY = watchObjects(REGISTRY, around, prefix);
}

describe("the audit", () => {
  it("has each way of reading another's text, and neither text nor search words", async () => {
    const [t, reader] = [await exchangeOf(), await signIn("reader")];
    const paths = [
      "exchanges",
      "exchanges?q=narwhal",
      `exchanges/${idOf(t)}`,
      "conversations",
      `conversations/${t.conversation}`,
    ];
    for (const path of [...paths, "export", "stats", "exchanges?q=absent"]) await reader.get(`/v1/${path}`);
    const { reading } = await enrol(reader, { machine: "desk" });
    const call = {
      jsonrpc: "2.0",
      id: 1,
      method: "tools/call",
      params: { name: "search_exchanges", arguments: { query: "walrus" } },
    };
    await reading.call("POST", "/mcp", call, {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    });
    const reads = ["list", "search", "exchange", "conversations", "conversation"].map((kind) => `read ${kind}`);
    expect(await deeds(`user=${t.user}`)).toEqual([...reads, "export exchanges", "read search"]);
    expect((await entries(`user=${t.user}`))[0]).toMatchObject({ actor: reader.user, token: { name: "desk" } });
    expect(JSON.stringify(await stateOf(registryOf(env)))).not.toMatch(/narwhal|walrus|absent/);
  });

  it("has sign-ins, changes and erasures, and of one's own text only exports", async () => {
    const browser = await signIn("analyst");
    const t = await exchangeOf(browser.user);
    const { id } = await enrol(browser, { machine: "desk" });
    for (const path of ["exchanges", "export"]) await browser.get(`/v1/${path}`);
    await browser.must("DELETE", `/v1/laptops/${id}`);
    await admin.must("DELETE", `/v1/exchanges?conversation_id=${t.conversation}`);
    await browser.must("POST", "/auth/logout");
    await admin.must("DELETE", `/v1/people/${t.user}`);
    await admin.must("DELETE", `/v1/exchanges?user=${t.user}`);
    expect((await deeds(`user=${t.user}`)).join(", ")).toBe(
      "role_change analyst, sign_in null, token_create desk, token_create desk, enrol desk, export exchanges, " +
        "token_revoke desk, token_revoke desk, erase conversation, sign_out null, offboard null, erase user",
    );
  });

  it("has a repeated read once in five minutes, every export, and each person once in an export", async () => {
    const [{ user }, reader] = [await exchangeOf(), await signIn("reader")];
    await exchangeOf(user);
    for (const wait of [0, 200, 101]) {
      advance(wait * SECOND);
      await reader.get("/v1/exchanges");
    }
    for (const _ of [1, 2]) await reader.exportPages("?limit=1");
    expect(await deeds(`user=${user}`)).toEqual(["read list", "read list", "export exchanges", "export exchanges"]);
  });

  it("shows a member no other name, and no entry without theirs", async () => {
    const [member, other, reader] = [await signIn(), await exchangeOf(), await signIn("reader")];
    await exchangeOf(member.user);
    await reader.get("/v1/exchanges");
    expect(await entries(`actor=${reader.user}&action=read`)).toMatchObject([
      { users: [member.user, other.user].sort() },
    ]);
    expect(await entries("", member)).toMatchObject([
      { actor: reader.user, users: [member.user] },
      { action: "sign_in" },
    ]);
    expect([await entries(`user=${other.user}`, member), await entries("action=read,export", reader)]).toEqual([
      [],
      [],
    ]);
  });

  it("pages through entries of one millisecond, and takes any range of time", async () => {
    const browser = await signIn();
    await enrol(browser);
    const paged = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await browser.get(`/v1/audit?limit=1&cursor=${cursor}`);
      paged.push(...page.entries);
      cursor = page.next_cursor;
    }
    expect([paged.length, paged]).toEqual([4, await entries("since=1970-01-01&until=9999-12-31", browser)]);
    for (const range of ["until=1d", "since=9999-01-01", "since=1d&until=7d"])
      expect(await entries(range, browser)).toEqual([]);
  });

  it("that cannot be written stops a read of another's text, but not of one's own, nor an erasure", async () => {
    const reader = await signIn("reader");
    const [own, other] = [await exchangeOf(reader.user), await exchangeOf()];
    replaceRegistry({
      around: ({ method }, run) => (method === "record" ? Promise.reject(new Error("SQLITE_FULL")) : run()),
    });
    const read = async (t) => (await reader.call("GET", `/v1/exchanges/${idOf(t)}`)).status;
    expect([await read(other), await read(other), await read(own)]).toEqual([503, 503, 200]);
    expect([(await admin.call("DELETE", `/v1/exchanges/${idOf(other)}`)).status, await read(other)]).toEqual([
      503, 404,
    ]);
  });

  it("forgets an entry after its time, in storage too", async () => {
    configure({ TURNLOG_AUDIT_DAYS: "30" });
    const [old, recent] = [someone(), someone()];
    await admin.mint("read", old);
    advance(29 * DAY);
    await admin.mint("read", recent);
    expect(await deeds(`user=${old}`)).toHaveLength(1);
    advance(DAY);
    expect([await deeds(`user=${old}`), (await deeds(`user=${recent}`)).length]).toEqual([[], 1]);
    await runNextAlarm(registryOf(env));
    const { values, alarm } = await stateOf(registryOf(env));
    expect([Object.keys(values).filter((key) => key.startsWith("audit")).length, alarm > Date.now()]).toEqual([
      2,
      true,
    ]);
  });
});

describe("a full export", () => {
  const backUp = async () =>
    (await admin.exportPages("?full=true&limit=3"))
      .join("")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));

  it("restores roles, offboardings, laptops and the audit, but no sign-in", async () => {
    const [browser, leaver] = [await signIn("reader"), someone()];
    const { reading } = await enrol(browser);
    await admin.must("DELETE", `/v1/people/${leaver}`);
    const state = () => Promise.all(["people", "tokens", "laptops"].map((path) => admin.get(`/v1/${path}`)));
    const [before, audit, lines] = [await state(), await entries(`user=${browser.user}`), await backUp()];
    replaceRegistry({ prefix: "restored/" });
    await importLines(lines);
    expect(await importLines(lines)).toMatchObject({ imported: 0 });
    expect(await state()).toEqual(before);
    expect((await entries(`user=${browser.user}`)).slice(-audit.length)).toEqual(audit);
    expect(await deeds("action=import")).toEqual(["import people", "import audit"]);
    expect([(await reading.get("/v1/whoami")).role, (await browser.call("GET", "/v1/whoami")).status]).toEqual([
      "reader",
      401,
    ]);
  });

  it("that is old undoes no offboarding and no demotion", async () => {
    const [leaver, demoted] = [await signIn("reader"), await signIn("admin")];
    const { hook } = await enrol(leaver);
    const lines = await backUp();
    expect(await deeds("action=export&limit=1")).toEqual(["export full"]);
    advance(SECOND);
    await admin.must("DELETE", `/v1/people/${leaver.user}`);
    await admin.must("PUT", `/v1/people/${demoted.user}`, { role: "member" });
    await importLines(lines);
    expect([(await hook.send(turn().prompt())).status, (await demoted.get("/v1/whoami")).role]).toEqual([
      401,
      "member",
    ]);
    expect((await admin.send(turn({ user_email: leaver.user }).prompt())).json.code).toBe("offboarded");
  });
});
