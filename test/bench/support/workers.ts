import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { startLocalWorker } from "../../../cli/serve/local-worker.ts";
import { Client } from "../../support/client.ts";
import { freePort, ROOT, removeDir, scratchDir } from "../../support/server.ts";

const ADMIN_TOKEN = "admin-token-of-the-benchmarks";

/** Starts a Worker as `turnlog serve` does. */
export async function startWorker(configPath, settings = {}, stateDir = scratchDir()) {
  const others = childPids();
  const { url, runtime } = await startLocalWorker({
    configPath,
    port: await freePort(),
    stateDir,
    settings: { TURNLOG_ADMIN_TOKEN: ADMIN_TOKEN, ...settings },
  });
  const stop = async () => {
    await runtime.dispose();
    removeDir(stateDir);
  };
  return Object.assign(new Client(url, ADMIN_TOKEN), { stop, pid: childPids().find((pid) => !others.includes(pid)) });
}

/** turnlog inside the wrapper of metered-worker.js. */
export async function startMetered(settings = {}) {
  const dir = scratchDir();
  const entryPoints = [join(ROOT, "test/bench/support/metered-worker.js")];
  await build({
    entryPoints,
    outfile: join(dir, "dist/worker.js"),
    bundle: true,
    format: "esm",
    external: ["cloudflare:*", "node:*"],
  });
  const config = readFileSync(join(ROOT, "wrangler.toml"), "utf8");
  const migrations = `migrations_dir = ${JSON.stringify(relative(dir, join(ROOT, "worker/store/migrations")))}`;
  writeFileSync(join(dir, "wrangler.toml"), config.replace(/^migrations_dir.*/m, migrations));
  return startWorker(join(dir, "wrangler.toml"), settings, dir);
}

/** Linux only. Elsewhere the figures that need workerd's process are left out. */
function childPids() {
  if (process.platform !== "linux") return [];
  const lists = readdirSync("/proc/self/task").map((task) => readFileSync(`/proc/self/task/${task}/children`, "utf8"));
  return lists.join(" ").split(" ").filter(Boolean);
}
