import { dirname, resolve } from "node:path";
import type { V4WorkerOptions } from "miniflare";
import { readWorkerConfig } from "../wrangler-config.ts";

/** A wrangler.toml as options for miniflare. */
export function readWorkerOptions(configPath: string): V4WorkerOptions & { name: string } {
  const config = readWorkerConfig(configPath);
  const main = resolve(dirname(configPath), config.main);
  return {
    name: config.name,
    modulesRoot: dirname(main),
    modules: [{ type: "ESModule", path: main }],
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    d1Databases: config.d1_databases.map(({ binding }) => binding),
    durableObjects: Object.fromEntries(
      config.durable_objects.bindings.map(({ name, class_name }) => [name, { className: class_name, useSQLite: true }]),
    ),
  };
}
