import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { RELEASES } from "../compatibility/releases.ts";
import { turn } from "../support/turn.ts";
import { Cloudflare } from "./support/cloudflare.ts";
import { API_TOKEN, failure } from "./support/cloudflare-api.ts";

const WEBHOOK_SECRET = "whsec_YS1tYWRlLXVwLXdlYmhvb2stc2VjcmV0";
const PATTERNS = JSON.stringify(["ACME-\\d{6}$", "it's #1 $HOME"]);

let cloudflare: Cloudflare;
const useNewAccount = () => {
  beforeAll(async () => {
    cloudflare = await Cloudflare.start();
  });
  afterAll(() => cloudflare.stop());
};
const statusWith = async (token) => (await (await cloudflare.client(token)).call("GET", "/v1/whoami")).status;

// A deploy starts wrangler several times, so each account's tests build on one another.
describe("the life of a deployment", () => {
  useNewAccount();
  const captured = turn();
  let adminToken: string;
  let laptopToken: string;

  test("the first run goes from a login to a captured exchange, and no secret touches a file or a command line", async () => {
    let textAtUpload: string;
    const run = await cloudflare.deploy(
      ["--set", "TURNLOG_WEBHOOK_SECRET", "--set", `TURNLOG_REDACT_PATTERNS=${PATTERNS}`],
      {
        env: { TURNLOG_WEBHOOK_SECRET: WEBHOOK_SECRET },
        intercept: (route, proceed) => {
          if (route.endsWith("secrets-bulk")) textAtUpload = cloudflare.machineText();
          return proceed();
        },
      },
    );
    expect(run.code, run.stderr).toBe(0);
    const url = "https://turnlog.acme.workers.dev";
    adminToken = run.adminToken;
    laptopToken = run.stdout
      .split(`curl -fsSO ${url}/turnlog.mjs && node turnlog.mjs install --url ${url} --token `)[1]
      .trim();

    const laptop = await cloudflare.client(laptopToken);
    expect(await laptop.get("/v1/whoami")).toMatchObject({ scope: "ingest" });
    await laptop.sendAll(captured.pair("Close ACME-123456", "Done."));
    const stored = await laptop.as(adminToken).stored(captured.id);
    expect(stored).toMatchObject({ response: "Done.", redactions: 1 });
    expect(cloudflare.account.variables("turnlog")).toEqual({
      TURNLOG_ADMIN_TOKEN: adminToken,
      TURNLOG_WEBHOOK_SECRET: WEBHOOK_SECRET,
      TURNLOG_REDACT_PATTERNS: PATTERNS,
    });
    expect(Object.keys(cloudflare.account.worker("turnlog").modules)).toEqual(["worker.js"]);

    expect(cloudflare.account.worker("turnlog").metadata).toMatchObject({
      observability: { enabled: true, redact_query_string: true, logs: { invocation_logs: false } },
      compatibility_flags: expect.arrayContaining(["global_fetch_strictly_public"]),
    });
    expect(run.commandLines).toContain("secret bulk");
    expect(textAtUpload).toContain("durable_objects");
    expect([cloudflare.account.databases, cloudflare.changes().filter((route) => route.includes("/d1/"))]).toEqual([
      [],
      [],
    ]);
    for (const secret of [adminToken, laptopToken, WEBHOOK_SECRET]) {
      const places = [run.commandLines, run.stderr, textAtUpload, cloudflare.machineText()];
      expect(places.map((text) => text.includes(secret))).toEqual([false, false, false, false]);
    }
    expect(readdirSync(join(cloudflare.machine, "tmp"))).toEqual([]);
  });

  test("a second run keeps every token, setting and binding, whatever is in the environment", async () => {
    const worker = cloudflare.account.worker("turnlog");
    worker.source = "dash";
    worker.bindings.push(
      { type: "plain_text", name: "TURNLOG_TTL_SECONDS", text: "600" },
      { type: "kv_namespace", name: "NOTEPAD", namespace_id: "f".repeat(32) },
    );
    const before = structuredClone(worker);

    const env = {
      TURNLOG_ADMIN_TOKEN: "left-over-from-a-local-trial",
      TURNLOG_RETENTION_DAYS: "1",
      WRANGLER_LOG: "debug",
    };
    const run = await cloudflare.deploy([], { env });
    expect(run.code, run.stderr).toBe(0);
    expect(run.stderr).toContain("is not deployed without --set TURNLOG_RETENTION_DAYS");
    expect(run.stdout).toContain("Settings  TURNLOG_TTL_SECONDS, TURNLOG_REDACT_PATTERNS, TURNLOG_WEBHOOK_SECRET\n");
    expect(run.stdout).not.toMatch(/turnlog_\w/);

    const after = cloudflare.account.worker("turnlog");
    expect(after.version).not.toBe(before.version);
    expect(new Set(after.bindings)).toEqual(new Set(before.bindings));
    expect(cloudflare.account.databases).toEqual([]);
    const admin = await cloudflare.client(adminToken);
    expect(await admin.stored(captured.id)).toMatchObject({ response: "Done." });
    expect((await admin.get("/v1/tokens")).tokens).toHaveLength(1);
    expect(await statusWith(laptopToken)).toBe(200);
  });

  test("settings are set and unset, and the admin token is rotated, in one step", async () => {
    const flags = "--rotate-admin-token --set TURNLOG_RETENTION_DAYS=90 --unset TURNLOG_REDACT_PATTERNS";
    const run = await cloudflare.deploy(flags.split(" "));
    expect(run.code, run.stderr).toBe(0);
    expect(cloudflare.account.variables("turnlog")).toEqual({
      TURNLOG_ADMIN_TOKEN: run.adminToken,
      TURNLOG_RETENTION_DAYS: "90",
      TURNLOG_TTL_SECONDS: "600",
      TURNLOG_WEBHOOK_SECRET: WEBHOOK_SECRET,
    });
    expect(await statusWith(adminToken)).toBe(401);
    expect(await statusWith(run.adminToken)).toBe(200);
    expect(await statusWith(laptopToken)).toBe(200);
  });

  test("a workers.dev address that was switched off stays off, and is not guessed at", async () => {
    const { account } = cloudflare;
    account.worker("turnlog").subdomain = { enabled: false, previews_enabled: false };
    const intercept = (route, proceed) =>
      route.endsWith("turnlog/subdomain") ? failure(500, 10013, "Try later") : proceed();
    const unsure = await cloudflare.deploy([], { intercept });
    expect([unsure.code, cloudflare.changes()]).toEqual([1, []]);
    expect(unsure.stderr).toContain("did not say whether the workers.dev address is on");

    const { version } = account.worker("turnlog");
    const run = await cloudflare.deploy([]);
    expect([run.code, run.stdout], run.stderr).toEqual([0, expect.stringContaining("stays off")]);
    expect(account.worker("turnlog").version).not.toBe(version);
    expect(run.stdout + run.stderr + run.commandLines + cloudflare.machineText()).not.toContain(API_TOKEN);

    const url = await account.workerUrl("turnlog");
    const checked = await cloudflare.deploy(["--url", url]);
    expect([checked.code, checked.stdout], checked.stderr).toEqual([0, expect.stringContaining(`URL       ${url}`)]);
    expect(account.worker("turnlog").subdomain.enabled).toBe(false);
  });

  test("a Worker that cannot be read is not taken for a missing one", async () => {
    const intercept = (route, proceed) =>
      route.endsWith("/deployments") ? failure(400, 10013, "Try later") : proceed();
    const run = await cloudflare.deploy([], { intercept });
    expect([run.code, run.stdout, cloudflare.changes()]).toEqual([1, "", []]);
    expect(run.stderr).toContain("Try later");
  });
});

