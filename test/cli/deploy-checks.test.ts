import { expect, test } from "vitest";
import { planDeploy } from "../../cli/server/deploy/plan.ts";
import { readSettingChanges } from "../../cli/server/deploy/setting-changes.ts";

const SECRET = "whsec_bWFkZS11cA==";
const CONFIG = {
  name: "turnlog",
  d1_databases: [{ binding: "DB" }],
  durable_objects: { bindings: [{ name: "TURNS" }] },
};
const worker = (...more) => [{ name: "TURNS", type: "durable_object_namespace" }, ...more];
const secret = (name) => ({ name, type: "secret_text" });

test("a value comes from after the first =, or from the environment", () => {
  const set = ["TURNLOG_OTLP_URL=https://example.com/v1/traces?team=a", "TURNLOG_OTLP_HEADERS"];
  const environment = { TURNLOG_OTLP_HEADERS: "key=a==\r\n", TURNLOG_TTL_SECONDS: "5" };
  expect(readSettingChanges({ set, unset: ["TURNLOG_RETENTION_DAYS"] }, environment)).toEqual({
    TURNLOG_OTLP_URL: "https://example.com/v1/traces?team=a",
    TURNLOG_OTLP_HEADERS: "key=a==",
    TURNLOG_RETENTION_DAYS: null,
  });
});

test.for([
  [{ set: [`TURNLOG_WEBHOOK_SECRET=${SECRET}`] }, "TURNLOG_WEBHOOK_SECRET is a secret"],
  [{ set: [`TURNLOG_OIDC_CLIENT_SECRET=${SECRET}`] }, "TURNLOG_OIDC_CLIENT_SECRET is a secret"],
  [{ set: ["TURNLOG_OIDC_ISSUER=http://id.example.com"] }, "TURNLOG_OIDC_ISSUER must be https"],
  [{ set: ["TURNLOG_OIDC_DOMAINS=*"] }, "TURNLOG_OIDC_DOMAINS must be domains"],
  [{ set: ["TURNLOG_DEFAULT_ROLE=admin"] }, "TURNLOG_DEFAULT_ROLE must be member"],
  [{ set: [SECRET] }, "That is not a setting"],
  [{ set: ["TURNLOG_RETENTION=5"] }, "TURNLOG_RETENTION is not a setting"],
  [{ set: ["TURNLOG_RETENTION_DAYS=0"] }, "TURNLOG_RETENTION_DAYS must be a number of days above 0"],
  [{ set: ["TURNLOG_RETENTION_DAYS="] }, "found no value after the ="],
  [{ set: ["TURNLOG_OTLP_HEADERS"] }, "found no value in the environment"],
  [{ set: ["TURNLOG_TTL_SECONDS=5"], unset: ["TURNLOG_TTL_SECONDS"] }, "is both set and unset"],
  [{ unset: ["TURNLOG_ADMIN_TOKEN"] }, "cannot be unset"],
  [{ set: ["TURNLOG_ADMIN_TOKEN"], rotateAdminToken: true }, "Choose one"],
])("%j is refused, and no secret is quoted", ([options, message]) => {
  const read = () => readSettingChanges(options, { TURNLOG_ADMIN_TOKEN: "a".repeat(24) });
  expect(read).toThrow(message);
  expect(read).not.toThrow(SECRET.slice(6, -2));
});

test("a webhook always has its secret, whichever of the two Cloudflare holds", () => {
  const setUrl = { TURNLOG_WEBHOOK_URL: "https://example.com/hook" };
  const both = worker(secret("TURNLOG_WEBHOOK_URL"), secret("TURNLOG_WEBHOOK_SECRET"));
  expect(() => planDeploy(CONFIG, [], null, setUrl)).toThrow("TURNLOG_WEBHOOK_SECRET must be set");
  expect(() => planDeploy(CONFIG, [], both, { TURNLOG_WEBHOOK_SECRET: null })).toThrow("SECRET must be set");
  expect(planDeploy(CONFIG, [], both, setUrl).changes).toEqual(setUrl);
  const neither = { TURNLOG_WEBHOOK_URL: null, TURNLOG_WEBHOOK_SECRET: null };
  expect(planDeploy(CONFIG, [], both, neither)).toMatchObject({ changes: neither, settingNames: [] });
});

