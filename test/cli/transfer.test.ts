import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, expect, onTestFinished, test } from "vitest";
import { LIMITS } from "../../schema/limits.ts";
import { removeDir, scratchDir, startWorker } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { relay, serveHttp } from "./support/http-server.ts";
import { startTurnlog, turnlog } from "./support/run.ts";

const PLAIN_LINES = 230;
/** With a pair, an outsize pair, a delegation and the plain lines: more than one page, and more than one batch. */
const ALL_LINES = PLAIN_LINES + 3;

let source = null;
let target = null;
let folder: string;

function line(generation_id, more = {}) {
  const started_at = "2026-12-01T10:00:00.000Z";
  return JSON.stringify({
    agent: "cursor",
    generation_id,
    prompt: "¿Qué? 漢字 🙂",
    response: "Sí.",
    started_at,
    ...more,
  });
}

const lines = (prefix, count) => Array.from({ length: count }, (_, index) => line(`${prefix}-${index}`));
const against = ({ url, token }) => ({ env: { TURNLOG_URL: url, TURNLOG_TOKEN: token }, cwd: folder });
const run = (server, args, input = "") => turnlog(args, { ...against(server), input });

/** The server behind a relay, which gives `fault` each request's number, a function that passes it on, and the request. */
async function behind(server, fault) {
  let count = 0;
  const proxy = await serveHttp((request) =>
    fault(++count, () => relay(request, request.url.replace(proxy.url, server.url)), request),
  );
  onTestFinished(() => proxy.close());
  return { url: proxy.url, token: server.token };
}

beforeAll(async () => {
  [source, target] = await Promise.all([startWorker(), startWorker()]);
  const t = turn({ user_email: "owner@example.com", conversation_id: "a & b" });
  await source.sendAll([...t.pair("Line one\r\n\u2028two", "Done."), t.edit("/a.ts"), t.stop(), t.delegation()]);
  // JSON spells each of these bytes as six, so the exported line is larger than a usual request may be.
  const outsize = "\u0001".repeat(LIMITS.halfBytes);
  await source.sendAll(turn().pair(outsize, outsize));
  const plain = lines("plain", PLAIN_LINES);
  while (plain.length > 0) await source.must("POST", "/v1/import", plain.splice(0, 50).join("\n"));
});
afterAll(() => Promise.all([source.stop(), target.stop()]));
beforeEach(() => {
  folder = scratchDir();
});
afterEach(() => removeDir(folder));

test("a round trip loses and doubles nothing, through lost replies and a page that breaks off", async () => {
  const breakOff = async (response) => {
    const start = (await response.text()).slice(0, 100);
    async function* body() {
      yield Buffer.from(start);
      throw new Error("the connection breaks");
    }
    return new Response(ReadableStream.from(body()), response);
  };
  const shaky = await behind(source, async (count, pass) => (count === 2 ? breakOff(await pass()) : pass()));
  const exported = await run(shaky, ["export", "--output", "my backup.ndjson"]);
  expect([exported.code, exported.stdout]).toEqual([0, ""]);
  expect(exported.stderr).toMatch(new RegExp(`Trying again[^]*Exported ${ALL_LINES} lines`));
  const path = join(folder, "my backup.ndjson");
  expect([readdirSync(folder), statSync(path).mode & 0o777]).toEqual([["my backup.ndjson"], 0o600]);
  const backup = readFileSync(path, "utf8");
  expect(backup === (await source.exportPages()).join("")).toBe(true);

  const deaf = await behind(target, async (count, pass) => (count === 2 ? pass().then(() => null) : pass()));
  expect(await run(deaf, ["import", "my backup.ndjson"])).toMatchObject({ code: 0 });
  const sorted = (text) => text.split("\n").sort().join("\n");
  expect(sorted((await run(target, ["export"])).stdout) === sorted(backup)).toBe(true);
  const again = await run(target, ["import"], backup);
  expect(again).toMatchObject({ code: 0, stdout: `0 imported, ${ALL_LINES} unchanged, 0 erased, 0 expired\n` });
});

test.for([
  ["size", () => new Response("<h1>Too large</h1>", { status: 413 })],
  ["CPU time", () => new Response("error code: 1102", { status: 503 })],
])("a batch or a page that fails for its %s shrinks", async ([name, refuse]) => {
  const sizes = [];
  const strict = await behind(target, async (_, pass, request) => {
    const limit = Number(new URL(request.url).searchParams.get("limit") ?? 200);
    sizes.push(request.body ? (await request.clone().text()).split("\n").length : limit);
    return sizes.at(-1) > 3 ? refuse() : pass();
  });
  const input = Array.from({ length: 10 }, (_, index) => line(`${name}-${index}`, { conversation_id: name }));
  expect((await run(strict, ["import"], input.join("\n"))).stdout).toMatch(/^10 imported, 0 unchanged/);
  expect(sizes.splice(0)).toEqual([10, 5, 3, 3, 3, 1]);
  const { stdout } = await run(strict, ["export", "--conversation-id", name]);
  expect(sizes.slice(0, 8)).toEqual([200, 100, 50, 25, 13, 7, 4, 2]);
  expect(stdout.split("\n")).toHaveLength(11);
  expect(stdout).toBe((await run(target, ["export", "--conversation-id", name])).stdout);
});

