import { setTimeout as sleep } from "node:timers/promises";
import { turn, usage } from "../support/turn.ts";
import { inParallel } from "./support/figures.ts";
import { proseWriter } from "./support/prose.ts";
import { startMetered } from "./support/workers.ts";

const TURNS = 600;
/** Past the 30 quiet seconds after which the last turn settles. */
const SETTLING_MS = 36_000;

/** What Cloudflare would bill for a turn, from its first event until its object has deleted its state. */
async function measureTurns(name, edits) {
  const server = await startMetered();
  try {
    const prose = proseWriter(5);
    await server.sendAll(turn().pair());
    await server.get("/meter");
    await inParallel(
      Array.from({ length: TURNS }, (_, index) => index),
      4,
      (index) => {
        const t = turn({
          conversation_id: `00000000-0000-4000-8000-${String(Math.floor(index / 6)).padStart(12, "0")}`,
        });
        const edited = Array.from({ length: edits }, (_, file) =>
          t.edit(`/home/dev/shop/src/checkout/part-${file}.ts`),
        );
        const counters = usage(9000, 900);
        return server.sendAll([
          t.prompt(prose(80)),
          ...edited,
          t.response(prose(700), counters),
          t.stop("completed", counters),
        ]);
      },
    );
    await sleep(SETTLING_MS);
    const meter = await server.get("/meter");
    const each = (total) => (total / TURNS).toFixed(1);
    return [
      {
        name: `Cost, ${name}: requests`,
        value: `${each(meter.requests)} to the Worker, ${each(meter.objectRequests)} to objects`,
      },
      { name: `Cost, ${name}: rows`, value: `${each(meter.rowsWritten)} written, ${each(meter.rowsRead)} read` },
    ];
  } finally {
    await server.stop();
  }
}

export async function measure() {
  return [...(await measureTurns("a plain turn", 0)), ...(await measureTurns("a turn with ten edits", 10))];
}
