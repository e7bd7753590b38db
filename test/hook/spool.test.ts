import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { anchorGlob, compileGlobs } from "../../hook/sync/globs.ts";
import { shortDigest } from "../../schema/short-digest.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { eventually } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { test } from "./setting.ts";
import { StandIn } from "./stand-in.ts";

// A stop, since under exclusions an event is held until its turn has ended.
const from = (...workspace_roots) => turn({ workspace_roots }).stop();

describe.concurrent("the spool", () => {
  /** Sparse files of 8 MiB, which take no room. */
  function plant(folder, event, count, firstTime) {
    for (let index = 0; index < count; index++) {
      const path = join(folder, `${firstTime + index}-1-0.cursor.${event}.0`);
      writeFileSync(path, "");
      truncateSync(path, 8 * 2 ** 20);
    }
  }
  const timesOf = (laptop, event) =>
    readdirSync(laptop.spool.queue)
      .filter((name) => name.includes(event))
      .map((name) => Number.parseInt(name, 10));

  test("past its bound drops the oldest activity first, and doctor says so", async ({ laptop, server }) => {
    await server.down();
    plant(laptop.spool.queue, "afterAgentResponse", 200, 1000);
    plant(laptop.spool.queue, "afterFileEdit", 60, 2000);
    await laptop.fire(turn().stop());
    await eventually(() => expect(timesOf(laptop, "afterFileEdit")).toHaveLength(43));
    expect(Math.min(...timesOf(laptop, "afterFileEdit"))).toBe(2017);
    expect(timesOf(laptop, "afterAgentResponse")).toHaveLength(200);
    expect((await laptop.turnlog("doctor")).stdout).toMatch(/17 events of activity .* passed 2 GiB/);
  });

  test("drops prompts and responses only when nothing else is left", async ({ laptop, server }) => {
    await server.down();
    plant(laptop.spool.queue, "afterAgentResponse", 260, 1000);
    plant(laptop.spool.queue, "postToolUse", 2, 2000);
    plant(laptop.spool.refused, "beforeSubmitPrompt", 3, 3000);
    await laptop.fire(turn().stop());
    await eventually(() => expect(timesOf(laptop, "afterAgentResponse")).toHaveLength(243));
    expect([timesOf(laptop, "postToolUse"), laptop.refused()]).toEqual([[], []]);
    expect((await laptop.turnlog("doctor")).stdout).toMatch(/17 events of prompts, responses and stops/);
  });

  test("belongs to its URL", async ({ laptop, server, onTestFinished }) => {
    const other = await StandIn.start();
    onTestFinished(() => other.down());
    const [old, fresh] = [turn().prompt("for the first team"), turn().prompt("for the second")];
    await server.down();
    await laptop.fire(old);
    const { stdout } = await laptop.must("install", "--url", other.url, "--token", other.token);
    expect(stdout).toContain(`1 event for ${server.url} still unsent`);
    await laptop.fire(fresh);
    await laptop.must("flush");
    expect(other.payloads).toEqual([fresh]);

    await server.up();
    await laptop.install({ url: `${server.url}/`, token: server.token });
    await eventually(() => expect(server.payloads).toEqual([old]));
  });

  test("is named by FNV-1a, for ever", () => {
    expect(["", "a", "foobar"].map(shortDigest)).toEqual(["cbf29ce484222325", "af63dc4c8601ec8c", "85944171f73967e8"]);
  });
});

