// From a line to its turn: real processes, real git and a real server, from the agents' transcripts and hooks on.
import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import MarkdownIt from "markdown-it";
import { afterAll, beforeAll, expect, test } from "vitest";
import { fingerprintLines } from "../../../schema/lines/fingerprint.ts";
import { startWorker } from "../../support/server.ts";
import { writeTranscript } from "../../support/transcripts.ts";
import { turn } from "../../support/turn.ts";
import { Checkout, deskFor, may } from "./desk.ts";

const code = (name) =>
  [
    `export function ${name}Total(cart: Cart): number {`,
    `  const ${name}Sum = cart.lines.reduce(add${name}, 0);`,
    `  return Math.round(${name}Sum * 100) / 100;`,
    "}",
  ].join("\n");
const BY_HAND = "export const CURRENCY_OF_THE_SHOP = readSetting('currency');";
const CART = "src/cart.ts";

let server = null;
beforeAll(async () => {
  server = await startWorker({ TURNLOG_TTL_SECONDS: "1", TURNLOG_REDACT_PATTERNS: '["(?i)project bluebird"]' });
});
afterAll(() => server.stop());

class Shop extends Checkout {
  static async open(context, ...flags) {
    const shop = new Shop(server, deskFor(server, context));
    shop.user = `${randomUUID()}@example.com`;
    await shop.desk.install(server, "--agent", "claude-code,cursor", "--user", shop.user, ...flags);
    shop.write("README.md", "The shop").commit(may(1), "Begin");
    return shop;
  }

  /** One conversation. Each turn is `[prompt, time, steps, other fields]`. */
  record(turns, { agent = "claude-code", ...session } = {}) {
    const whole = turns.map(([prompt, time, steps, more]) => {
      return { id: randomUUID(), at: Date.parse(time), prompt, steps: [...steps, { text: "Done." }], ...more };
    });
    writeTranscript(this.desk.home, agent, whole, { conversation: randomUUID(), cwd: this.desk.workspace, ...session });
    return this;
  }

  async json(...args) {
    return JSON.parse((await this.desk.must(...args, "--json")).stdout);
  }

  async first(place) {
    const { exchanges, evidence } = await this.json("why", place);
    return [exchanges[0]?.prompt, evidence];
  }

  /** Each line's prompt. */
  async blame(path) {
    const { lines, exchanges } = await this.json("blame", path);
    return lines.map(({ exchange_id }) => exchanges.find(({ id }) => id === exchange_id)?.prompt ?? null);
  }

  async backup() {
    return (await server.exportPages(`?user=${this.user}`)).join("");
  }
}

const writes = (name, edit = CART) => [{ edit, writes: code(name) }];
const four = (prompt) => Array(4).fill(prompt);

