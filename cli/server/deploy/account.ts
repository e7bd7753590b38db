// Each thing that a deploy reads from a Cloudflare account or does to it.
import * as z from "zod";
import type { SettingChanges } from "./setting-changes.ts";
import type { Wrangler } from "./wrangler.ts";

const bindingSchema = z.object({
  name: z.string(),
  type: z.string(),
  // A D1 binding's database, under its older and its newer name.
  id: z.unknown().optional(),
  database_id: z.string().optional(),
});
export type Binding = z.infer<typeof bindingSchema>;

const databaseSchema = z.object({ uuid: z.string(), name: z.string(), jurisdiction: z.string().nullish() });
export type Database = z.infer<typeof databaseSchema>;

const deploymentSchema = z.object({ versions: z.tuple([z.object({ version_id: z.string() })], z.unknown()) });
const versionSchema = z.object({ resources: z.object({ bindings: z.array(bindingSchema).default([]) }) });
const uploadRecordSchema = z.object({
  type: z.literal("deploy"),
  version_id: z.string(),
  targets: z.array(z.string()).optional(),
});

const NOT_LOGGED_IN = /necessary to set a CLOUDFLARE_API_TOKEN|Not logged in/;
const NO_SUCH_WORKER = /\[code: (10007|10090)\]|has no deployments/;

/** The first request to the account, so it also logs in where that is needed and someone is there to do it. */
export async function logInAndListDatabases(wrangler: Wrangler): Promise<Database[]> {
  try {
    return await listDatabases(wrangler);
  } catch (error) {
    if (!NOT_LOGGED_IN.test(String(error))) throw error;
  }
  if (!process.stdin.isTTY || !process.stderr.isTTY) {
    throw new Error("You are not logged in to Cloudflare. Run this in a terminal, or set CLOUDFLARE_API_TOKEN.");
  }
  await wrangler.runInTerminal(["login"]);
  return listDatabases(wrangler);
}

async function listDatabases(wrangler: Wrangler): Promise<Database[]> {
  return readJson(wrangler, ["d1", "list"], z.array(databaseSchema));
}

/** The live Worker's bindings, or null if there is no such Worker. Any other failure throws. */
export async function readBindings(wrangler: Wrangler): Promise<Binding[] | null> {
  const deployment = await readJson(wrangler, ["deployments", "status"], deploymentSchema).catch((error: unknown) => {
    if (NO_SUCH_WORKER.test(String(error))) return null;
    throw error;
  });
  if (!deployment) return null;
  const version = await readJson(wrangler, ["versions", "view", deployment.versions[0].version_id], versionSchema);
  return version.resources.bindings;
}

/** Returns the workers.dev URL, if that is on. wrangler may ask for a workers.dev subdomain, or before it undoes a dashboard edit. */
export async function uploadWorker(wrangler: Wrangler): Promise<string | null> {
  await wrangler.runInTerminal(["deploy"]);
  // It also exits with 0 when the operator answers no.
  const upload = uploadRecordSchema.safeParse(wrangler.records().at(-1)).data;
  if (!upload) throw new Error("The upload was called off, and the Worker is as it was.");
  return upload.targets?.find((target) => target.startsWith("https://")) ?? null;
}

/** Every setting is kept as a secret, so that one request changes them all and no upload touches them. */
export async function changeSettings(wrangler: Wrangler, changes: SettingChanges): Promise<void> {
  await wrangler.run(["secret", "bulk"], JSON.stringify(changes));
}

export async function readJson<Value>(wrangler: Wrangler, args: string[], schema: z.ZodType<Value>): Promise<Value> {
  const output = await wrangler.run([...args, "--json"]);
  // A notice, such as the one about a proxy, can come before the JSON.
  const { data, success } = schema.safeParse(JSON.parse(/^[[{].*/ms.exec(output)?.[0] ?? "null"));
  if (!success) throw new Error(`wrangler ${args.join(" ")} answered in a form that this version cannot read.`);
  return data;
}
