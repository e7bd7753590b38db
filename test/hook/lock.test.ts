import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { withLock } from "../../hook/system/disk/lock.mjs";
import { run } from "../support/laptop.ts";
import { ROOT, removeDir, scratchDir } from "../support/server.ts";

const [WAITERS, ROUNDS] = [4, 30];

/** In each round all waiters meet, and then go for a lock that a dead process left. Each logs its entry and its exit. */
const WAITER = `
  import fs from "node:fs";
  import { withLock } from "${pathToFileURL(join(ROOT, "hook/system/disk/lock.mjs"))}";
  process.chdir(process.argv[1]);
  for (let round = 0; round < ${ROUNDS}; round++) {
    fs.appendFileSync(round + "/met", ".");
    while (fs.statSync(round + "/met").size < ${WAITERS}) await new Promise((done) => setTimeout(done));
    await withLock(round + "/lock", async () => {
      fs.appendFileSync(round + "/log", "(");
      await new Promise((done) => setTimeout(done, 2));
      fs.appendFileSync(round + "/log", ")");
    });
  }`;

function scratch() {
  const folder = scratchDir();
  onTestFinished(() => removeDir(folder));
  return folder;
}

test("waiters that find a dead holder's lock, of this release or the first, take it one at a time", async () => {
  const folder = scratch();
  const dead = String(spawnSync(process.execPath, ["-e", "0"]).pid);
  const rounds = Array.from({ length: ROUNDS }, (_, round) => join(folder, String(round)));
  for (const [index, round] of rounds.entries()) {
    mkdirSync(index % 2 ? round : join(round, "lock"), { recursive: true });
    writeFileSync(join(round, "lock", index % 2 ? "" : dead), dead);
  }
  const wait = () => run(process.execPath, ["--input-type=module", "-e", WAITER, folder]);
  for (const ended of await Promise.all(Array.from({ length: WAITERS }, wait))) expect(ended.code).toBe(0);
  for (const round of rounds) {
    expect(readFileSync(join(round, "log"), "utf8")).toBe("()".repeat(WAITERS));
    expect(readdirSync(round).sort()).toEqual(["log", "met"]);
  }
});

test("work that throws lets go of the lock", async () => {
  const path = join(scratch(), "new", "lock");
  await expect(withLock(path, () => Promise.reject(new Error("failed")))).rejects.toThrow("failed");
  expect(await withLock(path, () => "done")).toBe("done");
});
