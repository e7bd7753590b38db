// Every kind of caller, on every route and MCP tool.
import { beforeEach, expect, it } from "vitest";
import { ROLES } from "../../../schema/api/token.ts";
import { fingerprintLines } from "../../../schema/lines/fingerprint.ts";
import { app } from "../../../worker/http/app.ts";
import { turn } from "../../support/turn.ts";
import { told } from "../details/support.ts";
import { admin, idOf } from "../harness.ts";
import { configureSignIn, enrol, signIn, someone } from "../people/sessions.ts";

beforeEach(configureSignIn);

const SESSIONS = ROLES.map((role) => `${role} session`);
const LOGINS = ROLES.map((role) => `${role} login`);
const ADMINS = ["admin token", "admin session"];
const SENDERS = ["ingest token", "hook token", ...ADMINS];
const READERS = ["read token", "personal read token", "admin token", ...SESSIONS, ...LOGINS];
const COUNTERS = ["totals token", "personal totals token", ...READERS];
const OWNERS = ["admin token", ...SESSIONS];
const STRANGERS = ["nobody", "wrong token", "ended session"];
const KNOWN = [...SENDERS, ...COUNTERS];
const ANYONE = [...STRANGERS, ...KNOWN];

const SEES_ALL_TEXT = ["read token", ...ADMINS, "reader session", "reader login", "admin login"];
const SEES_ALL_TOTALS = [...SEES_ALL_TEXT, "totals token", "analyst session", "analyst login"];

/** Who may call each route. A route that is not here fails the first test. */
const ACCESS = {
  "GET /": ANYONE,
  "GET /health": ANYONE,
  "GET /openapi.json": ANYONE,
  "GET /turnlog.mjs": ANYONE,
  "GET /auth/session": ANYONE,
  "POST /auth/device": ANYONE,
  "POST /auth/device/token": ANYONE,
  "GET /v1/whoami": KNOWN,
  "POST /v1/events": SENDERS,
  "POST /v1/events/batch": SENDERS,
  "POST /v1/backfill": SENDERS,
  "GET /v1/exchanges": READERS,
  "GET /v1/exchanges/:id": READERS,
  "POST /v1/lines": READERS,
  "GET /v1/conversations": READERS,
  "GET /v1/conversations/:id": READERS,
  "GET /v1/export": READERS,
  "GET /v1/export?full=true": ADMINS,
  "GET /v1/stats": COUNTERS,
  "ALL /mcp": COUNTERS,
  "GET /v1/audit": READERS.filter((name) => name !== "read token"),
  "GET /v1/shares": READERS.filter((name) => name !== "read token"),
  "GET /v1/shares/choices": READERS,
  "POST /v1/shares": OWNERS,
  "DELETE /v1/shares/:id": OWNERS,
  "GET /v1/enrolments/:user_code": SESSIONS,
  "POST /v1/enrolments/:user_code": SESSIONS,
  "GET /v1/laptops": OWNERS,
  "DELETE /v1/laptops/:id": OWNERS,
  "DELETE /v1/exchanges": OWNERS,
  "DELETE /v1/exchanges?user=another": ADMINS,
  "DELETE /v1/exchanges/:id": OWNERS,
  "POST /v1/import": ADMINS,
  "GET /v1/status": ADMINS,
  "GET /v1/rejections": ADMINS,
  "POST /v1/status/acknowledge": ADMINS,
  "POST /v1/status/resume": ADMINS,
  "GET /v1/tokens": ADMINS,
  "POST /v1/tokens": ADMINS,
  "DELETE /v1/tokens/:id": ADMINS,
  "GET /v1/people": ADMINS,
  "POST /v1/people": ADMINS,
  "POST /v1/people/:user/release": ADMINS,
  "DELETE /v1/people/:user/entry": ADMINS,
  "PUT /v1/people/:user": ADMINS,
  "DELETE /v1/people/:user": ADMINS,
  // Last, since it ends those whom it lets in. Only a token that an admin made is refused.
  "POST /auth/logout": [...STRANGERS, ...SESSIONS, ...LOGINS],
};

/** These need a provider, and ask for no identity. */
const SIGN_IN = ["GET /auth/login", "GET /auth/callback"];

async function everyCaller(user = someone) {
  const ended = await signIn();
  await ended.must("POST", "/auth/logout");
  const callers = { nobody: admin.as(null), "wrong token": admin.as(`${admin.token}x`), "ended session": ended };
  for (const scope of ["ingest", "read", "totals", "admin"]) callers[`${scope} token`] = await admin.mint(scope);
  for (const scope of ["read", "totals"]) callers[`personal ${scope} token`] = await admin.mint(scope, user());
  for (const role of ROLES) {
    const browser = await signIn(role, user());
    const { hook, reading } = await enrol(browser);
    Object.assign(callers, { [`${role} session`]: browser, [`${role} login`]: reading, "hook token": hook });
  }
  expect(new Set(Object.keys(callers))).toEqual(new Set(ANYONE));
  return callers;
}

