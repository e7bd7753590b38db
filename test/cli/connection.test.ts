import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { retryDelayMs } from "../../cli/common/retry-delay.ts";
import { freePort, ROOT } from "../support/server.ts";
import { serveHttp } from "./support/http-server.ts";
import { turnlog } from "./support/run.ts";

const ENV = { TURNLOG_STATE_DIR: join(ROOT, "no-such-folder"), TURNLOG_TOKEN: "made-up" };

function problem(status, code, headers = {}) {
  return Response.json(
    { type: "about:blank", title: code, status, code, detail: `It is ${code}.` },
    { status, headers },
  );
}

/** A server that gives these answers in turn. */
async function answering(...answers) {
  const seen = [];
  const server = await serveHttp((request) => {
    seen.push({ method: request.method, path: request.url.slice(server.url.length), at: performance.now() });
    return answers.shift();
  });
  onTestFinished(() => server.close());
  const run = (args, env = {}) => turnlog(args, { env: { ...ENV, TURNLOG_URL: server.url, ...env }, input: "{}" });
  return { url: server.url, seen, run };
}

test.for([
  ["http://turnlog.invalid", "for loopback only"],
  ["http://127.0.0.1.invalid", "for loopback only"],
  ["", "--url must be the server's address"],
])("the URL '%s' is refused", async ([url, message]) => {
  const { code, stderr } = await turnlog(["token", "list", "--url", url], { env: ENV });
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

test("a server that is not running is named at once", async () => {
  const url = `http://127.0.0.1:${await freePort()}`;
  const { code, stderr } = await turnlog(["token", "list", "--url", url], { env: ENV });
  expect([code, stderr]).toEqual([1, expect.stringMatching(`^turnlog: ${url} did not answer \\(ECONNREFUSED\\).*\n$`)]);
});

test("https goes through the proxy, which is not shown the token", async () => {
  const seen = [];
  const proxy = createServer().on("connect", (request, socket) => {
    seen.push([request.url, request.headers.authorization]);
    socket.end("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => proxy.close());
  const [proxyHost, serverHost] = [`127.0.0.1:${proxy.address().port}`, `127.0.0.1:${await freePort()}`];
  const env = { ...ENV, TURNLOG_URL: `https://${serverHost}`, HTTPS_PROXY: `http://${proxyHost}` };
  const { code, stderr } = await turnlog(["token", "list"], { env });
  expect([code, stderr]).toEqual([1, expect.stringContaining(`through the proxy ${proxyHost}`)]);
  expect(seen).toEqual([[serverHost, undefined]]);
});

test("the local server's admin token goes to no other server", async () => {
  const { run, seen } = await answering();
  const { code, stderr } = await run(["token", "list"], { TURNLOG_TOKEN: "", TURNLOG_ADMIN_TOKEN: "a".repeat(24) });
  expect([code, stderr, seen]).toEqual([1, expect.stringContaining("Set TURNLOG_TOKEN"), []]);
});

test.for([[["token", "list"]], [["export"]], [["import"]]])(
  "%j follows no redirect and believes no portal",
  async ([args]) => {
    const elsewhere = await answering();
    const { run } = await answering(
      Response.redirect(`${elsewhere.url}/sign-in`, 307),
      new Response("<h1>Wi-Fi</h1>\n"),
    );
    expect(await run(args)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`redirects to ${elsewhere.url}`),
    });
    expect(elsewhere.seen).toEqual([]);
    expect(await run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining("is not turnlog's") });
  },
);

test("an export's link to another host is followed on the given one", async () => {
  const elsewhere = await answering();
  const page = (text, more) => new Response(text, { headers: { "content-type": "application/x-ndjson", ...more } });
  const link = `<${elsewhere.url}/v1/export?cursor=a%2Bb>; rel="next"`;
  const { run, seen } = await answering(page("", { link }), page("{}\n"));
  expect(await run(["export"])).toMatchObject({ code: 0, stdout: "{}\n" });
  expect([seen[1].path, elsewhere.seen]).toEqual(["/v1/export?cursor=a%2Bb", []]);
});

test("it waits as long as Retry-After asks, and tries again after a lost reply", async () => {
  const { run, seen } = await answering(
    null,
    problem(429, "rate_limited", { "retry-after": "2" }),
    Response.json({ tokens: [] }),
  );
  expect(await run(["token", "list", "--json"])).toMatchObject({ code: 0, stdout: '{"tokens":[]}\n' });
  expect(seen[2].at - seen[1].at).toBeGreaterThan(1900);
});

test.for([
  [401, "unauthorized"],
  [503, "not_configured"],
])("a %i %s is not tried again", async ([status, code]) => {
  const { run } = await answering(problem(status, code));
  expect(await run(["token", "list"])).toMatchObject({ code: 1, stderr: `turnlog: It is ${code}.\n` });
});

test("Cloudflare's spent quota is named, and not tried again", async () => {
  const { run, seen } = await answering(new Response("error code: 1027", { status: 429 }));
  expect(await run(["export"])).toMatchObject({ code: 1, stderr: expect.stringMatching(/1027.*midnight UTC/) });
  expect(seen).toHaveLength(1);
});

test("export --full asks for everything, takes no filter, and names a server that is too old", async () => {
  const refusal = { type: "about:blank", title: "Bad", status: 400, code: "invalid_parameter" };
  const { run, seen } = await answering(Response.json({ ...refusal, detail: 'Unknown: "full".' }, { status: 400 }));
  expect((await run(["export", "--full", "--since", "7d"])).stderr).toContain("cannot be used with --since");
  expect(await run(["export", "--full"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Upgrade the server"),
  });
  expect(seen.map(({ path }) => path)).toEqual(["/v1/export?full=true"]);
});

test("a token is never made twice", async () => {
  const { run, seen } = await answering(Response.json({ tokens: [] }), null);
  expect(await run(["token", "create", "ci"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("may have been made"),
  });
  expect(seen.map(({ method }) => method)).toEqual(["GET", "POST"]);
});

test("delays double, follow Retry-After in both its forms, and end", () => {
  const now = Date.parse("2026-12-01T10:00:00Z");
  expect([1, 2, 7, 8].map((failures) => retryDelayMs(failures, null, now))).toEqual([500, 1000, 32_000, null]);
  const asked = ["0", "300", "301", "Tue, 01 Dec 2026 10:00:09 GMT", "Tue, 01 Dec 2026 09:00:00 GMT", "soon"];
  expect(asked.map((header) => retryDelayMs(1, header, now))).toEqual([0, 300_000, null, 9000, 500, 500]);
});
