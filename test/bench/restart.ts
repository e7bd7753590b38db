import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ROOT, removeDir, scratchDir } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { inParallel, ms, timed } from "./support/figures.ts";
import { megabytesOf, startWorker } from "./support/workers.ts";

const CONFIG = join(ROOT, "wrangler.toml");
const TURNS = 2500;
const TTL_SECONDS = 120;
const LONGEST_START_MS = 5000;

/** A local server that starts with many lone prompts whose time ran out while it was stopped. */
export async function measure() {
  const stateDir = scratchDir();
  const settings = { TURNLOG_TTL_SECONDS: String(TTL_SECONDS) };
  let server = await startWorker(CONFIG, settings, stateDir);
  try {
    await inParallel(Array(TURNS).fill(), 8, () => server.sendAll([turn().prompt()]));
    const stored = async () => (await server.get("/v1/status")).store.exchanges;
    const overdue = TURNS - (await stored());
    await server.stopWorker();
    await sleep(TTL_SECONDS * 1100);
    const startMs = await timed(async () => {
      server = await startWorker(CONFIG, settings, stateDir);
      await server.sendAll(turn().pair());
    });
    const drainMs = await timed(async () => {
      for (let waits = 0; (await stored()) <= TURNS; waits++) {
        if (waits > 600) throw new Error("the overdue turns were not stored");
        await sleep(1000);
      }
    });
    return [
      {
        name: `Restart with ${overdue} overdue turns: until a new turn is stored`,
        value: ms(startMs),
        target: `under ${LONGEST_START_MS} ms`,
        isMet: startMs < LONGEST_START_MS,
      },
      {
        name: "Restart: until all are stored",
        value: `${(drainMs / 1000).toFixed(0)} s; peak memory ${megabytesOf(server.pid, "VmHWM").toFixed(0)} MB`,
      },
    ];
  } finally {
    await server.stop().catch(() => removeDir(stateDir));
  }
}