test.for([
  [23, false],
  [24, true],
  [64, true],
  [65, false],
])("a webhook's secret of %i bytes is taken: %s", ([bytes, isTaken]) => {
  const TURNLOG_WEBHOOK_SECRET = `whsec_${Buffer.alloc(bytes, 7).toString("base64")}`;
  const read = () => readSettingChanges({ set: ["TURNLOG_WEBHOOK_SECRET"] }, { TURNLOG_WEBHOOK_SECRET });
  if (isTaken) expect(read()).toEqual({ TURNLOG_WEBHOOK_SECRET });
  else expect(read).toThrow("must encode 24 to 64 bytes");
});

test("an issuer always has its client and its domains, whichever of them Cloudflare holds", () => {
  const issuer = { TURNLOG_OIDC_ISSUER: "https://id.example.com" };
  const rest = ["CLIENT_ID", "CLIENT_SECRET", "DOMAINS"].map((name) => secret(`TURNLOG_OIDC_${name}`));
  const all = worker(secret("TURNLOG_OIDC_ISSUER"), ...rest);
  expect(() => planDeploy(CONFIG, [], worker(...rest.slice(0, 2)), issuer)).toThrow("TURNLOG_OIDC_DOMAINS is not set");
  expect(() => planDeploy(CONFIG, [], all, { TURNLOG_OIDC_CLIENT_SECRET: null })).toThrow("SECRET is not set");
  expect(planDeploy(CONFIG, [], worker(...rest), issuer).changes).toEqual(issuer);
  expect(planDeploy(CONFIG, [], all, { TURNLOG_OIDC_ISSUER: null }).changes).toEqual({ TURNLOG_OIDC_ISSUER: null });
});

test("unsetting what is not set changes nothing", () => {
  expect(planDeploy(CONFIG, [], worker(), { TURNLOG_RETENTION_DAYS: null }).changes).toEqual({});
});

test("another project's Worker is never replaced", () => {
  expect(() => planDeploy(CONFIG, [], [secret("STRIPE_KEY")], {})).toThrow("that is not turnlog");
});

test("a plain variable from the dashboard is not fought over", () => {
  const live = worker({ name: "TURNLOG_TTL_SECONDS", type: "plain_text" });
  expect(() => planDeploy(CONFIG, [], live, { TURNLOG_TTL_SECONDS: null })).toThrow("Change or remove it there");
});

test.for(["id", "database_id"])("the database bound by %s outranks the one with the Worker's name", (field) => {
  const databases = [
    { uuid: "1", name: "turnlog" },
    { uuid: "2", name: "turnlog-2027" },
  ];
  expect(planDeploy(CONFIG, databases, worker({ name: "DB", type: "d1", [field]: "2" }), {}).database.uuid).toBe("2");
  expect(planDeploy(CONFIG, databases, null, {}).database.uuid).toBe("1");
});

test("a database's jurisdiction becomes the store's, and no flag takes the data out of it", () => {
  const databases = [{ uuid: "1", name: "turnlog", jurisdiction: "eu" }];
  expect(planDeploy(CONFIG, databases, worker(), {}).changes).toEqual({ TURNLOG_JURISDICTION: "eu" });
  expect(planDeploy(CONFIG, databases, worker(secret("TURNLOG_JURISDICTION")), {}).changes).toEqual({});
  for (const value of ["none", "us", null]) {
    expect(() => planDeploy(CONFIG, databases, worker(), { TURNLOG_JURISDICTION: value })).toThrow(
      "is in the jurisdiction eu",
    );
  }
});