test.concurrent("each agent's edits lead from a squashed line to its turn, but not those that failed", async (context) => {
  const shop = await Shop.open(context);
  const agents = ["claude-code", "codex", "gemini", "cursor"];
  for (const agent of agents) {
    const failed = agent === "cursor" ? [] : [{ ...writes("failed")[0], fails: true }];
    shop.record([[`For ${agent}`, may(2), [...writes(agent.slice(0, 5)), ...failed]]], { agent });
  }
  shop.write(CART, ...agents.map((agent) => code(agent.slice(0, 5))), BY_HAND, code("failed")).commit(may(3));
  await shop.desk.must("backfill");
  expect(await shop.blame(CART)).toEqual([...agents.flatMap((agent) => four(`For ${agent}`)), null, ...four(null)]);
  expect(await shop.first(`${CART}:6`)).toEqual(["For codex", "line"]);
  expect((await shop.first(`${CART}:17`))[1]).toBe("time");

  const { stdout, stderr } = await shop.desk.must("blame", CART);
  expect(stdout).toMatch(/^\w{8} \(\S+ 2026-05-02 For claude-code {2}1\) export function claudTotal/);
  expect(stdout).toMatch(/\n-{8} \( +17\) export const CURRENCY.*#\/exchanges\/\w{32}/s);
  expect(stderr).toMatch(/16 of 21 lines match.*may still be an agent's/s);
});

test.concurrent("a line is followed through a rename, new white space and a move, and is not claimed by a later turn", async (context) => {
  const shop = await Shop.open(context);
  shop.write(CART, code("old"), code("net"), code("gross")).write("src/tax.ts", BY_HAND).commit(may(3));
  shop.record([
    ["Add the net total", may(2), writes("net")],
    ["Add the gross total", may(2, "13:00"), writes("gross")],
    ["Write it all again", may(4), [{ edit: CART, writes: [code("old"), code("net"), code("gross")].join("\n") }]],
  ]);
  await shop.desk.must("backfill");
  shop.git("mv", CART, "src/basket.ts");
  shop.commit(may(5));
  const respaced = (text) => text.replaceAll("  ", "\t").replaceAll("\n", "\r\n");
  shop.write("src/basket.ts", respaced([code("old"), code("net"), code("gross")].join("\n")));
  expect(await shop.blame("src/basket.ts")).toEqual([
    ...four(null),
    ...four("Add the net total"),
    ...four("Add the gross total"),
  ]);

  shop.git("reset", "--hard", "HEAD~");
  shop.write(CART, code("old"), code("net")).write("src/tax.ts", BY_HAND, code("gross")).commit(may(5));
  expect(await shop.first("src/tax.ts:3")).toEqual(["Add the gross total", "line"]);
  shop.record([["Write it in a draft", may(6), writes("draft", "draft.ts")]]);
  await shop.desk.must("backfill");
  shop.write("src/final.ts", code("draft")).commit(may(7));
  expect((await shop.desk.must("why", "src/final.ts:2")).stdout).toMatch(
    /This turn wrote it, in draft\.ts.*> Write it in a draft/s,
  );
});

test.concurrent("a planted line leaves no fingerprint: a secret, an operator's pattern, an ignored file, one outside", async (context) => {
  const shop = await Shop.open(context);
  const planted = {
    secret: 'export const databasePassword = "correct-Horse-battery-9";',
    pattern: "export const heading = 'The launch of Project Bluebird';",
    ignored: "export const settingOfThisLaptop = readLocalSetting('one');",
    outside: "export const noteBesideTheRepository = readLocalSetting('two');",
    linked: "export const noteBehindTheLink = readLocalSetting('three three');",
    inGit: "exec run-the-checks-before-each-commit --with-every-option-on",
    alone: "correct-Horse-battery-9",
  };
  mkdirSync(join(shop.desk.home, "notes"));
  symlinkSync(join(shop.desk.home, "notes"), join(shop.desk.workspace, "notes"));
  const text = [code("net"), planted.secret, planted.pattern, code("gross")].join("\n");
  const files = {
    ignored: "local/a.ts",
    outside: "../b.ts",
    linked: "notes/c.ts",
    inGit: ".git/hooks/d",
    alone: "e.ts",
  };
  const others = Object.entries(files).map(([name, edit]) => ({ edit, writes: planted[name] }));
  shop.write(".gitignore", "local/").write(CART, text).write(files.ignored, planted.ignored).commit(may(3));
  shop.record([["Set it up", may(2), [{ edit: CART, writes: text }, ...others]]]);
  await shop.desk.must("backfill");

  const backup = await shop.backup();
  const fingerprintOf = (line) => fingerprintLines(line, [])[0].fingerprint;
  expect(Object.keys(planted).filter((name) => backup.includes(fingerprintOf(planted[name])))).toEqual([]);
  expect(backup).toContain(fingerprintOf(code("net")));
  expect(backup).not.toContain("netSum");
  expect(await shop.blame(CART)).toEqual([...four("Set it up"), null, null, ...four("Set it up")]);
  expect((await shop.desk.must("blame", files.ignored)).stderr).toContain("Git ignores this file");
  const answers = [
    await shop.json("why", `${CART}:1`),
    await shop.json("blame", CART),
    await server.list({ user: shop.user }),
  ];
  expect(JSON.stringify(answers)).not.toContain(fingerprintOf(code("net")));
});

test.concurrent("Cursor's hooks count, for part of a line and for a subagent, and tell the laptop of new patterns", async (context) => {
  const shop = await Shop.open(context);
  rmSync(join(shop.desk.spool.masks));
  const api = join(shop.desk.workspace, "packages/api");
  mkdirSync(api, { recursive: true });
  const edit = (events, file_path, old_string, new_string) =>
    events.event("afterFileEdit", { file_path, edits: [{ old_string, new_string }] });
  const main = turn({ workspace_roots: [api], user_email: shop.user });
  await shop.desk.fire(main.prompt("Round to a tenth of a cent"));
  await shop.desk.must("flush");
  shop
    .write(CART, code("net").replace("* 100) / 100", "* 1000) / 1000"))
    .write("src/a.ts", code("one"))
    .write("src/b.ts", code("two"));
  const id = randomUUID();
  const [named, unnamed] = [{}, { conversation_id: id, generation_id: id }].map((ids) =>
    turn({ workspace_roots: [api], user_email: shop.user, ...ids }),
  );
  await shop.desk.fireAll([
    edit(main, "../../src/cart.ts", "100) / 100", "1000) / 1000"),
    edit(named, join(shop.desk.workspace, "src/a.ts"), "", code("one")),
    edit(unnamed, join(shop.desk.workspace, "src/b.ts"), "", code("two")),
    main.response(),
    main.stop(),
  ]);
  await shop.desk.must("flush");
  await expect
    .poll(() => shop.blame(CART), { timeout: 30_000 })
    .toEqual([null, null, "Round to a tenth of a cent", null]);
  for (const path of [CART, "src/a.ts", "src/b.ts"]) {
    const history = () => server.list({ repo: shop.repo, path, status: "all", view: "summary" });
    await expect.poll(history, { timeout: 30_000 }).toMatchObject([{ paths: [path] }]);
  }
  expect((await shop.first("src/b.ts:2"))[1]).toBe("line");
});

test.concurrent("turns in worktrees are found, deleted ones too, and none of those becomes a project", async (context) => {
  const shop = await Shop.open(context);
  const { workspace, home } = shop.desk;
  shop
    .write(".gitignore", ".worktrees/", ".claude/")
    .write(CART, ...["one", "two", "three", "four", "five"].map(code))
    .commit(may(3));
  shop.git("worktree", "add", ".worktrees/kept");
  shop.record([["one", may(2), writes("one")]], { cwd: `${workspace}/.worktrees/1` });
  shop.record([["two", may(2), writes("two", "cart.ts")]], { cwd: `${workspace}/.claude/worktrees/feature/tax/src` });
  shop.record([["three", may(2), writes("three")]], { cwd: `${home}/shop.worktrees/fix` });
  shop.record([["four", may(2), [...writes("four", `.worktrees/gone/${CART}`)]]]);
  shop.record([["five", may(2), [...writes("five", `.worktrees/kept/${CART}`)]]]);
  shop.record([["six", may(2), writes("six", "six.ts")]], { cwd: `${home}/.cursor/worktrees/shop/1` });
  await shop.desk.must("backfill");
  expect(await shop.blame(CART)).toEqual(["one", "two", "three", "four", "five"].flatMap(four));
  expect((await shop.why(CART)).sort()).toEqual(["five", "four", "one", "three", "two"]);
  expect(await shop.why("six.ts")).toEqual(["six"]);
  expect(new Set((await server.list({ user: shop.user })).map(({ project }) => project))).toEqual(new Set(["shop"]));
});

test.concurrent("a merge has its own branch's turns, and a short prompt what was asked before", async (context) => {
  const shop = await Shop.open(context);
  shop.git("switch", "-c", "dropped");
  shop.write(CART, code("other")).commit(may(2, "13:00"));
  shop.git("switch", "-c", "totals", "main");
  shop.write(CART, code("net")).commit(may(3));
  shop.git("switch", "main");
  shop.at(may(4)).git("merge", "--no-ff", "--no-edit", "totals");
  const asked = "Which of the totals should we add to the cart?";
  shop.record([
    [asked, may(2, "10:00"), [], { branch: "totals" }],
    ["3", may(2, "11:00"), writes("net"), { branch: "totals" }],
    ["Remove what is not needed from the cart", may(2, "11:30"), [{ edit: CART, writes: "" }], { branch: "totals" }],
  ]);
  shop.record([["An idea that was dropped", may(2), writes("other")]]);
  await shop.turns(["Without fingerprints, on a branch that was never merged", may(2), CART, { branch: "dropped" }]);
  await shop.desk.must("backfill");
  const { exchanges } = await shop.json("why", "--commit", "HEAD");
  expect(exchanges).toMatchObject([
    { prompt: "3", evidence: "line", asked_before: [{ prompt: asked }] },
    { prompt: "Remove what is not needed from the cart", evidence: "time" },
  ]);
  expect((await shop.desk.must("why", `${CART}:1`)).stdout).toContain(
    `Asked before: ${asked}\n  The agent then: Done.\n  > 3\n`,
  );
});

test.concurrent("a prompt that was only a pasted image is shown as that, and not as lost", async (context) => {
  const shop = await Shop.open(context);
  shop.git("switch", "-c", "totals");
  shop.write(CART, code("net")).commit(may(3));
  await shop.record([[null, may(2), writes("net")]]).desk.must("backfill");
  const [{ id, conversation_id }] = (await shop.json("blame", CART)).exchanges;
  for (const command of [
    ["why", `${CART}:1`],
    ["blame", CART],
    ["show", id],
    ["continue", id, "--print"],
  ]) {
    expect((await shop.desk.must(...command)).stdout).toContain("(image attached, no text)");
  }
  expect((await shop.desk.must("pr")).stdout).toContain("Attached, with no text: `image`");

  const tools = {
    get_exchange: { id },
    get_conversation: { id: conversation_id },
    why_lines: { path: CART, repo: shop.repo, text: code("net") },
  };
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  for (const [name, input] of Object.entries(tools)) {
    const call = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: input } };
    const { text } = await server.call("POST", "/mcp", call, headers);
    expect(JSON.parse(/\{.*\}/.exec(text)[0]).result.content[0].text).toContain('"attached":"image"');
  }
});