function mcp(client, method, params) {
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  return client.call("POST", "/mcp", { jsonrpc: "2.0", id: 1, method, params }, headers);
}

it("has every route in the table", () => {
  const isMiddleware = ({ method, path }) => method === "ALL" && (path.endsWith("*") || path === "/");
  const routes = app.routes.filter((route) => !isMiddleware(route) && !route.path.startsWith("/viewer/"));
  const listed = [...Object.keys(ACCESS), ...SIGN_IN].map((route) => route.split("?")[0]);
  expect(new Set(routes.map(({ method, path }) => `${method} ${path}`))).toEqual(new Set(listed));
});

it("lets in those that the table names, and no others", async () => {
  // An ended cookie waits for the registry's next answer, so it is tried on all routes at once.
  const { "ended session": ended, ...callers } = await everyCaller();
  const check = async (name, caller, [route, allowed]) => {
    const [method, path] = route.replace("ALL", "POST").replace(/:\w+/, "0".repeat(32)).split(" ");
    const { status } = await caller.call(method, path);
    if (allowed.includes(name)) expect([401, 403, 503], `${name}: ${route}`).not.toContain(status);
    else expect(status, `${name}: ${route}`).toBe(STRANGERS.includes(name) ? 401 : 403);
  };
  await Promise.all(Object.entries(ACCESS).map((row) => check("ended session", ended, row)));
  for (const row of Object.entries(ACCESS)) {
    for (const [name, caller] of Object.entries(callers)) await check(name, caller, row);
  }
});

it("shows another's text and totals to those that may see them, and everyone their own", async () => {
  const user = "secretive@example.com";
  const t = turn({ user_email: user, model: "secretive", workspace_roots: ["/secretive"] });
  await admin.sendAll([t.edit("/secretive/a.ts"), ...t.pair("secretive"), t.delegation({ task: "secretive" })]);
  const code = "const answer = computeTheAnswerOfThisVeryTurn(question);";
  const [{ fingerprint }] = fingerprintLines(code, []);
  const fingerprints = { source: "hooks", masks: "", files: [["a.ts", fingerprint]] };
  await admin.sendAll([
    {
      ...told("cursor", t.id),
      conversation_id: t.conversation,
      transcript: null,
      user_email: user,
      fingerprints,
    },
  ]);
  const question = { files: [{ paths: ["a.ts"], lines: [[fingerprint, code.length, null]] }] };
  const lines = ["lines", (client) => client.call("POST", "/v1/lines", question)];
  const get = (path) => [path, (client) => client.call("GET", `/v1/${path}`)];
  const tools = (inputs) =>
    Object.entries(inputs).map(([name, input]) => [
      name,
      (client) => mcp(client, "tools/call", { name, arguments: input }),
    ]);
  const textTools = tools({
    search_exchanges: { query: "secretive" },
    get_exchange: { id: idOf(t) },
    get_conversation: { id: t.conversation },
    why_file: { path: "a.ts" },
    why_lines: { path: "a.ts", text: code },
    list_conversations: {},
  });
  const totalsTools = tools({ get_totals: { group_by: "user" } });
  const { text: listed } = await mcp(admin, "tools/list");
  expect(listed.match(/"inputSchema"/g)).toHaveLength(textTools.length + totalsTools.length);

  const text = [
    ...["exchanges", "export", "conversations"].flatMap((path) => [path, `${path}?user=${user}`]),
    ...[`exchanges/${idOf(t)}`, "exchanges?q=s*", "exchanges?q=secretive&sort=relevance"],
    ...["", "?format=markdown", `?around=${idOf(t)}`].map((query) => `conversations/${t.conversation}${query}`),
  ].map(get);
  const totals = ["user", "model", "project&format=csv", `user&user=${user}`].map((by) => get(`stats?group_by=${by}`));
  const { "ended session": _, ...others } = await everyCaller();
  const owner = await signIn("member", user);
  const own = {
    session: owner,
    login: (await enrol(owner)).reading,
    token: await admin.mint("read", "Secretive@Example.com"),
  };
  for (const [questions, allowed] of [
    [[...text, lines, ...textTools], SEES_ALL_TEXT],
    [[...totals, ...totalsTools], SEES_ALL_TOTALS],
  ]) {
    for (const [question, ask] of questions) {
      for (const [name, caller] of Object.entries({ ...others, ...own })) {
        const isShown = (await ask(caller)).text.includes("secretive");
        expect(isShown, `${name}: ${question}`).toBe(name in own || allowed.includes(name));
      }
    }
  }
});

it("takes a change with a cookie only from the server's own origin", async () => {
  const { cookie } = await signIn("admin");
  for (const route of Object.keys(ACCESS).filter((name) => !/^GET|device/.test(name))) {
    const [method, path] = route.replace("ALL", "POST").split(" ");
    for (const origin of [undefined, "null", "https://a.turnlog.test", "http://turnlog.test", `${admin.url}.example`]) {
      const { status } = await admin.as(null).call(method, path, undefined, { cookie, ...(origin && { origin }) });
      expect(status, `${origin}: ${route}`).toBe(403);
    }
  }
});
