import { chmodSync, chownSync, existsSync, lstatSync, mkdirSync, readdirSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { AGENTS } from "../../hook/agents/index.ts";
import { hostOf, onlyMarks, AGENTS as TABLES } from "../../schema/agents/index.ts";
import { eventually, Laptop, run } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { isRoot, NOBODY, test } from "./setting.ts";
import { page, problem } from "./stand-in.ts";

const HOOKS = ".cursor/hooks.json";
const USUAL = ["beforeSubmitPrompt", "afterAgentResponse", "stop", "afterFileEdit", "subagentStop", "sessionEnd"];
const hooksOf = (laptop) => JSON.parse(laptop.read(HOOKS)).hooks;
const everythingIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

describe.concurrent("install", () => {
  test("sets up Cursor when it finds no agent, privately, and lifts its limit on follow-ups", async ({ laptop }) => {
    expect(Object.keys(hooksOf(laptop))).toEqual(USUAL);
    expect(hooksOf(laptop).stop).toMatchObject([{ loop_limit: null }]);
    expect(JSON.parse(laptop.read(HOOKS)).version).toBe(1);
    expect(everythingIn(laptop.files.root).filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  });

  test("adds tool calls with --tools, keeps them, and drops them with --no-tools", async ({ laptop }) => {
    const before = laptop.read(HOOKS);
    await laptop.must("install", "--tools");
    await laptop.must("install");
    expect(Object.keys(hooksOf(laptop))).toEqual([...USUAL, "postToolUse", "postToolUseFailure"]);
    await laptop.must("install", "--no-tools");
    expect(laptop.read(HOOKS)).toBe(before);
  });

  test("upgrades in place, through the installed launcher under another HOME", async ({ laptop, server }) => {
    const before = laptop.read(".turnlog/config.json");
    laptop.write(".turnlog/bin/hook.sh", "# an older script");
    expect((await run(laptop.files.launcher, ["install"], { env: { HOME: laptop.scratch } })).code).toBe(0);
    expect(laptop.read(".turnlog/config.json")).toBe(before);
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.taken).toHaveLength(1));
  });

  test("gives a waiting sender the new token", async ({ laptop, server }) => {
    server.token = "the-token-after-rotation";
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.posts).not.toEqual([]));
    expect((await laptop.turnlogWith({ env: { TURNLOG_INGEST_TOKEN: ` ${server.token}\r\n` } }, "install")).code).toBe(
      0,
    );
    await eventually(() => expect(server.taken).toHaveLength(1));
  });

  test("keeps a byte order mark, a mode and a link", async ({ bare, server }) => {
    const original = '\uFEFF{\r\n    "version": 1\r\n}\r\n';
    bare.write("dotfiles/hooks.json", original);
    chmodSync(join(bare.home, "dotfiles/hooks.json"), 0o664);
    mkdirSync(join(bare.home, ".cursor"));
    symlinkSync("../dotfiles/hooks.json", join(bare.home, HOOKS));
    await bare.install(server);
    expect(bare.read("dotfiles/hooks.json")).toMatch(/^\uFEFF\{\r\n {4}"version": 1,\r\n {4}"hooks"/);
    await bare.must("uninstall");
    expect(lstatSync(join(bare.home, HOOKS)).isSymbolicLink()).toBe(true);
    expect([bare.read(HOOKS), statSync(join(bare.home, HOOKS)).mode & 0o777]).toEqual([original, 0o664]);
  });

  test.for([
    ['{\n"hooks": {', /not valid JSON .* line 2/],
    ["[]", /not hold a JSON object/],
    ['{"hooks": []}', /"hooks" is not an object/],
    ['{"hooks": {"stop": {}}}', /"hooks.stop" is not a list/],
    [Buffer.from("\uFEFF{}", "utf16le"), /not UTF-8/],
  ])("leaves broken settings alone, and names them: %#", async ([content, cause], { bare, server }) => {
    bare.write(HOOKS, content);
    const { code, stderr } = await bare.turnlog("install", "--url", server.url, "--token", server.token);
    expect([code, stderr]).toEqual([1, expect.stringMatching(cause)]);
    expect(stderr).toContain(join(bare.home, HOOKS));
    expect([bare.read(HOOKS), existsSync(bare.files.root)]).toEqual([`${content}`, false]);
  });

  test.for([
    ["a wrong token", (server) => ["--url", server.url, "--token", "wrong"], /refused the token/],
    ["no token", (server) => ["--url", server.url], /--token is missing/],
    ["no URL", () => ["--token", "x"], /--url is missing/],
    ["an unknown agent", (server) => ["--url", server.url, "--token", "x", "--agent", "vim"], /--agent takes cursor, /],
    ["--exclude without a value", () => ["--exclude", "--tools"], /--exclude.*value is missing/],
    ["--user without a value", () => ["--user", "--tools"], /--user.*value is missing/],
    ["a missing home", (server) => ["--url", server.url, "--token", "x", "--home", "nowhere"], /not a folder/],
  ])("writes nothing for %s", async ([_, flags, cause], { bare, server }) => {
    expect(await bare.turnlog("install", ...flags(server))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(cause),
    });
    expect(readdirSync(bare.home)).toEqual(["shop"]);
  });

  test("refuses a read token and a server that is not turnlog, and warns of an admin token", async ({
    bare,
    server,
  }) => {
    const attempt = () => bare.turnlog("install", "--url", server.url, "--token", server.token);
    server.scope = "read";
    expect(await attempt()).toMatchObject({ code: 1, stderr: expect.stringMatching(/cannot send/) });
    server.scope = "admin";
    expect(await attempt()).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/admin token.*cli\.mjs token create/),
    });
    server.answer = () => page(200);
    server.token = "another-token";
    expect(await attempt()).toMatchObject({ code: 1, stderr: expect.stringMatching(/not turnlog's/) });
  });

  test("refuses a home with a backslash in its path", async ({ server, onTestFinished }) => {
    const laptop = new Laptop({ homeName: "a\\b" });
    onTestFinished(() => laptop.remove());
    await expect(laptop.install(server)).rejects.toThrow(/backslash/);
    expect(readdirSync(laptop.home)).toEqual(["shop"]);
  });

  test("notes a trailing comma, as doctor does", async ({ laptop }) => {
    laptop.write(HOOKS, '{\n"version": 1,\n}');
    for (const command of ["install", "doctor"]) expect((await laptop.must(command)).stdout).toMatch(/trailing comma/);
  });

  test("never offers one server's token to another", async ({ laptop, server }) => {
    expect((await laptop.turnlog("install", "--url", `${server.url}/other`)).stderr).toMatch(/--token is missing/);
  });

  test.runIf(isRoot)("run by root with --home, leaves every file the user's", async ({ bare, server }) => {
    chmodSync(bare.scratch, 0o755);
    chownSync(bare.home, NOBODY.uid, NOBODY.gid);
    const flags = ["--url", server.url, "--token", server.token, "--home", bare.home];
    expect((await bare.turnlogWith({ env: { HOME: bare.scratch } }, "install", ...flags)).code).toBe(0);
    expect(everythingIn(bare.home).filter((path) => statSync(path).uid !== NOBODY.uid)).toEqual([bare.workspace]);
    expect(existsSync(join(bare.scratch, ".turnlog"))).toBe(false);
  });
});

