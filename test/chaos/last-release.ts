import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../support/server.ts";

/** Version 0.2.0. */
const COMMIT = "be7a6bc";

/** Builds the last release from this clone's history, with today's packages, and returns its folder. */
export function buildLastRelease() {
  const folder = join(ROOT, `.toolchain/release-${COMMIT}`);
  if (existsSync(join(folder, "dist/worker.js"))) return folder;
  mkdirSync(folder, { recursive: true });
  const archive = execFileSync("git", ["archive", COMMIT], { cwd: ROOT, maxBuffer: 1e8 });
  execFileSync("tar", ["-x"], { cwd: folder, input: archive });
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: folder });
  return folder;
}
