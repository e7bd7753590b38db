import { join } from "node:path";
import { ROOT } from "../support/server.ts";
import { turn, usage } from "../support/turn.ts";
import { inParallel, median, timed } from "./support/figures.ts";
import { proseWriter } from "./support/prose.ts";
import { startWorker } from "./support/workers.ts";

const ROUNDS = 15;
const WARM_UP_ROUNDS = 2;
const TURNS_A_ROUND = 48;
const AT_A_TIME = 16;

const prose = proseWriter(1);

async function turnsPerSecond(client) {
  const turns = Array.from({ length: TURNS_A_ROUND }, () => {
    const t = turn();
    const events = [
      t.prompt(prose(80)),
      t.response(prose(700), usage(9000, 900)),
      t.stop("completed", usage(9000, 900)),
    ];
    return events.map((event) => JSON.stringify(event));
  });
  const send = async (events) => {
    const [, second] = await client.sendAll(events);
    if (second !== "paired") throw new Error(`a response was answered ${second}`);
  };
  return (TURNS_A_ROUND * 1000) / (await timed(() => inParallel(turns, AT_A_TIME, send)));
}

export async function measure() {
  const bare = await startWorker(join(ROOT, "test/bench/bare/wrangler.toml"));
  const turnlog = await startWorker(join(ROOT, "wrangler.toml"));
  try {
    const laptop = await turnlog.mint("ingest", "dev@example.com");
    const rounds = [];
    for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      const rates = { bare: await turnsPerSecond(bare), turnlog: await turnsPerSecond(laptop) };
      if (round >= 0) rounds.push(rates);
    }
    const ratio = median(rounds.map((rates) => rates.turnlog / rates.bare));
    const rate = (name) => `${median(rounds.map((rates) => rates[name])).toFixed(0)} turns/s`;
    return [
      { name: "Ingest: bare Worker", value: rate("bare") },
      { name: "Ingest: turnlog", value: rate("turnlog") },
      { name: "Ingest: turnlog over bare", value: ratio.toFixed(2), target: "at least 0.8", isMet: ratio >= 0.8 },
    ];
  } finally {
    await Promise.all([bare.stop(), turnlog.stop()]);
  }
}
