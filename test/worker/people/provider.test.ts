// Providers that are down, wrongly set up, or give answers that must not be believed.
import { generateKeyPairSync, sign } from "node:crypto";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { turn } from "../../support/turn.ts";
import { admin, advance, configure, logged, SECOND } from "../harness.ts";
import { configureSignIn, someone } from "./sessions.ts";

beforeEach(configureSignIn);

const [KEYS, OTHER_KEYS] = [1, 2].map(() => generateKeyPairSync("rsa", { modulusLength: 2048 }));
const browser = admin.as(null);
const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

let provider = null;
beforeEach(() => {
  provider = { issuer: "https://provider.test", key: KEYS.privateKey, claims: {}, userinfo: {}, answers: {} };
  vi.stubGlobal("fetch", async (url) => {
    const { issuer, nonce, key, claims, userinfo, answers } = provider;
    const step = new URL(url).pathname.split("/").at(-1);
    if (answers[step]) return answers[step]();
    if (step === "jwks") return Response.json({ keys: [KEYS.publicKey.export({ format: "jwk" })] });
    if (step === "userinfo") return Response.json({ sub: "s", ...userinfo });
    if (step !== "token") {
      const endpoints = ["authorization", "token", "userinfo"].map((name) => [`${name}_endpoint`, `${issuer}/${name}`]);
      return Response.json({
        issuer,
        jwks_uri: `${issuer}/jwks`,
        ...Object.fromEntries(endpoints),
        ...provider.metadata,
      });
    }
    const iat = Math.floor(Date.now() / 1000);
    const usual = { iss: issuer, aud: "turnlog", sub: "s", iat, exp: iat + 60, nonce };
    const signed = `${encode({ alg: "RS256" })}.${encode({ ...usual, email: "a@example.com", email_verified: true, ...claims })}`;
    const id_token = `${signed}.${sign("sha256", Buffer.from(signed), key).toString("base64url")}`;
    return Response.json({ access_token: "t", token_type: "Bearer", id_token });
  });
});

/** The server's last answer. `change` is given the callback's query and headers. */
async function signIn({ returnTo = "/", change = () => {} } = {}) {
  const start = await browser.call("GET", `/auth/login?return_to=${encodeURIComponent(returnTo)}`);
  if (start.status !== 302) return start;
  const asked = new URL(start.headers.get("location")).searchParams;
  provider.nonce = asked.get("nonce");
  const query = { code: "c", state: asked.get("state") };
  const headers = { cookie: start.headers.get("set-cookie").split(";")[0] };
  change(query, headers);
  return browser.call("GET", `/auth/callback?${new URLSearchParams(query)}`, undefined, headers);
}

const sessionOf = ({ headers }) => headers.getSetCookie().find((cookie) => cookie.includes("turnlog_session"));

async function expectRefusal(answer, cause) {
  expect([answer.status >= 400, answer.headers.get("content-type"), sessionOf(answer)]).toEqual([
    true,
    expect.stringContaining("text/html"),
    undefined,
  ]);
  expect(answer.text).toContain(cause);
  expect(answer.text + logged.join()).not.toContain("made-up");
  await admin.sendAll([turn().prompt()]);
}

it("sets a cookie that scripts, plain http and neighbouring sites cannot touch", async () => {
  const [name, ...attributes] = sessionOf(await signIn()).split("; ");
  expect(name).toMatch(/^__Host-turnlog_session=/);
  expect(attributes.sort()).toEqual(["HttpOnly", "Max-Age=43200", "Path=/", "SameSite=Lax", "Secure"]);
});

it.each([
  ["/#/exchanges/a?q=x%20y", "/#/exchanges/a?q=x%20y"],
  ["https://turnlog.test/#/usage", "/#/usage"],
  ["/.//elsewhere.test", "//elsewhere.test"],
  ...["//elsewhere.test", "/\\elsewhere.test", "/\t/elsewhere.test", "https://turnlog.test.elsewhere.test"].map(
    (link) => [link, "/"],
  ),
  ...["https://turnlog.test@elsewhere.test", "blob:https://turnlog.test/a", "javascript:1", "https://"].map((link) => [
    link,
    "/",
  ]),
])("returns from %j to %j on this origin", async (returnTo, path) => {
  expect((await signIn({ returnTo })).headers.get("location")).toBe(admin.url + path);
});

it.each([
  [{ nonce: "another" }, "nonce"],
  [{ aud: "another" }, "audience"],
  [{ iss: "https://another.test" }, "issuer"],
  [{ exp: 1 }, "expiration"],
  [{ email_verified: false, xms_edov: true }, "not verified"],
  [{ email_verified: "false" }, "not verified"],
  [{ email: "\u212Aim@example.com" }, "not verified"],
  [{ email: undefined }, "no e-mail address"],
  ...["a@sub.example.com", "a@example.com.test", "a@example.com@b.test", "b.test@a@example.com", "example.com"].map(
    (email) => [{ email }, "not in a domain"],
  ),
  [{ email: "<b>@b.test" }, "&lt;b&gt;@b.test"],
])("refuses an ID token with %j", async (claims, cause) => {
  provider.claims = claims;
  await expectRefusal(await signIn(), cause);
});

