// Installs the real agents, then runs their tests in a network namespace that has only loopback. Linux only.
import { spawnSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/server.ts";

/** The newest of each: the point is to notice when one changes. */
const PACKAGES = [
  "@anthropic-ai/claude-code@latest",
  "@openai/codex@latest",
  "@google/gemini-cli@latest",
  "@github/copilot@latest",
  "@qwen-code/qwen-code@latest",
  "opencode-ai@latest",
  "@earendil-works/pi-coding-agent@latest",
];
const folder = join(ROOT, ".toolchain/agents");

function run([program, ...args], env = process.env) {
  const { status, error } = spawnSync(program, args, { cwd: ROOT, env, stdio: "inherit" });
  if (error) console.error(`These tests need ${program}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}

mkdirSync(folder, { recursive: true });
run(["npm", "install", "--prefix", folder, "--no-audit", "--no-fund", "--loglevel=error", ...PACKAGES]);
run(["npm", "ls", "--prefix", folder]);

const isolate = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
const vitest = [process.execPath, "node_modules/vitest/vitest.mjs", "run", "--config", "test/agents/vitest.config.ts"];
run([...isolate, ...vitest, ...process.argv.slice(2)], {
  PATH: `${join(folder, "node_modules/.bin")}:${process.env.PATH}:/usr/sbin:/sbin`,
  NO_COLOR: process.env.NO_COLOR,
});
