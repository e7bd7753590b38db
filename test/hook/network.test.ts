import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { Schedule } from "../../hook/send/schedule.ts";
import { judge } from "../../hook/send/verdict.ts";
import { parseServerUrl } from "../../hook/system/http/server-url.ts";
import { eventually, run } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { findProgram, test as withLaptop } from "./setting.ts";
import { StandIn } from "./stand-in.ts";

const openssl = findProgram("openssl");

const test = withLaptop.extend({
  /** A server whose certificate no system trusts. */
  secure: async ({ bare }, use) => {
    const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(bare.scratch, name));
    const subject = ["-subj", "/CN=turnlog", "-addext", "subjectAltName=IP:127.0.0.1"];
    const newKey = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", key];
    await run(openssl, ["req", "-x509", ...newKey, ...subject, "-out", cert]);
    const server = await StandIn.start({ key: readFileSync(key), cert: readFileSync(cert) });
    await use(Object.assign(server, { certificate: cert }));
    await server.down();
  },
  proxy: async ({ task: _ }, use) => {
    const [seen, sockets] = [[], []];
    const proxy = createServer((request, response) => response.end(String(seen.push(request.headers))));
    proxy.on("connect", ({ url, headers }, client) => {
      seen.push(headers);
      const onward = connect(Number(url.split(":")[1]), "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      client.pipe(onward).pipe(client);
      sockets.push(...[client, onward].map((socket) => socket.on("error", () => {})));
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    await use({ host: `127.0.0.1:${proxy.address().port}`, seen });
    for (const socket of sockets) socket.destroy();
    proxy.close();
  },
});

const install = (laptop, { url, token }, env) => laptop.turnlogWith({ env }, "install", "--url", url, "--token", token);

describe.skipIf(!openssl).concurrent("over https", () => {
  test("an unknown certificate is refused, with what to do", async ({ bare, secure }) => {
    expect(await install(bare, secure)).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/NODE_EXTRA_CA_CERTS/),
    });
    expect(secure.requests).toEqual([]);
  });

  test("no variable turns the certificate's check off", async ({ bare, secure, proxy }) => {
    for (const HTTPS_PROXY of ["", proxy.host]) {
      const { stderr } = await install(bare, secure, { NODE_TLS_REJECT_UNAUTHORIZED: "0", HTTPS_PROXY });
      expect(stderr).toMatch(/self-signed certificate/);
    }
    expect([secure.requests.length, proxy.seen.length]).toEqual([0, 1]);
  });

  test("the proxy and certificates of the installing shell serve an editor without them", async ({
    bare,
    secure,
    proxy,
  }) => {
    const env = { HTTPS_PROXY: `dev:p%40ss@${proxy.host}`, NODE_EXTRA_CA_CERTS: secure.certificate };
    expect((await install(bare, secure, env)).code).toBe(0);
    await bare.must("install");
    proxy.seen.length = 0;
    await bare.fire(turn().prompt());
    await eventually(() => expect(secure.taken).toHaveLength(1));
    expect(proxy.seen).toMatchObject([{ "proxy-authorization": `Basic ${btoa("dev:p@ss")}` }]);
    expect(JSON.stringify(proxy.seen)).not.toContain(secure.token);
  });

  test("an editor's own proxy is used, and NO_PROXY goes around it", async ({ bare, secure, proxy }) => {
    await install(bare, secure, { SSL_CERT_FILE: secure.certificate });
    const env = { ...bare.env, https_proxy: `http://${proxy.host}` };
    expect((await bare.turnlogWith({ env: { ...env, NO_PROXY: "example.com,127.0.0.1" } }, "install")).code).toBe(0);
    expect(proxy.seen).toEqual([]);
    await install(bare, secure, { NO_PROXY: "", HTTPS_PROXY: "" });
    await bare.fire(turn().prompt(), { env });
    await eventually(() => expect(secure.taken).toHaveLength(1));
    expect(proxy.seen).toHaveLength(1);
  });
});

test("plain http never goes through a proxy", async ({ bare, server, proxy }) => {
  const url = `http://${proxy.host}`;
  const env = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NODE_USE_ENV_PROXY: "1" };
  expect((await install(bare, server, env)).code).toBe(0);
  expect(proxy.seen).toEqual([]);
});

describe("a server's URL", () => {
  test.for([
    [" https://Log.Example.com:443/ \n", "https://log.example.com"],
    ["log.example.com", "https://log.example.com"],
    ["https://example.com/turnlog/v1/events?agent=x", "https://example.com/turnlog"],
    ["localhost:8787", "http://localhost:8787"],
    ["http://[::1]:8787/", "http://[::1]:8787"],
  ])("%j is %s", ([typed, url]) => expect(parseServerUrl(typed)).toBe(url));

  test.for([
    ["http://example.com", /loopback only/],
    ["http://127.0.0.1.example.com", /loopback only/],
    ["https://dev:secret@example.com", /no name or password/],
    ["ftp://example.com", /server's address/],
    ["", /server's address/],
  ])("%j is refused", ([typed, cause]) => expect(() => parseServerUrl(typed)).toThrow(cause));
});

test.for([
  [503, "error code: 1102", /CPU or memory limit.*Workers Paid/, false],
  [503, '<h1>Error <span class="cf-error-code">1102</span></h1>', /error 1102/, false],
  [503, '{"status":503,"error_code":1102}', /error 1102/, false],
  [429, "error code: 1027", /error 1027.*midnight UTC/, true],
  [502, "Ray ID 1102", /not turnlog's/, false],
])("the answer %i %s is named, and the event kept", ([status, text, cause, isGeneral]) => {
  const verdict = judge({ status, headers: {}, text }, 0);
  expect(verdict).toMatchObject({ kind: "failed", cause: expect.stringMatching(cause), isGeneral });
});

describe("retries", () => {
  const outage = { sent: 0, refused: 0, isOutage: true, failure: { retryAfterMs: null } };

  function delays(jitter) {
    const schedule = new Schedule(0);
    return Array.from({ length: 30 }, () => {
      schedule.noteResult(outage, 0, jitter);
      return schedule.nextAt;
    });
  }

  test("back off to ten minutes, with jitter", () => {
    expect([delays(1)[0], delays(1)[1], delays(1).at(-1)]).toEqual([500, 800, 600_000]);
    expect(delays(0)).toEqual(delays(1).map((delay) => delay / 2));
  });

  test("come forward for a new event, but not within two seconds", () => {
    const schedule = new Schedule(0);
    for (let pass = 0; pass < 20; pass++) schedule.noteResult(outage, 0, 1);
    expect(schedule.due(5000)).toBeNull();
    schedule.noteArrival();
    expect([schedule.due(1999), schedule.due(2000)]).toEqual([null, "all"]);
  });

  test.for([
    ["7", 7000],
    ["Thu, 01 Jan 1970 00:00:09 GMT", 9000],
    ["99999999", 3_600_000],
    ["soon", null],
  ])("read Retry-After: %s", ([retryAfter, retryAfterMs]) => {
    expect(judge({ status: 429, headers: { "retry-after": retryAfter }, text: "" }, 0)).toMatchObject({ retryAfterMs });
  });
});
