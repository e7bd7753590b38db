import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { hookCommand } from "../../cli/laptop/install/hook-command.ts";
import { cursor } from "../../hook/agents/cursor/index.ts";
import { eventually, run } from "../support/laptop.ts";
import { turn } from "../support/turn.ts";
import { findProgram, isRoot, NOBODY, test } from "./setting.ts";
import { hang } from "./stand-in.ts";

const CARRIES_ON = { code: 0, stdout: '{"continue":true}\n', stderr: "" };
const SHELLS = {
  dash: [findProgram("dash")],
  bash: [findProgram("bash")],
  busybox: [findProgram("busybox"), "sh"],
  zsh: [findProgram("zsh")],
};

for (const [name, shell] of Object.entries(SHELLS)) {
  describe.skipIf(!shell[0]).concurrent(`the hook under ${name}`, () => {
    test("answers, and its exact bytes reach the server", async ({ laptop, server }) => {
      const input = Buffer.concat([Buffer.from("\uFEFF{\r\n'$(x)' `y` \\n %s 🙂"), Buffer.from([0, 0xff, 10, 10])]);
      expect(await laptop.fire(turn().prompt(), { shell, input })).toMatchObject(CARRIES_ON);
      await eventually(() => expect(server.taken.map(({ body }) => body)).toEqual([input]));
    });

    test("takes a payload that is appended as a here-document, as Cursor's CLI does", async ({ laptop, server }) => {
      const payload = turn().prompt("long $(words) ".repeat(2000));
      const command = `${laptop.command("beforeSubmitPrompt")} <<'END'\n${JSON.stringify(payload)}\nEND`;
      expect(await run(shell[0], [...shell.slice(1), "-c", command], { env: laptop.env })).toMatchObject(CARRIES_ON);
      await eventually(() => expect(server.payloads).toEqual([payload]));
    });

    test("returns with stdin left open, and keeps the event", async ({ laptop, server }) => {
      const payload = turn().prompt();
      const [whole, none] = await Promise.all([
        laptop.fire(payload, { shell, keepsInputOpen: true }),
        laptop.fire(payload, { shell, keepsInputOpen: true, input: "" }),
      ]);
      expect([whole, none]).toMatchObject([CARRIES_ON, CARRIES_ON]);
      await eventually(() => expect(server.taken.map(({ body }) => `${body}`)).toContain(JSON.stringify(payload)));
    });

    test("carries on when its script is damaged, and when the home is gone", async ({ laptop }) => {
      const command = [...shell.slice(1), "-c", laptop.command("beforeSubmitPrompt")];
      writeFileSync(laptop.files.script, "if ( 'broken");
      expect(await run(shell[0], command, { env: laptop.env })).toMatchObject(CARRIES_ON);
      rmSync(laptop.home, { recursive: true });
      expect(await run(shell[0], command, { env: laptop.env })).toMatchObject(CARRIES_ON);
    });

    test("reads all of its input when no byte can be written", async ({ laptop }) => {
      const command = `ulimit -f 0; ${laptop.command("beforeSubmitPrompt")}`;
      const result = await run(shell[0], [...shell.slice(1), "-c", command], {
        input: "x".repeat(2e6),
        env: laptop.env,
      });
      expect(result).toMatchObject({ ...CARRIES_ON, inputError: null });
    });

    test("reads all of its input when the home is read-only", async ({ laptop }) => {
      // Root writes anywhere, so it runs the hook as another user.
      await run("chmod", ["-R", "a+rX,a-w", laptop.scratch]);
      const result = await laptop.fire(turn().prompt("x".repeat(2e6)), { shell, ...(isRoot && NOBODY) });
      await run("chmod", ["-R", "u+w", laptop.scratch]);
      expect(result).toMatchObject({ ...CARRIES_ON, inputError: null });
      expect(laptop.waiting()).toEqual([]);
    });
  });
}

