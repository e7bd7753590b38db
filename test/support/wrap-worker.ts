import { copyFileSync } from "node:fs";
import { join } from "node:path";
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
  const path = join(dir, "wrangler.toml");
  copyFileSync(join(ROOT, "wrangler.toml"), path);
  return path;
}
