// What every npm script goes through: find a Node that is new enough, install what is missing, build, then run.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { environmentFor, findModernNode, runWithNode } from "../cli/modern-node.mjs";
import { withLock } from "../hook/system/disk/lock.mjs";

const BIOME = "node_modules/@biomejs/biome/bin/biome";
const TSC = "node_modules/typescript/bin/tsc";
const VITEST = "node_modules/vitest/vitest.mjs";
const INSTALLED_MARK = "node_modules/.turnlog-installed";

/** @type {Record<string, string[][]>} Each task's steps. The last one takes the caller's arguments. */
const TASKS = {
  setup: [["dist/cli.mjs", "setup"]],
  start: [["dist/cli.mjs", "serve"]],
  deploy: [["dist/cli.mjs", "deploy"]],
  test: [[VITEST, "run", "--project=workerd", "--project=node"]],
  "test:slow": [[VITEST, "run", "--project=slow"]],
  "test:packaging": [[VITEST, "run", "--project=packaging"]],
  "test:agents": [["test/agents/main.ts"]],
  check: [
    [BIOME, "check", "--error-on-warnings"],
    [TSC, "-p", "."],
    [TSC, "-p", "worker"],
    [TSC, "-p", "worker/viewer"],
  ],
  format: [[BIOME, "check", "--write"]],
  bench: [["test/bench/main.ts"]],
  chaos: [["test/chaos/main.ts"]],
  wrangler: [["node_modules/wrangler/bin/wrangler.js"]],
};

/**
 * @param {string} node
 * @returns {Promise<void>}
 */
async function installPackages(node) {
  const wanted = createHash("sha256").update(readFileSync("package-lock.json")).digest("hex");
  const isInstalled = () => existsSync(INSTALLED_MARK) && readFileSync(INSTALLED_MARK, "utf8") === wanted;
  if (isInstalled()) return;
  await withLock(".toolchain/packages.lock", () => {
    if (isInstalled()) return;
    console.error("Installing packages");
    const args = ["ci", "--include=dev", "--include=optional", "--ignore-scripts", "--no-audit", "--no-fund"];
    const { status } = spawnSync("npm", [...args, "--loglevel=error"], {
      stdio: ["ignore", "ignore", "inherit"],
      env: environmentFor(node),
      shell: process.platform === "win32",
    });
    if (status !== 0) throw new Error("npm could not install the packages; its messages are above.");
    writeFileSync(INSTALLED_MARK, wanted);
  });
}

/**
 * @param {string[]} argv
 * @returns {Promise<number>}
 */
async function main([task = "", ...args]) {
  const steps = TASKS[task];
  if (!steps) throw new Error(`No task is named "${task}". The tasks: ${Object.keys(TASKS).join(", ")}.`);
  process.chdir(fileURLToPath(new URL("..", import.meta.url)));
  const node = await findModernNode(`${process.cwd()}/.toolchain`);
  await installPackages(node);
  for (const step of [["scripts/build.mjs"], ...steps]) {
    const code = await runWithNode(node, step === steps.at(-1) ? [...step, ...args] : step);
    if (code !== 0) return code;
  }
  return 0;
}

process.exitCode = await main(process.argv.slice(2)).catch((error) => {
  console.error(`turnlog: ${error.message}`);
  return 1;
});
