import { spawn } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { isRunning } from "../../hook/system/disk/lock.mjs";
import { BUNDLE, eventually, run } from "../support/laptop.ts";
import { removeDir } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { test } from "./setting.ts";
import { hang } from "./stand-in.ts";

function plantLock(laptop, pid, ageSeconds) {
  mkdirSync(laptop.files.senderLock);
  writeFileSync(join(laptop.files.senderLock, String(pid)), "");
  const time = Date.now() / 1000 - ageSeconds;
  utimesSync(join(laptop.files.senderLock, String(pid)), time, time);
  writeFileSync(laptop.files.senderPid, `${pid}\n`);
}

describe.concurrent("no race strands an event:", () => {
  test("many hooks at once get one sender, which exits when idle", async ({ laptop, server }) => {
    let [open, mostOpen] = [0, 0];
    server.answer = () => sleep(5);
    server.server.on("request", (_, response) => {
      mostOpen = Math.max(mostOpen, ++open);
      response.on("finish", () => open--);
    });
    const payloads = Array.from({ length: 40 }, () => turn().prompt());
    await Promise.all(payloads.map((payload) => laptop.fire(payload)));
    await laptop.idle();
    const ids = (events) => events.map((event) => event.generation_id).sort();
    expect(ids(server.payloads)).toEqual(ids(payloads));
    expect(mostOpen).toBe(1);
  });

  test("a hook that sees a sender which is about to exit", async ({ laptop, server }) => {
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.taken).toHaveLength(1));
    // Frozen past its idle time, the sender wakes up wanting to exit. The event is written without any wake-up.
    const pid = laptop.senderPid();
    process.kill(pid, "SIGSTOP");
    await sleep(3500);
    const path = join(laptop.spool.incoming, "1-0.cursor.stop");
    for (const name of [path, `${path}.ready`]) writeFileSync(name, "{}");
    process.kill(pid, "SIGCONT");
    await eventually(() => expect(server.taken).toHaveLength(2));
  });

  test("a sender that is killed in a request", async ({ laptop, server }) => {
    server.answer = () => hang;
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.posts).toHaveLength(1));
    expect(await laptop.killSender()).toBe(true);
    server.answer = () => undefined;
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.taken).toHaveLength(2));
  });

  for (const [name, ageSeconds] of [
    ["from before a restart", 3600],
    ["that is fresh", 0],
    ["from the future", -3600],
  ]) {
    test(`a lock ${name}, whose process id is now another's`, async ({ laptop, server }) => {
      plantLock(laptop, process.pid, ageSeconds);
      await laptop.fire(turn().prompt());
      await eventually(() => expect(server.taken).toHaveLength(1));
    });
  }

  test("a frozen sender, which gives way when it thaws", async ({ laptop, server }) => {
    await server.down();
    await laptop.fire(turn().prompt());
    await eventually(() => expect(existsSync(laptop.spool.record)).toBe(true));
    const frozen = laptop.senderPid();
    process.kill(frozen, "SIGSTOP");
    try {
      await server.up();
      await laptop.fire(turn().prompt());
      await eventually(() => expect(server.taken).toHaveLength(2));
    } finally {
      process.kill(frozen, "SIGCONT");
    }
    await eventually(() => expect(isRunning(frozen)).toBe(false));
    expect(server.taken).toHaveLength(2);
  });

  test("a hook that was killed before its mark, unlike one that still writes on another clock", async ({
    laptop,
    server,
  }) => {
    const ended = await run("/bin/sh", ["-c", "echo $$"]);
    for (const pid of [Number(ended.stdout), process.pid]) {
      const path = join(laptop.spool.incoming, `${pid}-0.cursor.stop`);
      writeFileSync(path, String(pid));
      utimesSync(path, Date.now() / 1000 - 60, Date.now() / 1000 - 60);
    }
    await laptop.must("flush");
    expect(server.payloads).toEqual([Number(ended.stdout)]);
  });

  test("a flush that is killed", async ({ laptop, server }) => {
    server.answer = () => hang;
    writeFileSync(join(laptop.spool.queue, "1-1-0.cursor.stop.0"), "{}");
    const flush = spawn(process.execPath, [BUNDLE, "flush"], { env: laptop.env, stdio: "ignore" });
    await eventually(() => expect(server.posts).toHaveLength(1));
    flush.kill("SIGKILL");
    server.answer = () => undefined;
    await laptop.fire(turn().prompt());
    await eventually(() => expect(server.taken).toHaveLength(2));
  });

  test("flushes and hooks at once send each event once", async ({ laptop, server }) => {
    const payloads = Array.from({ length: 20 }, () => turn().prompt());
    await Promise.all([laptop.fireAll(payloads), laptop.must("flush"), laptop.must("flush"), laptop.must("flush")]);
    await laptop.idle();
    expect(server.payloads).toEqual(payloads);
  });

  test("a sender in an outage exits when its home is deleted", async ({ laptop, server }) => {
    await server.down();
    await laptop.fire(turn().prompt());
    await eventually(() => expect(readFileSync(laptop.spool.record, "utf8")).toMatch(/ECONNREFUSED/));
    const pid = laptop.senderPid();
    await eventually(() => removeDir(laptop.files.root));
    await eventually(() => expect(isRunning(pid)).toBe(false));
  });
});