describe.concurrent("--exclude", () => {
  test("keeps back what matches or cannot be read, also after an upgrade", async ({ bare, server }) => {
    await bare.install(server, "--exclude", "~/secret/**", "--exclude", "client-*");
    await bare.must("install");
    const open = from("/srv/shop");
    await bare.fireAll([from(join(bare.home, "secret")), from("/srv/shop", "/srv/client-a/api"), from(), open]);
    await bare.fire(open, { input: "not json" });
    await bare.must("flush", "--refused");
    expect(server.payloads).toEqual([open]);
    expect([...bare.waiting(), ...bare.refused()]).toEqual([]);
    expect((await bare.must("doctor")).stdout).toMatch(
      /2 events not sent, from excluded.*\n.*2 events not sent, since/,
    );
  });

  test("covers events that were waiting when it was set", async ({ laptop, server }) => {
    writeFileSync(join(laptop.spool.queue, "1-1-0.cursor.stop.0"), JSON.stringify(from("/srv/secret")));
    await laptop.must("install", "--exclude", "/srv/secret");
    await laptop.must("flush");
    expect(server.posts).toEqual([]);
  });

  test("covers a repository's worktrees, wherever they lie", ({ bare }) => {
    const git = (...args) =>
      execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd: bare.home });
    for (const name of ["secret", "open"]) {
      git("init", "-q", name);
      git("-C", name, "commit", "-q", "--allow-empty", "-m", "Start");
      git("-C", name, "worktree", "add", "-q", join(bare.scratch, `${name[0]}-tree`));
    }
    git("clone", "-q", "--bare", "open", "secret/bare.git");
    git("-C", "secret/bare.git", "worktree", "add", "-q", join(bare.scratch, "b-tree"));
    const verdicts = ["s-tree/src", "b-tree", "o-tree"].map((root) =>
      verdict("~/secret", join(bare.scratch, root), bare.home),
    );
    expect(verdicts).toEqual(["excluded", "excluded", null]);
  });

  test("covers the rest of a turn that left the folder, for a later sender and after --no-exclude", async ({
    bare,
    server,
  }) => {
    await bare.install(server, "--exclude", "/srv/secret");
    const [leaving, open] = [turn({ workspace_roots: ["/srv/shop"] }), from("/srv/shop")];
    await bare.fire({ ...leaving.prompt(), workspace_roots: ["/srv/secret"] });
    await bare.must("flush");
    await bare.fire(leaving.response());
    await bare.must("install", "--no-exclude");
    await bare.fireAll([leaving.stop(), open]);
    await bare.must("flush");
    expect(server.payloads).toEqual([open]);
  });

  test("follows links on both sides", ({ bare }) => {
    const [real, link] = [join(bare.scratch, "real"), join(bare.scratch, "link")];
    mkdirSync(join(real, "app"), { recursive: true });
    symlinkSync(real, link);
    expect(verdict(`${real}/**`, join(link, "app"))).toBe("excluded");
    expect(verdict(`${link}/*`, join(real, "app"))).toBe("excluded");
  });

  test.for([
    ["uninstall", (laptop) => laptop.must("uninstall"), ["/srv/secret"]],
    ["--no-exclude", (laptop) => laptop.must("install", "--no-exclude"), []],
    ["a damaged config", (laptop) => laptop.write(".turnlog/config.json", ""), ["/srv/secret"]],
    ["a lost config", (laptop) => rmSync(laptop.files.config), ["/srv/secret"]],
  ])("holds for what no sender has seen, after %s", async ([_, change, globs], { bare, server }) => {
    await bare.install(server, "--exclude", "/srv/secret");
    rmSync(bare.files.launcher);
    const open = from("/srv/shop");
    await bare.fireAll([from("/srv/secret"), open]);
    await change(bare);
    await bare.install(server);
    await bare.must("flush");
    expect(server.payloads).toEqual([open]);
    expect(JSON.parse(bare.read(".turnlog/config.json")).exclude).toEqual(globs);
  });

  test("can be added offline, though a new token cannot", async ({ laptop, server }) => {
    await server.down();
    await laptop.fire(from("/srv/secret"));
    expect((await laptop.turnlog("install", "--token", "another")).code).toBe(1);
    expect((await laptop.must("install", "--exclude", "/srv/secret")).stderr).toMatch(/Warning: Could not reach/);
    await server.up();
    await laptop.must("flush");
    expect(server.posts).toEqual([]);
  });

  test.for(["$WORK/clients", "%WORK%\\clients", "~other/clients", "~/a,~/b"])("refuses %s", (glob) => {
    expect(() => anchorGlob(glob, "/home/dev")).toThrow(/--exclude/);
  });

  test("takes the home's name as it is", () => {
    const verdicts = ["b", "c"].map((name) => verdict("~/{a,b}", `/p(x)[1]/${name}`, "/p(x)[1]"));
    expect(verdicts).toEqual(["excluded", null]);
  });

  const verdict = (glob, root, home = "/home/dev") =>
    compileGlobs([anchorGlob(glob, home)])(normalizePath(root)) ? "excluded" : null;

  test.for([
    ["/srv/secret", "/srv/secret", true],
    ["/srv/secret/", "/srv/secret/deep/er", true],
    ["/srv/secret/**", "/srv/secret", true],
    ["/srv/secret", "/srv/secrets", false],
    ["/srv/secret", "/srv", false],
    ["~/clients/*", "/home/dev/clients/.acme/api", true],
    ["**/secret-*", "/home/dev/.hidden/secret-x", true],
    ["*secret*", "/home/dev/my-secret-app/src", true],
    ["clients/acme", "/work/clients/acme", true],
    ["acme", "/work/not-acme", false],
    ["/srv/clients/*", "/srv/clients", true],
    ["**/secret/**", "/srv/secret", true],
    ["~/clients/acme-*/**", "/home/dev/clients/acme-web", true],
    ["~/clients/acme-*/**", "/home/dev/clients/other", false],
    ["secret-*/**/*", "/srv/secret-x", true],
    ["clients\\acme", "C:\\src\\clients\\acme", true],
    ["**\\secret\\**", "/c:/src/secret/app", true],
    ["**\\secret\\**", "/c:/src/open", false],
    ["$HOME/clients/**", "/home/dev/clients/a", true],
    ["'%USERPROFILE%\\clients'", "/home/dev/clients/a", true],
    ["/tmp//x", "/tmp/x", true],
    ["clients/./*", "/srv/clients/a", true],
    ["~/clients/**", "/home/dev/x/../clients/a", true],
    ["\\\\nas\\work\\*", "\\\\nas\\work\\a", true],
    ["C:/clients/**", "\\\\?\\C:\\clients\\acme", true],
    ["C:/clients/**", "//?/c:/clients/acme", true],
    ["C:/clients/**", "\\\\.\\C:\\clients\\acme", true],
    ["C:/clients/**", "\\\\?\\C:\\open", false],
    ["\\\\?\\C:\\clients", "c:\\clients\\acme", true],
    ["\\\\nas\\work", "\\\\?\\UNC\\nas\\work\\a", true],
    ["\\\\?\\UNC\\nas\\work", "//nas/work/a", true],
    ["\\\\nas\\work", "\\\\?\\UNC\\nas\\play", false],
    ["C:/clients", "\\\\localhost\\c$\\clients\\acme", true],
    ["C:/clients", "/mnt/c/clients/acme", true],
    ["\\\\wsl$\\Ubuntu\\srv\\secret", "\\\\wsl.localhost\\Ubuntu\\srv\\secret\\a", true],
    ["/srv/{a,b}", "/srv/b", true],
    ["/srv/Acme (secret) [x]", "/srv/acme (secret) [x]/api", true],
    ["/srv/Acme (secret)/*-api", "/srv/Acme (secret)/pay-api", true],
    ["c:\\Work\\Secret\\**", "/c:/work/secret/app", true],
    ["C:/work/*", "c:\\work\\app\\", true],
    ["/srv/caf\u00e9", "/srv/cafe\u0301", true],
  ])("%s against %s: %s", ([glob, root, isExcluded]) => {
    expect(verdict(glob, root)).toBe(isExcluded ? "excluded" : null);
  });
});
