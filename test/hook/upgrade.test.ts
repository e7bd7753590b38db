// What a later `install` keeps and follows.
import { existsSync, mkdirSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { Laptop, run } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { test } from "./setting.ts";

describe.concurrent("a later install", () => {
  test("follows a home that was renamed, and so do the exclusions", async ({ server, onTestFinished }) => {
    const [old, laptop] = [await Laptop.installed(server, "--exclude", "~/secret"), new Laptop()];
    onTestFinished(() => Promise.all([old.remove(), laptop.remove()]));
    renameSync(laptop.home, join(laptop.scratch, "unused"));
    renameSync(old.home, laptop.home);
    expect(await run(laptop.files.launcher, ["doctor"], { env: laptop.env })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`missing or changed in ${laptop.home}`),
    });
    await laptop.must("install");
    server.taken.length = 0;
    const [secret, open] = ["secret", "shop"].map((name) =>
      turn({ workspace_roots: [join(laptop.home, name)] }).stop(),
    );
    await laptop.fireAll([secret, open]);
    await laptop.must("flush");
    expect(server.payloads).toEqual([open]);
    await laptop.must("uninstall");
    expect([existsSync(old.home), readdirSync(laptop.home)]).toEqual([false, [".turnlog", "shop"]]);
  });

  test("adds the folder that an agent's variable names, and uninstall clears both", async ({ bare, server }) => {
    mkdirSync(join(bare.home, ".claude"));
    await bare.install(server);
    const env = { CLAUDE_CONFIG_DIR: join(bare.home, "work") };
    expect((await bare.turnlogWith({ env }, "doctor")).code).toBe(1);
    expect((await bare.turnlogWith({ env }, "install", "--agent", "claude-code")).code).toBe(0);
    expect(bare.read("work/settings.json")).toBe(bare.read(".claude/settings.json"));
    expect((await bare.must("doctor")).stdout.match(/hooks are registered/g)).toHaveLength(2);
    await bare.must("uninstall");
    expect(readdirSync(bare.home, { recursive: true }).sort()).toEqual([".claude", "shop"]);
  });

  test("from another shell keeps the command that fish can run", async ({ laptop }) => {
    const from = (SHELL, command) => laptop.turnlogWith({ env: { SHELL } }, command);
    expect((await from("/usr/bin/fish", "doctor")).stdout).toMatch(/note .*registered for sh/);
    await from("/usr/bin/fish", "install");
    expect((await from("/bin/bash", "install")).code).toBe(0);
    expect(laptop.command("stop")).toMatch(/^\/bin\/sh -c /);
    await laptop.must("doctor");
  });

  test("keeps the saved network until a variable is set to nothing", async ({ laptop }) => {
    const savedAfter = async (env) => {
      await laptop.turnlogWith({ env }, "install");
      return JSON.parse(laptop.read(".turnlog/config.json")).network;
    };
    const certificates = { NODE_EXTRA_CA_CERTS: join(laptop.scratch, "ca.pem") };
    await savedAfter({ HTTPS_PROXY: "127.0.0.1:1", ...certificates });
    expect(await savedAfter({})).toEqual({ https_proxy: "127.0.0.1:1", ...certificates });
    expect(await savedAfter({ HTTPS_PROXY: "" })).toEqual(certificates);
  });
});