describe("a first run that goes wrong", () => {
  useNewAccount();

  test("without a login it says how to get one", async () => {
    const run = await cloudflare.deploy([], { env: { CLOUDFLARE_API_TOKEN: undefined } });
    expect([run.code, cloudflare.requests]).toEqual([1, []]);
    expect(run.stderr).toContain("turnlog: You are not logged in to Cloudflare. Run this in a terminal, or set");
  });

  test("Ctrl+C leaves nothing in the temporary folder", async () => {
    const run = await cloudflare.deploy([], {
      intercept: () => cloudflare.running.signalGroup("SIGINT").then(() => null),
    });
    expect(run.code).toBe(130);
    expect(readdirSync(join(cloudflare.machine, "tmp"))).toEqual([]);
  });

  test("a failed upload stops it before any token is made", async () => {
    const intercept = (route, proceed) =>
      route.startsWith("PUT") ? failure(400, 10021, "Workers are resting") : proceed();
    const run = await cloudflare.deploy(["--name", "turnlog-eu"], { intercept });
    expect([run.code, run.stdout, cloudflare.account.workers.size]).toEqual([1, "", 0]);
    expect(run.stderr).toContain("Workers are resting");
  });

  test("the next run goes on, and an admin token in force has been shown though Cloudflare seemed to refuse it", async () => {
    const intercept = async (route, proceed) => {
      const response = await proceed();
      return route.endsWith("secrets-bulk") ? failure(504, 10013, "The gateway timed out") : response;
    };
    const run = await cloudflare.deploy(["--name", "turnlog-eu"], { intercept });
    expect(run.code).toBe(1);
    expect(await (await cloudflare.client(run.adminToken, "turnlog-eu")).list()).toEqual([]);
  });

  test("an older version that goes on answering is a failure, and an admin token that the operator gives is never printed", async () => {
    const token = "from-the-pipeline's-own-vault";
    const run = await cloudflare.deploy(["--name", "turnlog-eu", "--wait", "1", "--set", "TURNLOG_ADMIN_TOKEN"], {
      env: { TURNLOG_ADMIN_TOKEN: `${token}\n` },
      intercept: (route, proceed) =>
        route.endsWith("/health") ? Response.json({ status: "ok", version: "0.0.1" }) : proceed(),
    });
    expect([run.code, run.stdout]).toEqual([1, ""]);
    expect(run.stderr).toContain("not healthy yet. https://turnlog-eu.acme.workers.dev still runs version 0.0.1.");
    expect(run.stderr + run.commandLines).not.toContain(token);
    expect(cloudflare.account.variables("turnlog-eu")).toEqual({ TURNLOG_ADMIN_TOKEN: token });
  });
});

