import { once } from "node:events";
import { mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { Client } from "../support/client.ts";
import { freePort, removeDir, scratchDir } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { serveHttp } from "./support/http-server.ts";
import { filesUnder, must, startTurnlog } from "./support/run.ts";

let home: string;
let runs = [];
beforeEach(() => {
  home = scratchDir();
  runs = [];
  mkdirSync(join(home, "tmp"));
});
afterEach(async () => {
  await Promise.all(runs.map((run) => run.signalGroup("SIGKILL")));
  removeDir(home);
});

async function launch(env = {}) {
  const port = env.PORT ?? (await freePort());
  const usual = { HOME: home, TMPDIR: join(home, "tmp"), TURNLOG_STATE_DIR: join(home, "my state"), PORT: port };
  runs.push(Object.assign(startTurnlog(["serve"], { env: { ...usual, ...env }, cwd: home }), { port }));
  return runs.at(-1);
}

async function serve(env = {}) {
  const run = await (await launch(env)).printed("/v1/exchanges");
  const [, url, token] = /URL +(\S+)\n +Token +(\S+)/.exec(run.stdout);
  return Object.assign(run, { client: new Client(url, token) });
}

async function refusal(env) {
  const { code, stdout, stderr } = await (await launch(env)).ended;
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/^turnlog: .*\n$/);
  return stderr;
}

/** The names of the live processes in a run's group. */
async function processesOf(run) {
  const rows = (await must(["ps", "-A", "-o", "pgid=,stat=,comm="])).split("\n").map((row) => row.trim().split(/\s+/));
  return rows.filter(([group, state]) => Number(group) === run.child.pid && state[0] !== "Z").map((row) => row.at(-1));
}

test.for([
  ["PORT", "eighty", "must be a whole number"],
  ["TURNLOG_ADMIN_TOKEN", "too-short", "must be 24 characters or more"],
  ["TURNLOG_TTL_SECONDS", "0", "must be a number of seconds"],
  ["TURNLOG_REDACT_PATTERNS", '["("]', "must be a JSON array"],
  ["TURNLOG_WEBHOOK_URL", "hooks.example.com", "must be an http or https URL"],
])("a bad %s gets one line", async ([name, value, rule]) => {
  expect(await refusal({ [name]: value })).toContain(`${name} ${rule}`);
});

test("a port in use gets one line", async () => {
  const other = await serveHttp(() => new Response());
  const { port } = new URL(other.url);
  expect(await refusal({ PORT: port })).toBe(`turnlog: Port ${port} is in use. Set PORT to another one.\n`);
  await other.close();
});

test("a state folder that cannot be made gets one line", async () => {
  writeFileSync(join(home, "my state"), "");
  expect(await refusal({})).toContain("Set TURNLOG_STATE_DIR to a folder of your own.");
});

test("after SIGKILL the token and the data are kept, and there is no litter", async () => {
  const t = turn();
  const first = await serve();
  await first.client.sendAll(t.pair("Still there?"));
  await first.signalGroup("SIGKILL");
  const second = await serve();
  expect(second.client.token).toBe(first.client.token);
  expect(await second.client.stored(t.id)).toMatchObject({ prompt: "Still there?" });
  await second.signalGroup("SIGKILL");

  const state = join(home, "my state");
  expect([state, join(state, "admin-token")].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(readdirSync(join(home, "tmp"))).toEqual([]);
  expect(filesUnder(home).filter((path) => !path.startsWith(state))).toEqual([]);
  expect(readdirSync(join(state, "runtime-tmp"))).toHaveLength(1);
});

test("it listens on 127.0.0.1 alone, and shows nothing without the token, under /cdn-cgi/ either", async () => {
  const { client, port } = await serve({ X_LOCAL_EXPLORER: "true", X_LOCAL_OBSERVABILITY: "true" });
  await client.sendAll(turn().pair("A private thought"));
  expect((await client.as(null).call("GET", "/v1/exchanges")).status).toBe(401);
  const explorers = ["/cdn-cgi/local/explorer", "/cdn-cgi/explorer"];
  const parts = ["", "/api", "/api/d1/database", "/api/workers/durable_objects/namespaces"];
  for (const path of [
    ...explorers.flatMap((root) => parts.map((part) => root + part)),
    "/cdn-cgi/local/platform-proxy",
  ]) {
    const { status, text } = await client.as(null).call("GET", path);
    expect([400, 401, 403, 404], path).toContain(status);
    expect(text).not.toMatch(/private thought|TurnObject/);
  }
  // All of 127/8 reaches a socket that listens on every address.
  const socket = connect({ port, host: "127.0.0.2", signal: AbortSignal.timeout(2000) });
  await expect(once(socket, "connect")).rejects.toThrow();
});

test("two servers run at once, each with its own data and token", async () => {
  const [one, other] = await Promise.all([serve(), serve({ TURNLOG_STATE_DIR: join(home, "other") })]);
  await one.client.sendAll(turn().pair());
  expect([(await one.client.list()).length, (await other.client.list()).length]).toEqual([1, 0]);
  expect((await other.client.as(one.client.token).call("GET", "/v1/exchanges")).status).toBe(401);
});

test.for([
  ["state folder", async () => [{}, {}], /^turnlog: The server on port \d+ is using .*my state\. .*\n$/],
  [
    "port",
    async () => {
      const PORT = await freePort();
      return [{ PORT }, { PORT, TURNLOG_STATE_DIR: join(home, "other") }];
    },
    /^turnlog: Port \d+ is in use\. .*\n$/,
  ],
])("of two that start together on one %s, one runs and the other says why not", async ([, environments, line]) => {
  const outcomes = await Promise.allSettled((await environments()).map(serve));
  expect(outcomes.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  expect(runs.find((run) => run.code === 1).stderr).toMatch(line);
});

test.for([
  ["Ctrl+C", 130, (run) => run.signalGroup("SIGINT")],
  ["SIGTERM to turnlog alone", 143, (run) => run.child.kill("SIGTERM")],
])("%s leaves nothing running", async ([, code, end]) => {
  const run = await serve();
  expect((await processesOf(run)).join()).toContain("workerd");
  await end(run);
  expect(await run.ended).toMatchObject({ code, stderr: "" });
  await expect.poll(() => processesOf(run), { timeout: 20_000 }).toEqual([]);
});
