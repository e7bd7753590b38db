// How soon `turnlog flush` clears what an outage has left, over a line with a delay.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Laptop } from "../support/laptop.ts";
import { Server } from "../support/server.ts";
import { turn, usage } from "../support/turn.ts";
import { median, timed } from "./support/figures.ts";
import { proseWriter } from "./support/prose.ts";

const DELAY_MS = 100;
const TURNS = 100;
/** One at a time takes two minutes, so that is timed on a part, and scaled. */
const SAMPLED_TURNS = 5;
const ROUNDS = 3;
const LEAST_TIMES = 20;

const prose = proseWriter(6);

function tenEventsEach(turns) {
  return Array.from({ length: turns }, () => turn()).flatMap((t) => [
    t.prompt(prose(80)),
    ...Array.from({ length: 7 }, (_, file) => t.edit(`/home/dev/shop/src/part-${file}.ts`)),
    t.response(prose(700), usage(9000, 900)),
    t.stop(),
  ]);
}

async function startSlowLine(target) {
  const line = createServer(async (incoming, outgoing) => {
    await sleep(DELAY_MS);
    const { method, headers, url } = incoming;
    const pass = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(request(target + url, { method, headers }, pass).on("error", () => outgoing.destroy()));
  });
  await once(line.listen(0, "127.0.0.1"), "listening");
  return line;
}

export async function measure() {
  const server = await Server.start();
  const line = await startSlowLine(server.url);
  const client = Object.assign(await server.mint("ingest"), { url: `http://127.0.0.1:${line.address().port}` });
  const laptop = await Laptop.installed(client);
  try {
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++) {
      const sample = tenEventsEach(SAMPLED_TURNS);
      const singlyMs = (await timed(() => client.sendAll(sample))) * (TURNS / SAMPLED_TURNS);
      const from = Date.now() - 60_000;
      for (const [index, event] of tenEventsEach(TURNS).entries()) {
        const name = `${from + index}-1-0.cursor.${event.hook_event_name}.0`;
        writeFileSync(join(laptop.spool.queue, name), JSON.stringify(event));
      }
      rounds.push({ singlyMs, flushMs: (await laptop.must("flush")).ms });
    }
    const { length } = await server.list();
    if (length !== ROUNDS * (TURNS + SAMPLED_TURNS)) throw new Error(`${length} exchanges are stored`);
    const times = median(rounds.map(({ singlyMs, flushMs }) => singlyMs / flushMs));
    const seconds = (name) => `${(median(rounds.map((round) => round[name])) / 1000).toFixed(1)} s`;
    return [
      {
        name: `Backlog: ${10 * TURNS} events at ${DELAY_MS} ms of delay, against one at a time`,
        value: `${times.toFixed(0)} times as fast (${seconds("flushMs")} against ${seconds("singlyMs")})`,
        target: `at least ${LEAST_TIMES} times`,
        isMet: times >= LEAST_TIMES,
      },
    ];
  } finally {
    line.close().closeAllConnections();
    await Promise.all([laptop.remove(), server.stop()]);
  }
}
