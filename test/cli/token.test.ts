import { afterAll, beforeAll, expect, test } from "vitest";
import { Server } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { turnlog } from "./support/run.ts";

let server: Server;
beforeAll(async () => {
  server = await Server.start({ TURNLOG_ADMIN_TOKEN: "" });
});
afterAll(() => server.stop());

// No URL, port or token: all three are found in the local server's state folder.
const token = (...args) => turnlog(["token", ...args], { env: { TURNLOG_STATE_DIR: server.stateDir } });

test("a token is made, works, is listed without its secret, and is revoked", async () => {
  const made = await token("create", "Owner's\nlaptop", "--user", " Owner@Example.com ");
  expect([made.code, made.stdout]).toEqual([0, expect.stringMatching(/^\S+\n$/)]);
  const laptop = server.as(made.stdout.trim());
  expect(made.stderr).not.toContain(laptop.token);
  expect(await laptop.sendAll(turn().pair())).toEqual(["pending", "paired"]);
  const { id, ...identity } = await laptop.get("/v1/whoami");
  expect(identity).toMatchObject({ scope: "ingest", user: "owner@example.com" });

  const { stdout } = await token("list");
  expect(stdout).toMatch(
    new RegExp(`^${id} +ingest +owner@example.com +\\d{4}-\\d\\d-\\d\\d +\\S+ +- +Owner's laptop$`, "m"),
  );
  expect(stdout).not.toContain(laptop.token);

  expect((await token("revoke", id)).code).toBe(0);
  await expect.poll(async () => (await laptop.call("GET", "/v1/whoami")).status, { timeout: 30_000 }).toBe(401);
  expect(await token("revoke", id)).toMatchObject({ code: 1, stderr: expect.stringContaining("No token has that id") });
});

test("flags outrank the environment, as pasted, and only an admin token manages tokens", async () => {
  const mint = async (scope) => JSON.parse((await token("create", scope, "--scope", scope, "--json")).stdout);
  const [admin, reader] = [await mint("admin"), await mint("read")];
  const env = { TURNLOG_URL: server.url, TURNLOG_TOKEN: reader.token };
  expect(await turnlog(["token", "list"], { env })).toMatchObject({ code: 1, stdout: "" });
  const flags = ["--url", ` ${server.url}/ `, "--token", `${admin.token}\r\n`];
  const { stdout } = await turnlog(["token", "list", "--json", ...flags], { env });
  expect(JSON.parse(stdout).tokens.map(({ id }) => id)).toEqual(expect.arrayContaining([admin.id, reader.id]));
});

test("tokens expire, count without reading, and are listed and revoked by user", async () => {
  const mint = async (...args) => JSON.parse((await token("create", "some", "--json", ...args)).stdout);
  const [totals, laptop, other] = await Promise.all([
    mint("--scope", "totals", "--user", "books@example.com", "--expires", "2d"),
    mint("--user", "books@example.com", "--expires", "2999-01-31"),
    mint("--user", "other@example.com"),
  ]);
  expect(Math.round((Date.parse(totals.expires_at) - Date.now()) / 3_600_000)).toBe(48);
  const statusOf = async ({ token }, path) => (await server.as(token).call("GET", path)).status;
  expect([await statusOf(totals, "/v1/stats"), await statusOf(totals, "/v1/exchanges")]).toEqual([200, 403]);

  const { stdout } = await token("list", "--user", "Books@Example.com");
  expect(stdout.match(/^\w{16}/gm).sort()).toEqual([totals.id, laptop.id].sort());
  expect(stdout).toMatch(/ - +2999-01-31 +some$/m);
  expect(await token("revoke", "--user", "")).toMatchObject({ code: 1, stderr: expect.stringContaining("empty") });
  expect(await token("revoke", other.id, "--user", "books@example.com")).toMatchObject({ code: 1 });
  expect((await token("revoke", "--user", "books@example.com")).stderr.match(/Revoked/g)).toHaveLength(2);
  const left = JSON.parse((await token("list", "--json")).stdout).tokens.map(({ id }) => id);
  expect([totals, laptop, other].map(({ id }) => left.includes(id))).toEqual([false, false, true]);
});

test.for([
  [["ci", "--expires", "soon"], "such as 12h"],
  [["ci", "--expires", "2020-01-01"], "future"],
  [["ci", "--scope", "write"], "ingest, read, totals, admin"],
  [[" "], "name"],
  // An unset shell variable must not make a token that reads everyone's exchanges.
  [["ci", "--scope", "read", "--user", ""], "user"],
])("create %j is refused", async ([args, cause]) => {
  expect(await token("create", ...args)).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining(cause) });
});
