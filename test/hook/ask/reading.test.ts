// `search`, `show`, `usage` and `mcp` as real processes, against a real server.
import { chmodSync, existsSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startWorker } from "../../support/server.ts";
import { usage } from "../../support/turn.ts";
import { deskFor, found, store } from "./desk.ts";

let server = null;
beforeAll(async () => {
  server = await startWorker({ TURNLOG_PRICES: JSON.stringify({ "acme-1": { input: 2, output: 10 } }) });
});
afterAll(() => server.stop());

const failure = (cause) => ({ code: 1, stderr: expect.stringContaining(cause) });
const minutes = (count) => new Date(Date.UTC(2026, 2, 1, 0, count)).toISOString();

describe.concurrent("search, show and usage", () => {
  test("search filters, pages, and says when it falls back to relevance", async (context) => {
    const desk = deskFor(server, context);
    await store(server, [
      { prompt: "Round the invoice", started_at: "2026-03-01T07:00:00Z", branch: "vat" },
      { prompt: "Print the invoice", files_edited: ["/src/print.ts"] },
      { prompt: "Remove it with rm -rf" },
    ]);
    expect(await found(desk, "search", "invoice", "--branch", "vat")).toEqual(["Round the invoice"]);
    expect(await found(desk, "search", "--file", "print.ts")).toEqual(["Print the invoice"]);
    const inCalifornia = ["--until", "2026-02-28", "--tz", "America/Los_Angeles"];
    expect(await found(desk, "search", "invoice", ...inCalifornia)).toEqual(["Round the invoice"]);
    expect((await desk.must("search", "--", "rm", "-rf")).stdout).toContain("> Remove it with ⟦rm⟧");

    const [, cursor] = /--cursor (\S+)/.exec((await desk.must("search", "invoice", "--limit", "1")).stderr);
    expect(await found(desk, "search", "invoice", "--cursor", cursor)).toEqual(["Round the invoice"]);
    expect(await desk.must("search", "rounding", "invoices")).toMatchObject({
      stdout: expect.stringMatching(/> ⟦Round⟧ the ⟦invoice⟧\n {2}An answer.*> Print the ⟦invoice⟧/s),
      stderr: expect.stringContaining("Nothing has all of these words"),
    });
    expect(await desk.must("search", "xylophone")).toMatchObject({ stdout: "", stderr: "Nothing was found.\n" });
    expect((await desk.must("search", "xylophone", "--since", "3m")).stderr).toContain("--since 3m is 3 minutes ago.");
  });

  test("search ranks a sentence, also past its first page, unless an order is asked for", async (context) => {
    const desk = deskFor(server, context);
    const [short, long] = ["The wombat burrow is slow", `Why ${"so on ".repeat(300)} is the wombat's old burrow slow`];
    await store(server, [
      { prompt: short, started_at: minutes(1) },
      { prompt: long, started_at: minutes(2) },
    ]);
    const question = "why is the wombat burrow slow".split(" ");
    expect(await found(desk, "search", ...question)).toEqual([short, long]);
    expect(await found(desk, "search", ...question, "--order", "desc")).toEqual([long]);
    const [, cursor] = /--cursor (\S+)/.exec((await desk.must("search", ...question, "--limit", "1")).stderr);
    expect(await found(desk, "search", ...question, "--cursor", cursor)).toEqual([long]);
  });

  test("show prints an exchange by its link, and all of a long conversation", async (context) => {
    const desk = deskFor(server, context);
    const shared = { conversation_id: "long/one", model: "acme-1", usage: usage(10_000, 1000) };
    await store(
      server,
      Array.from({ length: 230 }, (_, n) => ({ ...shared, prompt: `Step ${n}`, started_at: minutes(n) })),
    );
    const whole = (await desk.must("show", "long/one")).stdout;
    expect(whole.match(/Step \d+/g)).toEqual(Array.from({ length: 230 }, (_, n) => `Step ${n}`));
    expect(whole).toContain("230 exchanges. Cost: $6.90, an estimate at list prices");
    const [link] = /http\S+/.exec(whole);
    expect((await desk.must("show", link)).stdout).toMatch(/10,000 in, 1,000 out\nCost +\$0.03.*Prompt\n {2}Step 0\n/s);
    expect(await found(desk, "show", whole.trim().split("\n").at(-1))).toHaveLength(230);
    expect(await found(desk, "search", "--conversation-id", "long/one", "--limit", "210")).toHaveLength(210);
  });

  test("usage counts the asker's days, and shows what is unknown as unknown", async (context) => {
    const desk = deskFor(server, context);
    const user = "payer@example.com";
    await store(server, [
      { user, model: "acme-1", usage: usage(1_000_000, 50_000), started_at: "2026-03-01T16:00:00Z" },
      { user, model: "=acme-2", usage: usage(10, 10) },
      { user, model: "acme-1", started_at: new Date(Date.now() - 86_400_000).toISOString() },
    ]);
    const { stdout } = await desk.must("usage", "--user", user, "--tz", "Asia/Tokyo");
    expect(stdout).toMatch(/^2026-03-01 +1 +10 +0 +0 +10 +unknown\n2026-03-02 +1 +1,000,000 .* \$2.50$/m);
    expect(stdout).toMatch(/^Total +3 .* at least \$2.50$.*leave out 1 exchange.*without a price: =acme-2/ms);
    const yesterday = await desk.must("usage", "--user", user, "--since", "yesterday", "--until", "yesterday");
    expect(yesterday.stdout).toMatch(/^Total +1( +unknown){5}$/m);
    expect((await desk.must("usage", "--user", user, "--group-by", "model", "--csv")).stdout).toContain("'=acme-2");
  });

  test("usage goes by branch, and it and show mark an agent's own figure", async (context) => {
    const desk = deskFor(server, context);
    const usage_by_model = [{ model: "acme-new", ...usage(10, 10), agent_cost_usd: 3 }];
    await store(server, [{ branch: "figured", conversation_id: "figured", usage_by_model }]);
    const { stdout } = await desk.must("usage", "--branch", "figured", "--group-by", "branch");
    expect(stdout).toMatch(/^figured +1 .* \$3.00\*$.*^\* The agent's own figure/ms);
    expect((await desk.must("show", "figured")).stdout).toMatch(/^Cost +\$3.00, the agent's own figure$/m);
  });

  test("captured text cannot send control codes to the terminal", async (context) => {
    const desk = deskFor(server, context);
    const text = "quokka\x1b]0;title\x07\x9b2J\u202e\rover";
    const names = { model: text, project: text, branch: text, files_edited: [text], conversation_id: "codes" };
    await store(server, [{ ...names, prompt: text, response: text, commentary: text, usage: usage(1, 1) }]);
    const byModel = ["usage", "--group-by", "model"];
    for (const args of [["search", "quokka"], ["show", "codes"], byModel, [...byModel, "--csv"]]) {
      const { stdout, stderr } = await desk.must(...args);
      expect(stdout).toContain("quokka");
      expect((stdout + stderr).replace(/\r?\n/g, "")).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    }
    const { stdout } = await desk.must("search", "quokka", "--json");
    expect(stdout.trim()).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
    expect(JSON.parse(stdout).exchanges[0].prompt).toBe(text);
  });

  test("a reader that stops early, as head does, causes no error", async (context) => {
    await store(server, [{ conversation_id: "huge", response: "A long line.\n".repeat(15_000) }]);
    const onStart = (child) => child.stdout.once("data", () => child.stdout.destroy());
    expect(await deskFor(server, context).turnlogWith({ onStart }, "show", "huge")).toMatchObject({
      code: 0,
      stderr: "",
    });
  });

  test("a refusal names its cause, and the hook's token is never used to read", async (context) => {
    const desk = await deskFor(server, context).install(server);
    expect(await desk.turnlog("search", "--since", "soon")).toMatchObject(failure("--since: "));
    expect(await desk.turnlog("usage", "--tz", "Mars")).toMatchObject(failure("IANA time zone"));
    expect(await desk.turnlog("show", "0".repeat(32))).toMatchObject(failure("No exchange or conversation"));
    const withToken = (TURNLOG_TOKEN, ...args) => desk.turnlogWith({ env: { TURNLOG_TOKEN } }, ...args);
    expect(await withToken("wrong", "search")).toMatchObject(failure("refused TURNLOG_TOKEN"));
    expect(await withToken("", "search")).toMatchObject(failure("There is no reading token"));
    expect(await withToken("", "mcp", "add")).toMatchObject(failure("There is no reading token"));
    expect(await withToken((await server.mint("ingest")).token, "mcp", "add")).toMatchObject(failure('scope "ingest"'));
    expect(existsSync(join(desk.home, ".cursor/mcp.json"))).toBe(false);
  });
});

describe.concurrent("mcp", () => {
  const THEIRS = {
    ".claude.json": '{\n  "numStartups": 4,\n  "projects": {}\n}',
    ".gemini/settings.json": '// Mine\n{\n\t"mcpServers": {\n\t\t"wiki": { "command": "wiki" } // Ours\n\t}\n}\n',
    ".codex/config.toml": '# Mine\r\nmodel = "gpt-5.5"\r\n\r\n[mcp_servers.wiki]\r\ncommand = "wiki"\r\n',
  };
  const entryIn = (desk, path) =>
    path.endsWith(".toml")
      ? parseToml(desk.read(path)).mcp_servers.turnlog
      : parseJson(desk.read(path)).mcpServers.turnlog;

  test("add sets up each agent that is there, once, and remove leaves the files as they were", async (context) => {
    const reader = await server.mint("read", "me@example.com");
    const desk = deskFor(reader, context);
    for (const [path, text] of Object.entries(THEIRS)) desk.write(path, text);
    for (const folder of [".claude", ".cursor"]) mkdirSync(join(desk.home, folder));
    chmodSync(join(desk.home, ".codex/config.toml"), 0o644);
    await desk.must("mcp", "add");
    await desk.must("mcp", "add");
    const [url, headers] = [`${server.url}/mcp`, { Authorization: `Bearer ${reader.token}` }];
    expect([...Object.keys(THEIRS), ".cursor/mcp.json"].map((path) => entryIn(desk, path))).toEqual([
      { type: "http", url, headers },
      { type: "http", url, headers },
      { url, http_headers: headers },
      { url, headers },
    ]);
    expect(statSync(join(desk.home, ".codex/config.toml")).mode & 0o777).toBe(0o600);

    await desk.must("mcp", "remove");
    for (const [path, text] of Object.entries(THEIRS)) expect(desk.read(path)).toBe(text);
    expect([".cursor/mcp.json", ".codeium"].filter((path) => existsSync(join(desk.home, path)))).toEqual([]);
    expect((await desk.must("mcp", "remove")).stdout).toContain("No agent lists turnlog");
  });

  test("an admin token makes one reading token, and stays out of the settings", async (context) => {
    const desk = deskFor(server, context);
    await desk.must("mcp", "add", "--agent", "windsurf");
    await desk.turnlogWith(
      { env: { CLAUDE_CONFIG_DIR: join(desk.home, "work") } },
      "mcp",
      "add",
      "--agent",
      "claude-code",
    );
    const { headers } = entryIn(desk, ".codeium/windsurf/mcp_config.json");
    expect(entryIn(desk, "work/.claude.json").headers).toEqual(headers);
    expect(await server.as(headers.Authorization.slice(7)).get("/v1/whoami")).toMatchObject({ scope: "read" });
  });

  test("an entry written by hand keeps its own options, and its neighbours their comments", async (context) => {
    const desk = deskFor(await server.mint("read"), context);
    const rest = "\n# The wiki\n[mcp_servers.wiki]\ncommand = 'wiki'\n";
    const own = '[mcp_servers."turnlog"] # Old\ncommand = "proxy"\n# Few\nenabled_tools = [\n  "why_file",\n]\n';
    desk.write("dotfiles/codex.toml", own + rest);
    mkdirSync(join(desk.home, ".codex"));
    symlinkSync("../dotfiles/codex.toml", join(desk.home, ".codex/config.toml"));
    expect((await desk.must("mcp", "add")).stdout).toContain("Do not commit it");
    expect(Object.keys(entryIn(desk, "dotfiles/codex.toml"))).toEqual(["enabled_tools", "url", "http_headers"]);
    await desk.must("mcp", "remove");
    expect(desk.read("dotfiles/codex.toml")).toBe(rest);
  });

  test.for([
    [".codex/config.toml", 'key = "hunter2', "not valid TOML (line 1)"],
    [".codex/config.toml", 'mcp_servers = { wiki = { command = "hunter2" } }', "[mcp_servers.NAME] tables"],
    [".gemini/settings.json", '{"mcpServers": ["hunter2"]}', "is not an object"],
  ])("%s with %s is left alone, and the others are set up", async ([path, text, cause], context) => {
    const desk = deskFor(await server.mint("read"), context);
    desk.write(path, text);
    desk.write(".cursor/mcp.json", "");
    const result = await desk.turnlog("mcp", "add");
    expect(result).toMatchObject(failure(cause));
    expect(result.stderr).not.toContain("hunter2");
    expect([desk.read(path), entryIn(desk, ".cursor/mcp.json").url]).toEqual([text, `${server.url}/mcp`]);
  });
});
