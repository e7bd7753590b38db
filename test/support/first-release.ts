import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./server.ts";

const COMMIT = "1e9a70e";

/** Builds the first release from this clone's history, with today's packages, and returns its folder. */
export function buildFirstRelease() {
  const folder = join(ROOT, ".toolchain/first-release");
  if (existsSync(join(folder, "dist/worker.js"))) return folder;
  mkdirSync(folder, { recursive: true });
  const archive = execFileSync("git", ["archive", COMMIT], { cwd: ROOT, maxBuffer: 1e8 });
  execFileSync("tar", ["-x"], { cwd: folder, input: archive });
  execFileSync(process.execPath, ["scripts/build.mjs"], { cwd: folder });
  return folder;
}
