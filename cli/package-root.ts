import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { findModernNode, isModernNode, runWithNode } from "./modern-node.mjs";

/** A path inside turnlog's own folder. This file runs from cli/ or, bundled, from dist/: one level down in both. */
export function packagePath(...parts: string[]): string {
  return join(fileURLToPath(new URL("..", import.meta.url)), ...parts);
}

export function isCheckout(): boolean {
  return existsSync(packagePath("scripts/run.mjs"));
}

/** Where a Node that had to be fetched is kept. */
export function nodeFolder(): string {
  return isCheckout()
    ? packagePath(".toolchain")
    : join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "turnlog");
}

/** Returns on a Node that wrangler accepts. On an older one, runs this whole command on Node 24 and exits with it. */
export async function continueOnModernNode(): Promise<void> {
  if (isModernNode()) return;
  const node = await findModernNode(nodeFolder());
  process.exit(await runWithNode(node, process.argv.slice(1)));
}
