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

/** Each way has the same number of turns under way at once. `send` takes one group's events and gives their outcomes. */
const WAYS = {
  single: { groupTurns: 1, send: (client, events) => client.sendAll(events) },
  turn: { groupTurns: 1, send: (client, events) => client.sendBatch(events) },
  batch: { groupTurns: AT_A_TIME, send: (client, events) => client.sendBatch(events) },
};

async function turnsPerSecond(client, { groupTurns, send }) {
  const turns = Array.from({ length: TURNS_A_ROUND }, () => {
    const t = turn();
    const events = [
      t.prompt(prose(80)),
      t.response(prose(700), usage(9000, 900)),
      t.stop("completed", usage(9000, 900)),
    ];
    return events.map((event) => JSON.stringify(event));
  });
  const groups = Object.values(Object.groupBy(turns, (_, index) => Math.floor(index / groupTurns)));
  const sendGroup = async (group) => {
    const outcomes = await send(client, group.flat());
    const wrong = outcomes.find((outcome, index) => index % 3 === 1 && outcome !== "paired");
    if (wrong) throw new Error(`a response was answered ${wrong}`);
  };
  return (TURNS_A_ROUND * 1000) / (await timed(() => inParallel(groups, AT_A_TIME / groupTurns, sendGroup)));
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
        turn: await turnsPerSecond(laptop, WAYS.turn),
        batch: await turnsPerSecond(laptop, WAYS.batch),
      };
      if (round >= 0) rounds.push(rates);
    }
    const rate = (way) => `${median(rounds.map((rates) => rates[way])).toFixed(0)} turns/s`;
    const against = (name, way, least) => {
      const ratio = median(rounds.map((rates) => rates[way] / rates.bare));
      const value = `${ratio.toFixed(2)} of the bare Worker (${rate(way)})`;
      return { name, value, ...(least && { target: `at least ${least}`, isMet: ratio >= least }) };
    };
    return [
      { name: "Ingest: bare Worker", value: rate("bare") },
      against("Ingest: single events", "single", 0.65),
      against("Ingest: a batch for each turn", "turn"),
      against(`Ingest: batches of ${AT_A_TIME} turns`, "batch", 1),
    ];
  } finally {
    await Promise.all([bare.stop(), turnlog.stop()]);
  }
}
