import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { packagePath } from "../../package-root.ts";
import { readWorkerConfig, type WorkerConfig } from "../wrangler-config.ts";
import type { Binding, Database } from "./account.ts";

/** An upload keeps these kinds by itself. */
const KEPT_TYPES = ["plain_text", "json", "secret_text", "secret_key"];

/** turnlog's wrangler.toml, made to work from `folder`, into which the Worker is copied. */
export function stageWorker(folder: string, name: string | undefined): WorkerConfig {
  const config = readWorkerConfig(packagePath("wrangler.toml"));
  copyFileSync(packagePath(config.main), join(folder, "worker.js"));
  return {
    ...config,
    name: name ?? config.name,
    main: "worker.js",
  };
}

/** Binds the database if there is one, and asks Cloudflare to keep the live Worker's other bindings, which an upload would drop. */
export function withBindings(config: WorkerConfig, database: Database | null, live: Binding[]): object {
  const [store] = config.d1_databases;
  const ownNames = [store.binding, ...config.durable_objects.bindings.map(({ name }) => name)];
  const others = live.filter(({ name, type }) => !ownNames.includes(name) && !KEPT_TYPES.includes(type));
  return {
    ...config,
    d1_databases: database ? [{ ...store, database_name: database.name, database_id: database.uuid }] : [],
    ...(others.length > 0 && { unsafe: { bindings: others.map(({ name }) => ({ name, type: "inherit" })) } }),
  };
}