describe.concurrent("every agent", () => {
  test("registers only events that the server or the sender knows", () => {
    expect(AGENTS.map(({ name }) => name)).toEqual([...new Set(TABLES.map(({ name }) => hostOf(name)))]);
    for (const { name, capture } of AGENTS) {
      const [{ events }, table] = [capture, TABLES.find((each) => each.name === name)];
      expect(Object.keys({ ...table.events, ...table.marks })).toEqual(
        expect.arrayContaining(Object.keys(events).filter((name) => events[name].forRules !== "only")),
      );
    }
  });

  test("that is found is set up, named, checked and removed, with its comments kept", async ({ bare, server }) => {
    const original = '{\n  // mine\n  "theme": "dark" /* too */\n}\n';
    const sharing = AGENTS.filter(({ capture }) => !capture.ownsFile);
    for (const { folder } of AGENTS) mkdirSync(join(bare.home, folder.path), { recursive: true });
    for (const { name } of sharing) bare.write(bare.settingsPath(name), original);
    const { stdout } = await bare.must("install", "--url", server.url, "--token", server.token);
    const checked = await bare.turnlog("doctor");
    for (const { name, title, capture } of AGENTS) {
      expect(stdout).toContain(`Set up ${title}`);
      expect(checked.stdout).toContain(
        ["claude-code", "codex"].includes(name)
          ? `${title}: ${join(bare.home, bare.settingsPath(name))} takes no effect`
          : `${title}: the hook answers`,
      );
      if (capture.ownsFile) continue;
      expect(bare.read(bare.settingsPath(name))).toMatch(/\/\/ mine\n {2}"theme": "dark", \/\* too \*\//);
      const reply = await bare.fire(
        {},
        { agent: name, event: Object.keys(capture.events).find((event) => !/prompt$/i.test(event)) },
      );
      expect(reply).toMatchObject({ code: 0, stdout: expect.stringMatching(/^(\{\}\n)?$/), stderr: "" });
      if (!onlyMarks(name)) await eventually(() => expect(server.taken.at(-1).url).toBe(`/v1/events?agent=${name}`));
    }
    await bare.must("uninstall");
    for (const { name } of sharing) expect(bare.read(bare.settingsPath(name))).toBe(original);
    expect(AGENTS.filter(({ name }) => existsSync(join(bare.home, bare.settingsPath(name))))).toEqual(sharing);
  });

  test("is set up though another's settings are broken", async ({ bare, server }) => {
    bare.write(".claude/settings.json", "{");
    mkdirSync(join(bare.home, ".gemini"));
    const result = await bare.turnlog("install", "--url", server.url, "--token", server.token);
    expect(result).toMatchObject({ code: 1, stdout: expect.stringMatching(/Set up Gemini/) });
    expect(result.stderr).toMatch(/settings\.json was left alone/);
    expect(existsSync(join(bare.home, ".cursor"))).toBe(false);
  });
});

describe.concurrent("an event that waits", () => {
  const senders = (server) => server.taken.map(({ headers }) => headers["turnlog-user"]);

  /** The server is down while the event is captured, and while the next person installs. */
  async function handOver(laptop, server, from, to) {
    await laptop.install(server, "--user", from);
    server.answer = ({ method }) => (method === "POST" ? page(502) : undefined);
    await laptop.fire(turn().prompt());
    const installed = await laptop.must("install", "--user", to);
    server.answer = () => undefined;
    await laptop.must("flush");
    return installed;
  }

  test("stays its author's when another installs, and goes when they are back", async ({ bare, server }) => {
    const { stdout, stderr } = await handOver(bare, server, "ann@example.com", "bob@example.com");
    expect([senders(server), stdout + stderr]).toEqual([[], expect.stringContaining("1 event of ann@example.com")]);
    await bare.must("uninstall");
    await bare.install(server, "--user", "Ann@example.com");
    await bare.must("flush");
    expect(senders(server)).toEqual(["Ann@example.com"]);
  });

  test("goes as another's only when they say that it is theirs, if it was nobody's", async ({ bare, server }) => {
    await handOver(bare, server, "", "bob@example.com");
    expect(senders(server)).toEqual([]);
    await bare.must("flush", "--mine");
    expect(senders(server)).toEqual(["bob@example.com"]);
  });
});

describe.concurrent("uninstall", () => {
  test("leaves nothing, and can be repeated", async ({ laptop }) => {
    await laptop.must("uninstall");
    expect(everythingIn(laptop.home)).toEqual([laptop.workspace]);
    expect((await laptop.must("uninstall")).stdout).toMatch(/not installed/);
  });

  test("stops the sender, forgets the token, and keeps what is unsent for a later install", async ({
    laptop,
    server,
  }) => {
    await server.down();
    await laptop.fireAll(turn().pair());
    await eventually(() => expect(laptop.senderPid()).not.toBeNull());
    expect((await laptop.must("uninstall")).stdout).toMatch(/2 events for .* still unsent/);
    expect(readdirSync(laptop.files.root)).toEqual(["spool"]);
    await server.up();
    await laptop.install(server);
    await eventually(() => expect(server.taken).toHaveLength(2));
  });

  test("removes refused events, which can hold secrets", async ({ laptop, server }) => {
    server.answer = ({ method }) => (method === "POST" ? problem(422, "missing_generation_id") : undefined);
    await laptop.fire(turn().prompt());
    await laptop.must("flush");
    expect(laptop.refused()).toHaveLength(1);
    await laptop.must("uninstall");
    expect(existsSync(laptop.files.root)).toBe(false);
  });

  test("removes the hooks when turnlog's own files are gone", async ({ laptop }) => {
    await run("rm", ["-r", laptop.files.root]);
    await laptop.must("uninstall");
    expect(hooksOf(laptop)).toEqual({});
  });
});

test("every command has help, and most refuse to run before install", async ({ bare }) => {
  const commands = ["doctor", "flush", "pause", "resume", "loop status", "loop cancel", "loop learn"];
  for (const command of [...commands, "install", "uninstall", "loop until", "loop review"]) {
    expect((await bare.must(...command.split(" "), "--help")).stdout).toContain(`Usage: turnlog ${command}`);
  }
  for (const command of commands) {
    expect(await bare.turnlog(...command.split(" "))).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/not installed/),
    });
  }
});

test("the laptop's file says where the operator's commands are", async ({ bare }) => {
  expect((await bare.turnlog("token", "create", "x")).stderr).toContain("node dist/cli.mjs token create NAME");
  expect((await bare.turnlog("token", "--help")).stdout).toContain("node dist/cli.mjs token create NAME");
});
