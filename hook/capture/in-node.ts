// What hook.sh does, for Windows.
import fs from "node:fs";
import { callerOf } from "../../schema/agents/index.ts";
import { LIMITS } from "../../schema/limits.ts";
import { agentNamed } from "../agents/index.ts";
import { addIncoming } from "../spool/incoming.ts";
import { spoolFor } from "../spool/layout.ts";
import { wakeSender } from "../spool/wake.ts";
import { requireConfig } from "../system/config.ts";
import { namesIn } from "../system/disk/files.ts";
import type { Home } from "../system/home.ts";

/** Returns the agent's reply, whatever happens. */
export async function captureInNode(home: Home, agent: string, event: string): Promise<string> {
  const { capture, loops } = agentNamed(agent) ?? {};
  const { reply: carryOn = "{}", forRules } = capture?.events[event] ?? {};
  try {
    const bytes = await readInput();
    if (fs.existsSync(home.paused)) return carryOn;
    const caller = callerOf(agent, process.env);
    if (forRules !== "only") {
      addIncoming(spoolFor(home, requireConfig(home).url), { agent: caller, event }, bytes);
      await wakeSender(home);
    }
    const hasRules = forRules && caller === agent && [...namesIn(home.loops)].some((name) => name.endsWith(".json"));
    if (!hasRules || !loops) return carryOn;
    const { applyRules } = await import("../loops/apply.ts");
    return (await applyRules(home, agent, loops, bytes)) ?? carryOn;
  } catch {
    return carryOn;
  }
}

/** Some agents never close stdin. Input that has stopped is given up on soon if it looks whole, and else in 3 s. */
function readInput(): Promise<Buffer> {
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    let size = 0;
    let [ticks, quietTicks] = [0, 0];
    const finish = (): void => {
      clearInterval(timer);
      process.stdin.destroy();
      resolve(Buffer.concat(chunks));
    };
    const timer = setInterval(() => {
      const patience = chunks.at(-1)?.subarray(-4).includes("}") ? 2 : 6;
      if (++quietTicks >= patience || ++ticks === 16) finish();
    }, 500);
    process.stdin.on("end", finish).on("error", finish);
    process.stdin.on("data", (chunk: Buffer) => {
      if (size <= LIMITS.bodyBytes) chunks.push(chunk);
      size += chunk.length;
      quietTicks = 0;
    });
  });
}
