import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, test } from "vitest";
import { start } from "../cli/support/run.ts";
import { CLI, ROOT, removeDir, scratchDir } from "../support/server.ts";

let folder: string;
beforeEach(() => {
  folder = scratchDir();
  mkdirSync(join(folder, "bin"));
  for (const path of ["scripts/run.mjs", "hook/system/disk/lock.mjs", "cli/modern-node.mjs"]) {
    cpSync(join(ROOT, path), join(folder, "checkout", path));
  }
  cpSync(CLI, join(folder, "package/dist/cli.mjs"));
});
afterEach(() => removeDir(folder));

/** This Node under another version's name. installed.test.ts uses a real Node 20. */
function runAs(version, [script, ...args]) {
  const rename = `Object.defineProperty(process.versions, "node", { value: "${version}" })`;
  const command = [process.execPath, `--import=data:text/javascript,${rename}`, join(folder, script), ...args];
  return start(command, { env: { PATH: join(folder, "bin"), HOME: folder } }).ended;
}

function addConda(script) {
  const text = `#!/bin/sh\n[ "$1" = --version ] && exit 0\n${script}\n`;
  writeFileSync(join(folder, "bin/conda"), text, { mode: 0o755 });
}

describe.for([
  ["npm start", ["checkout/scripts/run.mjs", "start"], "checkout/.toolchain"],
  ["turnlog serve", ["package/dist/cli.mjs", "serve"], ".cache/turnlog"],
  ["turnlog deploy", ["package/dist/cli.mjs", "deploy"], ".cache/turnlog"],
])("%s on an old Node", ([, command, toolchain]) => {
  test.for(["20.20.2", "22.18.0"])("says in one line what to install, on %s without conda", async (version) => {
    const { code, stdout, stderr } = await runAs(version, command);
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/^turnlog: This needs Node 22\.19 or later.*install Node 24 from nodejs\.org.*\n$/);
  });

  test("gives conda's reason when it fails, and does not take the half-made folder for a Node", async () => {
    addConda('/bin/mkdir -p "$5/bin"; echo "The disk is full" >&2; exit 1');
    for (let attempt = 0; attempt < 2; attempt++) {
      const { code, stderr } = await runAs("20.20.2", command);
      expect(code).toBe(1);
      expect(stderr).toContain("conda could not fetch it (The disk is full): install Node 24");
      expect(existsSync(join(folder, toolchain, "node24/bin"))).toBe(true);
    }
  });
});
