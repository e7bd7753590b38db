import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Miniflare, V4MiniflareOptions } from "miniflare";
import { importWrangler } from "../quiet-wrangler.ts";
import { assertPortFree, LOOPBACK } from "./port.ts";

export type LocalWorkerOptions = {
  configPath: string;
  port: number;
  stateDir: string;
  settings: Record<string, string | undefined>;
};

/**
 * Runs a wrangler configuration in workerd, and migrates its database.
 * This is the runtime under `wrangler dev`, without that command's explorer, which shows the data to anyone.
 */
export async function startLocalWorker(options: LocalWorkerOptions): Promise<{ url: string; runtime: Miniflare }> {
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
  const shared = { host: LOOPBACK, port, cf: false, resourcePersistencePath: join(stateDir, "data") };
  const runtimeOptions = convertV4MiniflareOptions({ ...shared, workers: [worker] } as V4MiniflareOptions);
  const runtime = withTempDir(join(stateDir, "runtime-tmp"), () => new Miniflare(runtimeOptions));
  try {
    const url = (await runtime.ready).origin;
    for (const { binding, migrations_dir = "migrations" } of config.d1_databases) {
      await migrate(runtime, binding, join(dirname(configPath), migrations_dir));
    }
    // The first request also starts the Worker's housekeeping.
    await (await runtime.dispatchFetch(`${url}/health`)).arrayBuffer();
    return { url, runtime };
  } catch (error) {
    await runtime.dispose().catch(() => {});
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

/** Keeps the same record as `wrangler d1 migrations apply`. Each file is one transaction. */
async function migrate(runtime: Miniflare, binding: string, folder: string): Promise<void> {
  const { unstable_splitSqlQuery } = await importWrangler();
  const database = await runtime.getD1Database(binding);
  await database.exec(
    "CREATE TABLE IF NOT EXISTS d1_migrations (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, " +
      "applied_at TIMESTAMP DEFAULT CURRENT_TIMESTAMP NOT NULL)",
  );
  const applied: unknown[] = (await database.prepare("SELECT name FROM d1_migrations").raw()).flat();
  const pending = readdirSync(folder).filter((name) => name.endsWith(".sql") && !applied.includes(name));
  for (const name of pending.sort()) {
    const statements = unstable_splitSqlQuery(readFileSync(join(folder, name), "utf8"));
    await database.batch([
      ...statements.map((sql) => database.prepare(sql)),
      database.prepare("INSERT INTO d1_migrations (name) VALUES (?)").bind(name),
    ]);
  }
}
