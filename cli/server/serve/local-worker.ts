import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Miniflare, V4MiniflareOptions } from "miniflare";
import { problemSchema } from "../../../schema/api/outcomes.ts";
import { Progress } from "../../common/progress.ts";
import { ObjectFiles } from "./object-files.ts";
import { assertPortFree, LOOPBACK } from "./port.ts";
import { readWorkerOptions } from "./worker-options.ts";

const HEALTH_PAUSE_MS = 100;

export type RunOptions = {
  /** A wrangler.toml. */
  configPath: string;
  port: number;
  stateDir: string;
  settings: Record<string, string | undefined>;
  onRequest?: () => void;
};

export type LocalWorker = { url: string; stop(): Promise<void> };

/**
 * Runs the Worker in workerd, and returns once its store is ready.
 * This is the runtime under `wrangler dev`, without that command's explorer, which shows the data to anyone.
 */
export async function startLocalWorker(run: RunOptions): Promise<LocalWorker> {
  // A static import would make every command load miniflare, on Node 20 too.
  const { convertV4MiniflareOptions, Log, LogLevel, Miniflare } = await import("miniflare");
  const { configPath, port, stateDir, settings, onRequest } = run;
  const worker = { ...readWorkerOptions(configPath), bindings: settings };
  // Miniflare has no hook for requests, but it logs each one. So a log that writes nothing calls `onRequest`.
  const log = onRequest && Object.assign(new Log(LogLevel.INFO), { logWithLevel: onRequest });
  const dataDir = join(stateDir, "data");
  const files = new ObjectFiles(dataDir, worker.name);
  files.prepareForStart();
  // Without `cf`, miniflare would fetch where the caller is, or make up a place.
  const shared = { host: LOOPBACK, port, cf: {}, resourcePersistencePath: dataDir, ...(log && { log }) };
  const runtimeOptions = convertV4MiniflareOptions({ ...shared, workers: [worker] } as V4MiniflareOptions);
  const runtime = withTempDir(join(stateDir, "runtime-tmp"), () => new Miniflare(runtimeOptions));
  const stop = (): Promise<void> => runtime.dispose();
  try {
    const url = (await runtime.ready).origin;
    await waitUntilReady(runtime, url);
    files.rewriteEmptiedD1();
    return { url, stop };
  } catch (error) {
    await stop().catch(() => {});
    // Another program may have taken the port since it was found free.
    await assertPortFree(port);
    throw error;
  }
}

/**
 * Miniflare picks a temporary folder as it is constructed, and a killed process leaves that behind.
 * Inside the state folder, the next start can clear it away.
 */
function withTempDir<Value>(folder: string, construct: () => Value): Value {
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const variable = process.platform === "win32" ? "TEMP" : "TMPDIR";
  const usual = process.env[variable];
  process.env[variable] = folder;
  try {
    return construct();
  } finally {
    if (usual === undefined) delete process.env[variable];
    else process.env[variable] = usual;
  }
}

/** Returns once `/health` says 200, and tells of the upgrade's progress until then. */
async function waitUntilReady(runtime: Miniflare, url: string): Promise<void> {
  const progress = new Progress();
  for (;;) {
    const response = await runtime.dispatchFetch(`${url}/health`);
    const body = await response.text();
    if (response.ok) return;
    const { code, detail } = problemSchema.parse(JSON.parse(body));
    if (code !== "unavailable") throw new Error(detail);
    progress.update(detail);
    await sleep(HEALTH_PAUSE_MS);
  }
}