test("a line that is too large alone is named, after the lines before it are in", async () => {
  const strict = await behind(target, async (_, pass, request) =>
    (await request.clone().text()).includes("heavy-2") ? new Response(null, { status: 413 }) : pass(),
  );
  const { code, stderr } = await run(strict, ["import"], lines("heavy", 4).join("\n"));
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Line 3 of the input: .*too large.* Lines 1 to 2 are in/)]);
});

test("filters reach the server, and a bad or empty one is named", async () => {
  const flags = ["--user", "owner@example.com", "--conversation-id", "a & b", "--search", "two", "--since", "24h"];
  const records = (await run(source, ["export", ...flags])).stdout.trimEnd().split("\n").map(JSON.parse);
  expect(records.filter(({ type }) => !type)).toMatchObject([{ prompt: "Line one\r\n\u2028two" }]);
  expect(await run(source, ["export", "--since", "lately"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("since"),
  });
  expect(await run(source, ["export", "--user", ""])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("--user is empty"),
  });
});

test.for([
  ["a refusal", 1, () => new Response(null, { status: 403 })],
  ["Ctrl+C", 130, (running) => running.signalGroup("SIGINT").then(() => null)],
])("an export cut short by %s cannot pass for a whole one", async ([, code, cutShort]) => {
  const exportWith = async (...args) => {
    const server = await behind(source, (count, pass) => (count === 2 ? cutShort(running) : pass()));
    const running = startTurnlog(["export", "--until", "2026-12-02", ...args], against(server));
    return running.ended;
  };
  writeFileSync(join(folder, "backup"), "last night's");
  expect((await exportWith("-o", "backup")).code).toBe(code);
  expect([readdirSync(folder), readFileSync(join(folder, "backup"), "utf8")]).toEqual([["backup"], "last night's"]);

  const piped = await exportWith();
  expect(piped.code).toBe(code);
  const lastLine = piped.stdout.trimEnd().split("\n").length;
  const imported = await run(source, ["import", "-"], piped.stdout);
  expect([imported.code, imported.stderr]).toEqual([
    1,
    expect.stringContaining(`Line ${lastLine} of the input: The export failed here.`),
  ]);
});

test.for([
  ["broken JSON", '{"agent": "cur'],
  ["a bad field", line("bad", { started_at: "some day" })],
])("a line of %s is named by its number in a file from PowerShell, and the fixed file goes in", async ([name, bad]) => {
  const write = (last) => {
    const text = `\uFEFF\r\n${[...lines(name, 210), last].join("\r\n\r\n")}\r\n`;
    writeFileSync(join(folder, "old.ndjson"), text, "utf16le");
  };
  write(bad);
  const { code, stdout, stderr } = await run(target, ["import", "old.ndjson"]);
  expect([code, stdout]).toEqual([1, ""]);
  expect(stderr).toMatch(/^turnlog: Line 422 of old\.ndjson: (?!Line).* Lines 1 to 400 are in/m);
  write(line(`${name}-fixed`));
  expect((await run(target, ["import", "old.ndjson"])).stdout).toBe(
    "11 imported, 200 unchanged, 0 erased, 0 expired\n",
  );
  expect(await target.stored(`${name}-fixed`)).toMatchObject({ prompt: "¿Qué? 漢字 🙂" });
});

test.for([
  [
    `[${line("listed")}]`,
    1,
    "Line 1 of the input: This is JSON, but not one exchange a line. Pass the file through jq -c '.[]'",
  ],
  [JSON.stringify(JSON.parse(line("indented")), null, 2), 1, "Pass the file through jq -c .\n"],
  ["\uFEFF\r\n", 0, "Read nothing: the input is empty."],
])("an array, indented JSON and an empty file are each called what they are (%#)", async ([input, code, message]) => {
  expect(await run(target, ["import"], input)).toMatchObject({ code, stderr: expect.stringContaining(message) });
});

test.for([
  [["import", "nowhere.ndjson"], "Cannot read nowhere.ndjson (ENOENT)."],
  [["import", "."], "Cannot read . (EISDIR)."],
  [["export", "-o", "no/such/folder"], "Cannot write no/such/folder (ENOENT)."],
  [["export", "-o", "."], ". is not a plain file."],
])("%j names the file", async ([args, message]) => {
  expect(await run(source, args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
