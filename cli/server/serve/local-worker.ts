import { mkdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Miniflare, V4MiniflareOptions } from "miniflare";
import { problemSchema } from "../../../schema/api/outcomes.ts";
import { Progress } from "../../common/progress.ts";
import { importWrangler } from "../quiet-wrangler.ts";
import { ObjectFiles } from "./object-files.ts";
import { assertPortFree, LOOPBACK } from "./port.ts";

const HEALTH_PAUSE_MS = 100;

export type LocalWorkerOptions = {
  configPath: string;
  port: number;
  stateDir: string;
  settings: Record<string, string | undefined>;
};

/**
 * Runs a wrangler configuration in workerd, and returns once its store is ready.
 * This is the runtime under `wrangler dev`, without that command's explorer, which shows the data to anyone.
 */
export async function startLocalWorker(options: LocalWorkerOptions): Promise<{ url: string; stop(): Promise<void> }> {
  // Loaded late, for the same reason as wrangler.
  const { convertV4MiniflareOptions, Miniflare } = await import("miniflare");
  const { unstable_getMiniflareWorkerOptions, unstable_readConfig } = await importWrangler();
  const { configPath, port, stateDir, settings } = options;
  const config = unstable_readConfig({ config: configPath });
  const { workerOptions, main = "" } = unstable_getMiniflareWorkerOptions(config);
  const worker = {
    ...workerOptions,
    name: config.name,
    modulesRules: undefined,
    modulesRoot: dirname(main),
    modules: [{ type: "ESModule", path: main }],
    bindings: settings,
  };
  const dataDir = join(stateDir, "data");
  const files = new ObjectFiles(dataDir, config.name ?? "");
  await files.prepareForStart();
  // Without `cf`, miniflare would fetch where the caller is, or make up a place.
  const shared = { host: LOOPBACK, port, cf: {}, resourcePersistencePath: dataDir };
  const runtimeOptions = convertV4MiniflareOptions({ ...shared, workers: [worker] } as V4MiniflareOptions);
  const runtime = withTempDir(join(stateDir, "runtime-tmp"), () => new Miniflare(runtimeOptions));
  const stopper = new AbortController();
  const stop = (): Promise<void> => {
    stopper.abort();
    return runtime.dispose();
  };
  try {
    const url = (await runtime.ready).origin;
    await waitUntilReady(runtime, url);
    files.rewriteEmptiedD1();
    files.keepSweeping(stopper.signal);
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
