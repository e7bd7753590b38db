// `turnlog login` and `logout` as real processes, with a real server and provider. The approval page has its own test.
import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serveHttp } from "../cli/support/http-server.ts";
import { eventually, Laptop } from "../support/laptop.ts";
import { startProvider } from "../support/provider.ts";
import { freePort, startWorker } from "../support/server.ts";
import { turn } from "../support/turn.ts";

let [provider, server] = [null, null];
beforeAll(async () => {
  provider = await startProvider();
  server = await startWorker(provider.settings);
});
afterAll(() => Promise.all([server.stop(), provider.stop()]));

function newLaptop({ onTestFinished }) {
  const laptop = new Laptop();
  onTestFinished(() => laptop.remove());
  return laptop;
}

async function logIn(laptop, user, { approve = true, flags = ["--url", server.url] } = {}) {
  const [{ code, ended }, { headers }] = await Promise.all([
    laptop.startLogin(...flags),
    provider.signIn(server.url, user),
  ]);
  expect((await server.as(null).call("POST", `/v1/enrolments/${code}`, { approve }, headers)).status).toBe(204);
  return ended;
}

const tokensOn = (laptop) =>
  [laptop.files.config, laptop.files.login].map((path) => JSON.parse(readFileSync(path)).token);
const statusOf = async (token, path = "/v1/whoami") => (await server.as(token).call("GET", path)).status;
const isEnded = (token) => eventually(async () => expect(await statusOf(token)).toBe(401));
const failure = (cause) => ({ code: 1, stderr: expect.stringContaining(cause) });

test.concurrent("the hook gets a token that only writes, and the reading token is kept apart", async (context) => {
  const laptop = newLaptop(context);
  const flags = ["--url", server.url, "--exclude", "/secret/**", "--no-transcripts"];
  const { code, stdout, stderr } = await logIn(laptop, "Ann@example.com", { flags });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/Signed in as ann@example.com.*Never sent: .*secret/s)]);
  const [hook, reading] = tokensOn(laptop);
  expect([await statusOf(hook, "/v1/exchanges"), await statusOf(reading, "/v1/exchanges")]).toEqual([403, 200]);
  for (const token of [hook, reading]) expect(stdout + stderr).not.toContain(token);
  expect(readFileSync(laptop.files.config, "utf8")).not.toContain(reading);
  expect(statSync(laptop.files.login).mode & 0o777).toBe(0o600);

  await laptop.fireAll(turn({ user_email: null }).pair("An axolotl"));
  await laptop.must("flush");
  expect((await laptop.must("search", "axolotl")).stdout).toContain("ann@example.com");
  const elsewhere = { env: { TURNLOG_URL: `http://127.0.0.1:${await freePort()}` } };
  expect(await laptop.turnlogWith(elsewhere, "search")).toMatchObject(failure("There is no reading token for"));
});

test.concurrent("a second login keeps the laptop and renews the agents' token, and logout ends that alone", async (context) => {
  const laptop = newLaptop(context);
  await logIn(laptop, "bo@example.com");
  await laptop.must("mcp", "add");
  const [hook, first] = tokensOn(laptop);
  expect(await logIn(laptop, "bo@example.com", { flags: [] })).toMatchObject({ code: 0, stderr: "" });
  const [sameHook, second] = tokensOn(laptop);
  expect(sameHook).toBe(hook);
  expect(laptop.read(".cursor/mcp.json")).toContain(second);
  await isEnded(first);

  expect((await laptop.must("logout")).stdout).toContain("The hook still sends");
  expect([laptop.files.login, join(laptop.home, ".cursor/mcp.json")].filter(existsSync)).toEqual([]);
  await isEnded(second);
  expect(await statusOf(hook)).toBe(200);
  expect((await laptop.must("logout")).stdout).toContain("Nobody is signed in");
});

test.concurrent("a revoked sign-in says to sign in again, and uninstall takes its token from the agents", async (context) => {
  const laptop = newLaptop(context);
  await logIn(laptop, "cy@example.com");
  await laptop.must("mcp", "add");
  await server.must("DELETE", "/v1/people/cy@example.com");
  await isEnded(tokensOn(laptop)[1]);
  expect(await laptop.turnlog("usage")).toMatchObject(failure('Run "turnlog login" again'));
  await laptop.must("uninstall");
  expect([laptop.files.login, join(laptop.home, ".cursor/mcp.json")].filter(existsSync)).toEqual([]);
});

test.concurrent("a login that is denied or cannot start says why, and leaves nothing", async (context) => {
  const laptop = newLaptop(context);
  expect(await logIn(laptop, "di@example.com", { approve: false })).toMatchObject(failure("denied"));
  expect(await laptop.turnlog("login")).toMatchObject(failure("--url is missing"));
  expect(await laptop.turnlog("login", "--url", server.url, "--agent", "vim")).toMatchObject(
    failure("No agent is named"),
  );
  const firstRelease = await serveHttp(() =>
    Response.json({ code: "not_found", detail: "No route." }, { status: 404 }),
  );
  context.onTestFinished(() => firstRelease.close());
  expect(await laptop.turnlog("login", "--url", firstRelease.url)).toMatchObject(failure("offers no sign-in"));
  expect(existsSync(laptop.files.root)).toBe(false);
});

test.concurrent("logout while the server is down forgets the token, and says that it was not ended", async (context) => {
  const laptop = newLaptop(context);
  const url = `http://127.0.0.1:${await freePort()}`;
  laptop.write(
    ".turnlog/login.json",
    JSON.stringify({ url, token: "t", user: "u", expires_at: "2999-01-31T00:00:00Z" }),
  );
  expect(await laptop.turnlog("logout")).toMatchObject(failure("would work until 2999-01-31"));
  expect(existsSync(laptop.files.login)).toBe(false);
});
