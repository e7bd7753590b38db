// What one more edit costs a turn that has thousands, against a turn that has few.
import { turn } from "../support/turn.ts";
import { cpuMsOf, startMetered } from "./support/workers.ts";

const EDITS = 4000;
/** A multiple of the details in a saved page, so that each side pays its share of those. */
const SAMPLE = 64;
const ROUNDS = 5;
const MOST_TIMES = 2;

const edit = (t, number) => t.edit(`/home/dev/shop/src/part-${number}.ts`);
const numbers = (from, count) => Array.from({ length: count }, (_, index) => from + index);

export async function measure() {
  const server = await startMetered();
  /** Adds to `total` what workerd spends on these edits, and the bytes that the turn's object saves. */
  async function spend(total, t, from, { isEvicted = false } = {}) {
    await server.get("/meter");
    for (const number of numbers(from, SAMPLE)) {
      if (isEvicted) await server.get("/meter/evict");
      const before = cpuMsOf(server.pid);
      await server.sendAll([edit(t, number)]);
      total.cpu += cpuMsOf(server.pid) - before;
    }
    total.bytes += (await server.get("/meter")).savedBytes;
  }
  try {
    const [first, last, firstWoken, lastWoken] = Array.from({ length: 4 }, () => ({ cpu: 0, bytes: 0 }));
    for (let round = 0; round < ROUNDS; round++) {
      const [short, long] = [turn(), turn()];
      await server.sendAll([short.prompt(), long.prompt()]);
      // One token would meet the rate limit.
      const filler = await server.mint("ingest");
      for (let from = 0; from < EDITS - SAMPLE; from += SAMPLE / 2)
        await filler.sendBatch(numbers(from, SAMPLE / 2).map((number) => edit(long, number)));
      await spend(first, short, 0);
      await spend(last, long, EDITS - SAMPLE);
      if (round === 0) {
        await spend(firstWoken, short, SAMPLE, { isEvicted: true });
        await spend(lastWoken, long, EDITS, { isEvicted: true });
      }
      await server.sendAll([long.response()]);
      const { length } = (await server.stored(long.id)).files_edited;
      if (length < EDITS) throw new Error(`${length} edits are stored`);
    }
    const figure = (what, ratio) => ({
      name: `The ${EDITS}th edit of a turn against the first: ${what}`,
      value: `${ratio.toFixed(1)} times`,
    });
    const bounded = (what, ratio) => ({
      ...figure(what, ratio),
      target: `at most ${MOST_TIMES} times`,
      isMet: ratio <= MOST_TIMES,
    });
    const bytes = bounded("bytes saved", last.bytes / first.bytes);
    if (!server.pid) return [bytes];
    return [
      bytes,
      bounded("CPU", last.cpu / first.cpu),
      figure("CPU, each after an eviction", lastWoken.cpu / firstWoken.cpu),
    ];
  } finally {
    await server.stop();
  }
}
