import { readFileSync } from "node:fs";
import { parse } from "smol-toml";
import * as z from "zod";

/** The parts that turnlog itself uses. The rest is kept, for a deploy to pass on. */
const configSchema = z.looseObject({
  name: z.string(),
  main: z.string(),
  compatibility_date: z.string(),
  compatibility_flags: z.array(z.string()),
  workers_dev: z.boolean().default(true),
  d1_databases: z.tuple([z.looseObject({ binding: z.string() })]),
  durable_objects: z.object({ bindings: z.array(z.looseObject({ name: z.string(), class_name: z.string() })) }),
});
export type WorkerConfig = z.infer<typeof configSchema>;

/** Reads a wrangler.toml. wrangler can do that too, but loading it doubles the time of a local server's start. */
export function readWorkerConfig(path: string): WorkerConfig {
  return configSchema.parse(parse(readFileSync(path, "utf8")));
}
