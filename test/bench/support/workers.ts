import { readdirSync, readFileSync } from "node:fs";
import { scratchDir, startWorker as start } from "../../support/server.ts";
import { wrapWorker } from "../../support/wrap-worker.ts";

/** Starts a Worker as `turnlog serve` does, and finds the process id of its workerd. */
export async function startWorker(configPath, settings = {}, stateDir = scratchDir()) {
  const others = childPids();
  const worker = await start(settings, configPath, stateDir);
  return Object.assign(worker, { pid: childPids().find((pid) => !others.includes(pid)) });
}

/** turnlog inside the wrapper of metered-worker.js. */
export async function startMetered(settings = {}) {
  const dir = scratchDir();
  return startWorker(await wrapWorker("test/bench/support/metered-worker.js", dir), settings, dir);
}

/** `VmRSS` is a process's memory now, and `VmHWM` its peak. */
export function megabytesOf(pid, field) {
  return Number(new RegExp(`${field}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1000;
}

/** The time that a process's main thread has run. */
export function cpuMsOf(pid) {
  return pid ? Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6 : 0;
}

/** Linux only. Elsewhere the figures that need workerd's process are left out. */
function childPids() {
  if (process.platform !== "linux") return [];
  const lists = readdirSync("/proc/self/task").map((task) => readFileSync(`/proc/self/task/${task}/children`, "utf8"));
  return lists.join(" ").split(" ").filter(Boolean);
}
