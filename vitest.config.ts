import { existsSync, readFileSync, statfsSync } from "node:fs";
import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";
import { unstable_splitSqlQuery } from "wrangler";

// The tests start wrangler and turnlog some thousand times.
process.env.NODE_COMPILE_CACHE = resolve(".toolchain/compile-cache");

const isThorough = Boolean(process.env.TURNLOG_TEST_THOROUGH);

// Scratch homes and stores sync their files all the time, which costs less in memory. A container's /dev/shm is of no use.
const mounts = existsSync("/proc/mounts") ? readFileSync("/proc/mounts", "utf8") : "";
if (!isThorough && / \/dev\/shm tmpfs (?!\S*noexec)/.test(mounts) && statfsSync("/dev/shm").bavail * 4096 > 2e9)
  process.env.TMPDIR ??= "/dev/shm";

/** What needs a real browser, the small chaos run, a backlog of 300 MB, and the tests that start and kill local servers. */
const SLOW = [
  "test/viewer/*.test.ts",
  "test/e2e/sign-in.test.ts",
  "test/chaos/*.test.ts",
  "test/hook/backlog-memory.test.ts",
  "test/cli/{setup,serve,object-files,lost-files}.test.ts",
];

const withProcesses = { testTimeout: 240_000, hookTimeout: 120_000 };

const miniflare = {
  bindings: {
    TURNLOG_ADMIN_TOKEN: "admin-token-of-the-test-suite",
    FIRST_RELEASE_SCHEMA: unstable_splitSqlQuery(readFileSync("test/support/first-release.sql", "utf8")),
  },
  // Lets a test give an object's SQLite a size at which it is full.
  compatibilityFlags: ["nodejs_compat", "experimental"],
};

export default defineConfig({
  test: {
    // Most tests wait for processes, so there are more of them than cores.
    maxWorkers: 2 * availableParallelism(),
    fsModuleCache: true,
    provide: { isThorough },
    projects: [
      {
        plugins: [
          cloudflareTest({
            main: "worker/index.ts",
            wrangler: { configPath: "wrangler.toml" },
            miniflare,
          }),
        ],
        test: {
          name: "workerd",
          include: ["test/worker/**/*.test.ts"],
          setupFiles: ["test/worker/setup.ts"],
          isolate: false,
          testTimeout: 120_000,
        },
      },
      {
        test: {
          name: "node",
          include: ["test/**/*.test.ts"],
          exclude: ["test/worker/**", "test/agents/**", "test/packaging/**", ...SLOW],
          isolate: false,
          unstubEnvs: true,
          ...withProcesses,
        },
      },
      { test: { name: "slow", include: SLOW, ...withProcesses } },
      { test: { name: "packaging", include: ["test/packaging/*.test.ts"], ...withProcesses } },
    ],
  },
});