describe("an upgrade from the first release", () => {
  useNewAccount();

  test("moves the data of the bound database, whatever its name, and keeps it in that one's jurisdiction", async () => {
    const { account } = cloudflare;
    const token = "the-admin-token-of-the-first-release";
    const database = Object.assign(account.createDatabase("under-another-name"), { jurisdiction: "eu" });
    const { merge, prompt, response, id } = JSON.parse(RELEASES[0].read("export.ndjson").split("\n")[0]);
    await account.query(database.uuid, readFileSync(new URL("../support/first-release.sql", import.meta.url), "utf8"));
    const insert =
      "INSERT INTO exchanges VALUES (?, ?, 'r', 1, 1, 'complete', 'cursor', NULL, NULL, NULL, NULL, NULL, NULL, 0, 0, 0, 0, 0, NULL, 9, ?, ?, ?)";
    await account.query(database.uuid, insert, merge.started_at * 1024, id, JSON.stringify(merge), prompt, response);
    const bindings = [
      { type: "d1", name: "DB", database_id: database.uuid },
      { type: "durable_object_namespace", name: "TURNS", class_name: "TurnObject" },
      { type: "secret_text", name: "TURNLOG_ADMIN_TOKEN", text: token },
    ];
    account.upload("turnlog", { bindings }, undefined).subdomain = { enabled: true, previews_enabled: false };

    const run = await cloudflare.deploy(["--set", "TURNLOG_REGION=weur"]);
    expect(run.code, run.stderr).toBe(0);
    const changes = cloudflare.changes().map((route) => route.split("/").at(-1));
    expect([changes.slice(0, 2), changes.includes("query")]).toEqual([["secrets-bulk", "turnlog"], false]);
    expect(account.variables("turnlog")).toEqual({
      TURNLOG_ADMIN_TOKEN: token,
      TURNLOG_JURISDICTION: "eu",
      TURNLOG_REGION: "weur",
    });
    expect(await (await cloudflare.client(token)).list()).toMatchObject([{ id, prompt, response }]);
    expect((await account.query(database.uuid, "SELECT 1 FROM exchanges"))[0].results).toEqual([]);
  });
});
