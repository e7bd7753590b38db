import { readFileSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { build } from "esbuild";
import { ROOT } from "./server.ts";

/** Bundles a Worker that wraps turnlog's into `dir`, under turnlog's own configuration, and returns that file's path. */
export async function wrapWorker(entry, dir) {
  const outfile = join(dir, "dist/worker.js");
  await build({
    entryPoints: [join(ROOT, entry)],
    outfile,
    bundle: true,
    format: "esm",
    external: ["cloudflare:*", "node:*"],
  });
  const migrations = `migrations_dir = ${JSON.stringify(relative(dir, join(ROOT, "worker/store/migrations")))}`;
  const path = join(dir, "wrangler.toml");
  writeFileSync(path, readFileSync(join(ROOT, "wrangler.toml"), "utf8").replace(/^migrations_dir.*/m, migrations));
  return path;
}
