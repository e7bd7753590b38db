import { readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { V4WorkerOptions } from "miniflare";
import { parse } from "smol-toml";

/** The parts of wrangler.toml that matter on this machine. */
type WranglerConfig = {
  name: string;
  main: string;
  compatibility_date: string;
  compatibility_flags: string[];
  d1_databases: { binding: string }[];
  durable_objects: { bindings: { name: string; class_name: string }[] };
};

/** wrangler.toml as options for miniflare. wrangler can convert it too, but loading wrangler doubles the time of a start. */
export function readWorkerOptions(configPath: string): V4WorkerOptions & { name: string } {
  const config = parse(readFileSync(configPath, "utf8")) as WranglerConfig;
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
