import { copyFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { packagePath } from "../../package-root.ts";
import { importWrangler } from "../quiet-wrangler.ts";
import type { Binding, Database } from "./account.ts";

const configSchema = z.looseObject({
  name: z.string(),
  main: z.string(),
  workers_dev: z.boolean().default(true),
  d1_databases: z.tuple([z.looseObject({ binding: z.string() })]),
  durable_objects: z.object({ bindings: z.array(z.looseObject({ name: z.string() })) }),
});
export type WorkerConfig = z.infer<typeof configSchema>;

/** An upload keeps these kinds by itself. */
const KEPT_TYPES = ["plain_text", "json", "secret_text", "secret_key"];

/** turnlog's wrangler.toml, made to work from `folder`, into which the Worker is copied. */
export async function stageWorker(folder: string, name: string | undefined): Promise<WorkerConfig> {
  const { experimental_readRawConfig } = await importWrangler();
  const config = configSchema.parse(experimental_readRawConfig({ config: packagePath("wrangler.toml") }).rawConfig);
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