it("refuses an ID token that another key signed", async () => {
  provider.key = OTHER_KEYS.privateKey;
  await expectRefusal(await signIn(), "signature");
});

it.each([
  ["Entra", { claims: { email_verified: undefined, xms_edov: true } }, true],
  [
    "Entra without its optional claim",
    { claims: { email_verified: undefined }, userinfo: { email: "a@example.com" } },
    false,
  ],
  ["Okta", { claims: { email_verified: undefined }, userinfo: { email: "a@example.com", email_verified: true } }, true],
  [
    "a verification of another address",
    { claims: { email_verified: undefined }, userinfo: { email: "a@b.test", email_verified: true } },
    false,
  ],
  ["Google Workspace", { issuer: "https://accounts.google.com", claims: { hd: "example.com" } }, true],
  ["another Google Workspace", { issuer: "https://accounts.google.com", claims: { hd: "elsewhere.test" } }, false],
  ["a private Google account", { issuer: "https://accounts.google.com" }, false],
])("reads the claims of %s", async (_, given, isLetIn) => {
  configure({ TURNLOG_OIDC_ISSUER: Object.assign(provider, given).issuer });
  expect((await signIn()).status).toBe(isLetIn ? 302 : 403);
});

it.each([
  ["another browser", (_, headers) => Object.assign(headers, { cookie: "" }), "another browser"],
  ["another state", (query) => Object.assign(query, { state: "another" }), "another browser"],
  ["a refusal", (query) => Object.assign(query, { error: "access_denied" }), "access_denied"],
])("explains a callback with %s", async (_, change, cause) => {
  await expectRefusal(await signIn({ change }), cause);
});

it.each([
  ["openid-configuration", () => Promise.reject(new Error("Network connection lost.")), "did not answer"],
  ["openid-configuration", () => new Response("", { status: 502 }), "is down: it answered 502"],
  ["openid-configuration", () => new Response("", { status: 404 }), "TURNLOG_OIDC_ISSUER"],
  ["openid-configuration", () => new Response("<html>"), "TURNLOG_OIDC_ISSUER"],
  ["openid-configuration", () => Response.json({ issuer: "https://provider.test/{tenant}" }), "TURNLOG_OIDC_ISSUER"],
  ["openid-configuration", () => Response.json({ issuer: "https://provider.test" }), "no https address"],
  ["token", () => Response.json({ error: "invalid_client" }, { status: 401 }), "TURNLOG_OIDC_CLIENT_SECRET"],
  ["token", () => new Response("", { status: 401, headers: { "www-authenticate": "Basic" } }), "CLIENT_SECRET"],
  ["token", () => Response.json({ error: "invalid_grant" }, { status: 400 }), "too old"],
  ["token", () => new Response("", { status: 503 }), "is down"],
])("explains a bad answer at %s: %#", async (step, answer, cause) => {
  provider.answers[step] = answer;
  await expectRefusal(await signIn(), cause);
});

it.each([
  ["TURNLOG_OIDC_ISSUER", ""],
  ["TURNLOG_OIDC_ISSUER", "provider.test"],
  ["TURNLOG_OIDC_ISSUER", "http://127.0.0.1.provider.test"],
  ["TURNLOG_OIDC_CLIENT_SECRET", ""],
  ["TURNLOG_OIDC_DOMAINS", ""],
  ["TURNLOG_OIDC_DOMAINS", ","],
  ["TURNLOG_ADMINS", "boss"],
  ["TURNLOG_DEFAULT_ROLE", "admin"],
])("names %s when it is %j, and still takes events", async (name, value) => {
  configure({ [name]: value });
  await expectRefusal(await signIn(), name);
  expect((await browser.call("POST", "/auth/device", { machine: "m" })).json.detail).toContain(name);
});

it("takes settings as people paste them", async () => {
  configure({
    TURNLOG_OIDC_ISSUER: " https://provider.test/.well-known/openid-configuration\n",
    TURNLOG_OIDC_DOMAINS: "b.test, @Example.com,",
    TURNLOG_ADMINS: "b@b.test; A@example.com",
  });
  const cookie = sessionOf(await signIn()).split(";")[0];
  expect((await browser.call("GET", "/auth/session", undefined, { cookie })).json.identity.role).toBe("admin");
});

