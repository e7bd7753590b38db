import { readdirSync, readFileSync } from "node:fs";
import { startLocalWorker } from "../../../cli/serve/local-worker.ts";
import { Client } from "../../support/client.ts";
import { freePort, removeDir, scratchDir } from "../../support/server.ts";
import { wrapWorker } from "../../support/wrap-worker.ts";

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
  return startWorker(await wrapWorker("test/bench/support/metered-worker.js", dir), settings, dir);
}

/** Linux only. Elsewhere the figures that need workerd's process are left out. */
function childPids() {
  if (process.platform !== "linux") return [];
  const lists = readdirSync("/proc/self/task").map((task) => readFileSync(`/proc/self/task/${task}/children`, "utf8"));
  return lists.join(" ").split(" ").filter(Boolean);
}