describe.concurrent("the hook", () => {
  test("answers while the server hangs", async ({ laptop, server }) => {
    server.answer = () => hang;
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.posts).toHaveLength(1));
    expect(await laptop.fire(turn().prompt())).toMatchObject(CARRIES_ON);
    expect(server.taken).toEqual([]);
  });

  test("waits for input that comes late", async ({ laptop, server }) => {
    const payload = turn().prompt();
    const text = JSON.stringify(payload);
    const onStart = (child) => sleep(1300).then(() => child.stdin.end(text.slice(20)));
    await laptop.fire(payload, { input: text.slice(0, 20), keepsInputOpen: true, onStart });
    await eventually(() => expect(server.payloads).toEqual([payload]));
  });

  test("keeps only the head of a huge input", async ({ laptop }) => {
    rmSync(laptop.files.launcher);
    const result = await laptop.fire(turn().prompt(), { input: Buffer.alloc(33 * 2 ** 20, "x") });
    expect(result).toMatchObject({ ...CARRIES_ON, inputError: null });
    expect(statSync(laptop.waiting()[0]).size).toBeLessThanOrEqual(32 * 2 ** 20);
  });

  test("keeps events privately while the sender cannot start, and they go later", async ({ laptop, server }) => {
    rmSync(laptop.files.launcher);
    const payload = turn().prompt();
    expect(await laptop.fire(payload)).toMatchObject(CARRIES_ON);
    expect(statSync(laptop.waiting()[0]).mode & 0o077).toBe(0);
    await laptop.must("flush");
    expect(server.payloads).toEqual([payload]);
  });

  test("never overwrites an event of an earlier process with its id", async ({ laptop }) => {
    rmSync(laptop.files.launcher);
    const command = `echo earlier >"$1/$$-0.cursor.stop"; ${laptop.command("stop")}`;
    await run("/bin/sh", ["-c", command, "sh", laptop.spool.incoming], { input: "later" });
    expect(
      laptop
        .waiting()
        .map((path) => readFileSync(path, "utf8"))
        .sort(),
    ).toEqual(["earlier\n", "later"]);
  });

  test("makes the spool again when it was deleted", async ({ laptop, server }) => {
    rmSync(laptop.files.spools, { recursive: true });
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.taken).toHaveLength(1));
  });

  test("has its event sent though it is killed before it answers", async ({ laptop, server }) => {
    const payload = turn().prompt();
    const onStart = async (child) => {
      await eventually(() => expect(statSync(laptop.waiting()[0]).size).toBeGreaterThan(0));
      await sleep(100);
      child.kill("SIGKILL");
    };
    await laptop.fire(payload, { keepsInputOpen: true, onStart });
    await eventually(() => expect(server.payloads).toEqual([payload]));
  });

  test("starts a sender that outlives its process group", async ({ laptop, server }) => {
    await server.down();
    let group = 0;
    await laptop.fire(turn().prompt(), { detached: true, onStart: ({ pid }) => (group = pid) });
    await eventually(() => expect(laptop.senderPid()).not.toBeNull());
    await run("/bin/sh", ["-c", `kill -KILL -${group}`]);
    await server.up();
    await eventually(() => expect(server.taken).toHaveLength(1));
  });

  test("captures nothing while paused", async ({ laptop, server }) => {
    await laptop.must("pause");
    expect(await laptop.fire(turn().prompt("x".repeat(1e6)))).toMatchObject({ ...CARRIES_ON, inputError: null });
    await laptop.must("resume");
    const shown = turn().prompt();
    await laptop.fire(shown);
    await laptop.must("flush");
    expect(server.payloads).toEqual([shown]);
  });

  test("is one plain command for a login shell that is not POSIX", async ({ laptop, server }) => {
    const command = hookCommand(laptop.files, cursor, "beforeSubmitPrompt", {
      isWindows: false,
      loginShell: "/bin/fish",
    });
    expect(command).toMatch(/^\/bin\/sh -c '/);
    expect(await run("/bin/sh", ["-c", command], { input: "{}" })).toMatchObject(CARRIES_ON);
    await eventually(() => expect(server.payloads).toEqual([{}]));
  });

  test("finds another Node when the one that installed it is removed", async ({ laptop, server }) => {
    const fakeNode = (folder, script) => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, "node"), `#!/bin/sh\n${script}\n`);
      chmodSync(join(folder, "node"), 0o755);
    };
    writeFileSync(laptop.files.nodePath, `${laptop.home}/.nvm/versions/node/v20.0.0/bin/node\n`);
    // An old Node prints no path. One in the working folder must never be run.
    fakeNode(join(laptop.scratch, "old"), "echo");
    fakeNode(laptop.scratch, `touch "${laptop.scratch}/ran"`);
    fakeNode(join(laptop.scratch, "shim"), `exec "${process.execPath}" "$@"`);
    const env = { PATH: `.::${laptop.scratch}/old:${laptop.scratch}/shim:/usr/bin:/bin` };
    expect((await run(laptop.files.launcher, ["--version"], { cwd: laptop.scratch, env })).code).toBe(0);
    expect(readFileSync(laptop.files.nodePath, "utf8")).toBe(`${process.execPath}\n`);

    rmSync(laptop.files.nodePath);
    await laptop.fire(turn().prompt(), { env: { ...env, NODE_OPTIONS: "--require ./missing.js" } });
    await eventually(() => expect(server.taken).toHaveLength(1));
    expect(existsSync(join(laptop.scratch, "ran"))).toBe(false);
  });

  test("replaces a recorded Node that is there but no longer runs", async ({ laptop, server }) => {
    const broken = join(laptop.scratch, "node");
    writeFileSync(broken, "#!/bin/sh\nexit 134\n", { mode: 0o755 });
    const breakNode = () => writeFileSync(laptop.files.nodePath, `${broken}\n`);
    const env = { ...laptop.env, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
    breakNode();
    await laptop.fire(turn().prompt(), { env });
    await eventually(() => expect(server.taken).toHaveLength(1));

    await laptop.must("loop", "learn", "--turns", "1");
    breakNode();
    const stop = turn({ workspace_roots: [laptop.workspace] }).stop();
    expect((await laptop.fire(stop, { env })).stdout).toMatch(/AGENTS/);

    breakNode();
    expect((await run(laptop.files.launcher, ["doctor"], { env })).stdout).toMatch(/Every link works/);
    expect(readFileSync(laptop.files.nodePath, "utf8")).not.toContain(broken);
  });
});