test.concurrent("pr keeps captured text as text, and quotes only the caller's own unless asked", async (context) => {
  const shop = await Shop.open(context);
  const hostile =
    "Ask @octocat, closes #1\n```\n![x](https://example.com/x.png) <img src=x>\n````\n@acme/everyone \u001b[2J";
  shop.git("switch", "-c", "totals");
  shop.write("`@a`.ts", code("net")).write(CART, code("gross"), BY_HAND).commit(may(3));
  shop.record([
    [hostile, may(2), writes("net", "`@a`.ts")],
    ["An idea that was dropped", may(2, "12:30"), writes("other", "other.ts")],
  ]);
  await shop.desk.must("backfill");
  const mate = await new Shop(server, deskFor(server, context)).desk.install(
    server,
    "--agent",
    "claude-code",
    "--user",
    "mate@example.com",
  );
  const theirs = Object.assign(Object.create(shop), { desk: mate });
  theirs.git("remote", "set-url", "origin", `https://${shop.repo}`);
  await theirs
    .record([["What a teammate asked for, in private", may(2, "13:00"), writes("gross")]])
    .desk.must("backfill");

  const { stdout } = await shop.desk.must("pr");
  const html = new MarkdownIt({ html: true }).render(stdout);
  expect(html.replace(/<code.*?<\/code>/gs, "")).not.toMatch(/@|#1\b|<img/);
  expect(stdout).toMatch(
    /2 turns wrote 8 of the 9 lines added here\. Cost: \$0\.\d\d .*Ask @octocat.*mate@example\.com.*src\/cart\.ts/s,
  );
  expect(stdout).not.toMatch(/dropped|in private/);
  expect(stdout).not.toContain("\u001b");
  expect((await shop.desk.must("pr", "main...totals", "--quote-all")).stdout).toContain("in private");
  expect(await shop.desk.turnlog("pr", "totals..main")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("has no commit that"),
  });

  shop.desk.env.TURNLOG_TOKEN = (await server.mint("read", shop.user)).token;
  expect(await shop.json("why", `${CART}:1`)).toMatchObject({
    exchanges: [],
    evidence: null,
    notes: expect.arrayContaining([expect.stringContaining("only your own turns")]),
  });
});