it.each([
  [{}, "login"],
  [{ metadata: { prompt_values_supported: ["login", "select_account"] } }, "select_account"],
  [{ issuer: "https://accounts.google.com" }, "select_account"],
  [{ issuer: "https://login.microsoftonline.com/tenant/v2.0" }, "select_account"],
])("after a refused address, Try again asks %j for another account", async (given, prompt) => {
  configure({ TURNLOG_OIDC_ISSUER: Object.assign(provider, given, { claims: { email: "a@b.test" } }).issuer });
  const promptAt = async (path) =>
    new URL((await browser.call("GET", path)).headers.get("location")).searchParams.get("prompt");
  const [, again] = /href="([^"]+)">Try again/.exec((await signIn()).text);
  expect([await promptAt("/auth/login"), await promptAt(again.replaceAll("&amp;", "&"))]).toEqual([null, prompt]);
});

describe("an address", () => {
  const signInAs = (email, sub) => {
    provider.claims = { email, sub };
    return signIn();
  };
  const getWith = (answer, path) => browser.call("GET", path, undefined, { cookie: sessionOf(answer).split(";")[0] });
  const release = (user, same_person) => admin.call("POST", `/v1/people/${user}/release`, { same_person });

  it("goes to someone else only once it is erased and released, with nothing of its last holder", async () => {
    const user = someone();
    await admin.must("PUT", `/v1/people/${user}`, { role: "admin" });
    const [first, token] = [await signInAs(user, "leaver"), await admin.mint("read", user)];
    await admin.sendAll(turn({ user_email: user }).pair());
    const backup = await admin.exportPages("?full=true");
    await admin.must("DELETE", `/v1/people/${user}`);
    await admin.must("PUT", `/v1/people/${user}`, { role: "admin" });
    await expectRefusal(await signInAs(user, "newcomer"), "ask an admin to release it");
    expect((await release(user, false)).json).toMatchObject({ status: 409, detail: expect.stringContaining("Erase") });
    await admin.must("DELETE", `/v1/exchanges?user=${user}`);
    configure({ TURNLOG_ADMINS: user });
    expect((await release(user, false)).json.detail).toContain("TURNLOG_ADMINS");
    configure({ TURNLOG_ADMINS: "" });
    const [last, lastToken] = [await signInAs(user, "leaver"), await admin.mint("read", user)];
    advance(SECOND);
    expect((await release(user, false)).json).toMatchObject({ role: "member", is_pinned: false, tokens: 0 });
    for (const page of backup) await admin.must("POST", "/v1/import", page);

    const next = await signInAs(user, "newcomer");
    expect((await getWith(next, "/v1/whoami")).json.role).toBe("member");
    expect((await getWith(next, "/v1/exchanges")).json.exchanges).toEqual([]);
    expect((await getWith(next, "/v1/audit?action=sign_in,erase")).json.entries).toHaveLength(1);
    const old = [
      ...[first, last].map((one) => getWith(one, "/v1/whoami")),
      ...[token, lastToken].map((one) => one.call("GET", "/v1/whoami")),
    ];
    expect((await Promise.all(old)).map(({ status }) => status)).toEqual([401, 401, 401, 401]);
    await expectRefusal(await signInAs(user, "leaver"), "another account");
  });

  it("goes to the same person's new account with their exchanges and role", async () => {
    const user = someone();
    await admin.must("PUT", `/v1/people/${user}`, { role: "analyst" });
    await signInAs(user, "old");
    await admin.sendAll(turn({ user_email: user }).pair());
    expect((await release(user, true)).json).toMatchObject({ role: "analyst", is_pinned: false });
    expect((await getWith(await signInAs(user, "new"), "/v1/exchanges")).json.exchanges).toHaveLength(1);
  });

  it("stays pinned through a backup", async () => {
    const [user, restored] = [someone(), someone()];
    await signInAs(user, "first");
    const lines = (await admin.exportPages("?full=true")).join("").split("\n");
    const line = lines.find((each) => each.includes('"type":"person"') && each.includes(user));
    await admin.must("POST", "/v1/import", line.replace(user, restored));
    expect([(await signInAs(restored, "second")).status, (await signInAs(restored, "first")).status]).toEqual([
      403, 302,
    ]);
  });

  it.each([
    ["the provider", {}, { TURNLOG_OIDC_ISSUER: "https://next.test" }, 302],
    [
      "the client, where each has its own subjects",
      { subject_types_supported: ["pairwise"] },
      { TURNLOG_OIDC_CLIENT_ID: "next" },
      302,
    ],
    [
      "the client, where subjects stay",
      { subject_types_supported: ["public"] },
      { TURNLOG_OIDC_CLIENT_ID: "next" },
      403,
    ],
  ])("is pinned anew, or not, when the operator changes %s", async (_, metadata, settings, status) => {
    const email = someone();
    provider.metadata = metadata;
    await signInAs(email, "before");
    configure(settings);
    provider.issuer = settings.TURNLOG_OIDC_ISSUER ?? provider.issuer;
    provider.claims = { email, sub: "after", aud: settings.TURNLOG_OIDC_CLIENT_ID ?? "turnlog" };
    expect((await signIn()).status).toBe(status);
  });
});
