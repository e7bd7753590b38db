// What a hook runs while a rule is set, and the editor waits for. It is bundled apart, as a small CommonJS file, which
// Node starts much sooner than the laptop's whole module.
import fs from "node:fs";
import { parseJson } from "../agents/kit/values.ts";
import type { LoopAdapter } from "../agents/loop-adapter.ts";
import { homeAt } from "../system/home.ts";
import { applyRules } from "./apply.ts";

const CHUNK_BYTES = 64 * 1024;

/** An event that is not captured comes straight from the agent, which may leave the pipe open after it. */
function readInput(): Buffer {
  const chunks: Buffer[] = [];
  for (;;) {
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    const read = chunk.subarray(0, fs.readSync(0, chunk));
    chunks.push(read);
    const isWhole = read.length === 0 || (read.subarray(-3).includes("}") && parseJson(chunks.join("")) !== undefined);
    if (isWhole) return Buffer.concat(chunks);
  }
}

async function main(agent: string): Promise<void> {
  // From this pattern, esbuild bundles every agent's loops.ts, and not the rest of its folder. Only one is evaluated.
  const { loops }: { loops: LoopAdapter } = await import(`../agents/${agent}/loops.ts`);
  fs.writeFileSync(1, (await applyRules(homeAt(), agent, loops, readInput())) ?? "");
}

void main(process.argv.at(-1) ?? "");