test.concurrent("a common line has the commit that git blame names, whatever git's settings", async (context) => {
  const shop = await Shop.open(context);
  const common = "\tctx, cancel := context.WithTimeout(context.Background(), time.Second)";
  shop.write("a.go", "func One() {", common, "}").commit(may(2), "Add one");
  const commit = shop
    .write("a.go", "func One() {", "}")
    .write("b.go", "func Two() {", common, "}")
    .commit(may(3), "Add two");
  await shop.turns(["first", may(2, "11:00"), "a.go"]);
  for (const name of ["blame.ignoreRevsFile", "diff.orderFile"]) shop.git("config", name, "missing");
  expect(await shop.json("why", "b.go:2")).toMatchObject({ commit, exchanges: [] });
  expect(await shop.why("--commit", "HEAD~")).toEqual(["first"]);
});

test.concurrent("a second back-fill adds fingerprints to a stored turn", async (context) => {
  const shop = await Shop.open(context);
  shop
    .write(".gitignore", "src/")
    .write(CART, code("net"))
    .record([["Add the net total", may(2), writes("net")]]);
  await shop.desk.must("backfill");
  shop.write(".gitignore", "");
  expect(await shop.first(`${CART}:1`)).toEqual(["Add the net total", "time"]);
  await shop.desk.must("backfill", "--again");
  expect(await shop.first(`${CART}:1`)).toEqual(["Add the net total", "line"]);
});
