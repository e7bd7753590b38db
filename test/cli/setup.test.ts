// One home goes through the life of a local server, so these tests run in order.

import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { Client as McpClient } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { isRunning } from "../../hook/system/disk/lock.mjs";
import { readLocalServer } from "../../hook/system/local-server.ts";
import { Client } from "../support/client.ts";
import { eventually, Laptop, run } from "../support/laptop.ts";
import { CLI, Server } from "../support/server.ts";
import { writeTranscript } from "../support/transcripts.ts";
import { turn } from "../support/turn.ts";

const laptop = new Laptop({ homeName: "Dev O'Test é" });
afterAll(async () => {
  await laptop.turnlog("uninstall");
  await laptop.remove();
});

async function cli(args, env = {}) {
  const result = await run(process.execPath, [CLI, ...args], { env: { ...laptop.env, ...env }, cwd: laptop.home });
  expect(result.code, result.stdout + result.stderr).toBe(0);
  return result;
}

const saved = (name) => JSON.parse(laptop.read(`.turnlog/${name}.json`));
const serverPid = () => Number.parseInt(readFileSync(laptop.files.server.ready, "utf8"), 10);
const found = async (word) => JSON.parse((await laptop.must("search", word, "--json")).stdout).exchanges;

test("sets up a server and the hooks, and sends the past only when asked", async () => {
  laptop.write(".gitconfig", "[user]\nemail = dev@example.com\n");
  laptop.write(".cursor/mcp.json", "{}");
  const past = {
    id: "past",
    at: Date.now() - 60_000,
    prompt: "Why is the wombat slow?",
    steps: [{ text: "An index." }],
  };
  writeTranscript(laptop.home, "claude-code", [past]);
  const { stdout, stderr } = await cli(["setup"], { TURNLOG_REDACT_PATTERNS: '["ACME-\\\\d+"]' });
  expect(stdout).toMatch(/1 turn would go[\s\S]*To send it later[\s\S]*mcp add/);
  expect([stderr, await found("wombat"), laptop.read(".cursor/mcp.json")]).toEqual(["", [], "{}"]);

  const { url, token } = saved("config");
  expect(url).toMatch(/^http:\/\/127.0.0.1:2\d{4}$/);
  expect((await new Client(url, token).call("GET", "/v1/exchanges")).status).toBe(403);
  expect(
    (await new Client(url, saved("login").token).call("DELETE", "/v1/exchanges?user=dev@example.com")).status,
  ).toBe(403);
});

test("can be repeated, and keeps its address, tokens and settings", async () => {
  const before = [saved("config").token, saved("login"), readLocalServer(laptop.files)];
  await cli(["setup", "--yes"]);
  expect([saved("config").token, saved("login"), readLocalServer(laptop.files)]).toEqual(before);
  expect(await found("wombat")).toMatchObject([{ user: "dev@example.com" }]);
});

test("an event starts a server that was killed, though its workerd still has the port", async () => {
  process.kill(serverPid(), "SIGKILL");
  await laptop.fireAll(turn().pair("And the numbat, ACME-42?"));
  await laptop.idle();
  expect(JSON.stringify(await found("numbat"))).toMatch(/And the numbat, (?!ACME)/);
});

test("it stops when idle, and several questions at once start it again", async () => {
  await laptop.must("stop");
  const server = readLocalServer(laptop.files);
  writeFileSync(laptop.files.server.record, JSON.stringify({ ...server, idle_seconds: 5 }));
  expect((await Promise.all(["wombat", "numbat", "wombat"].map(found))).map(({ length }) => length)).toEqual([1, 1, 1]);
  const pid = serverPid();
  writeFileSync(laptop.files.server.record, JSON.stringify(server));
  await eventually(() => expect(isRunning(pid)).toBe(false));
  await expect(fetch(`${server.url}/health`)).rejects.toThrow();
});

test("an agent's MCP entry holds no token, and starts the server", async () => {
  await laptop.must("stop");
  await laptop.must("mcp", "add", "--agent", "cursor");
  expect(laptop.read(".cursor/mcp.json")).not.toContain(saved("login").token);
  const agent = new McpClient({ name: "test", version: "1" });
  await agent.connect(new StdioClientTransport(JSON.parse(laptop.read(".cursor/mcp.json")).mcpServers.turnlog));
  onTestFinished(() => agent.close());
  const { name, inputSchema } = (await agent.listTools()).tools.find((tool) => tool.name.startsWith("search"));
  const answer = await agent.callTool({ name, arguments: { [Object.keys(inputSchema.properties)[0]]: "wombat" } });
  expect(JSON.stringify(answer)).toContain("slow?");
});

test("a program that took its port gets no token, and setup moves away with what waits", async () => {
  await laptop.must("stop");
  let connections = 0;
  const other = createServer((socket) => socket.destroy() && connections++);
  await once(other.listen(Number(new URL(saved("config").url).port), "127.0.0.1"), "listening");
  onTestFinished(() => other.close());
  await laptop.fireAll(turn().pair("And the quokka?"));
  expect(await laptop.turnlog("search", "wombat")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Another program has port"),
  });
  // This setup ends after it has moved the server, and before it has told the hooks.
  const env = laptop.env;
  const broken = await run(process.execPath, [CLI, "setup", "--exclude", ""], { env, cwd: laptop.home });
  expect([broken.code, readLocalServer(laptop.files).url === saved("config").url]).toEqual([1, false]);
  await laptop.fireAll(turn().pair("And the bilby?"));
  expect((await laptop.turnlog("flush")).stderr).toContain("has moved");
  await cli(["setup", "--yes"]);
  const counts = await Promise.all(["quokka", "bilby", "wombat"].map(async (word) => (await found(word)).length));
  expect([connections, counts, readdirSync(laptop.files.spools).length]).toEqual([0, [1, 1, 1], 1]);
});

test("uninstall stops and removes it, and the next setup finds its data", async () => {
  const pid = serverPid();
  await laptop.must("uninstall");
  expect([isRunning(pid), existsSync(laptop.files.root), existsSync(join(laptop.home, ".cursor/mcp.json"))]).toEqual([
    false,
    false,
    false,
  ]);
  await cli(["setup"]);
  expect(await found("numbat")).toHaveLength(1);
});

test("its history moves to a team's server, where a back-fill doubles nothing", async () => {
  const team = await Server.start();
  onTestFinished(() => team.stop());
  await cli(["export", "--output", "mine.ndjson"]);
  await cli(["import", "mine.ndjson"], { TURNLOG_URL: team.url, TURNLOG_TOKEN: team.token });
  await laptop.install(await team.mint("ingest", "dev@example.com"));
  expect((await laptop.must("backfill")).stdout).toMatch(/0 new/);
  expect(await team.list({ user: "dev@example.com" })).toHaveLength(4);
});
