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

/** How a turn's three events travel. A batch of one turn is the least that batching gives; a backlog's are larger. */
const WAYS = {
  single: (client, events) => client.sendAll(events),
  batch: (client, events) => client.sendBatch(events),
};

async function turnsPerSecond(client, way) {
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
    const [, second] = await way(client, events);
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
      const rates = {
        single: await turnsPerSecond(laptop, WAYS.single),
        bare: await turnsPerSecond(bare, WAYS.single),
        batch: await turnsPerSecond(laptop, WAYS.batch),
      };
      if (round >= 0) rounds.push(rates);
    }
    const rate = (way) => `${median(rounds.map((rates) => rates[way])).toFixed(0)} turns/s`;
    const against = (name, way, least) => {
      const ratio = median(rounds.map((rates) => rates[way] / rates.bare));
      const value = `${ratio.toFixed(2)} of the bare Worker (${rate(way)})`;
      return { name, value, target: `at least ${least}`, isMet: ratio >= least };
    };
    return [
      { name: "Ingest: bare Worker", value: rate("bare") },
      against("Ingest: single events", "single", 0.65),
      against("Ingest: a batch for each turn", "batch", 1),
    ];
  } finally {
    await Promise.all([bare.stop(), turnlog.stop()]);
  }
}
