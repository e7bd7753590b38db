// What the audit adds to a read. A person who reads their own exchanges is not audited, and a reader who asks for that
// person's is, so the two get the same answer by the same queries.
import { join } from "node:path";
import { ROOT } from "../support/server.ts";
import { median, ms, timed } from "./support/figures.ts";
import { importHistory } from "./support/history.ts";
import { startWorker } from "./support/workers.ts";

const USER = "dev-0@example.com";
const READERS = 15;
const MOST_ADDED = 0.1;
/** Five minutes of brisk browsing: four searches, each followed by a list and four exchanges. */
const WORDS = ["error", "the", "t*", "a*"];

export async function measure() {
  const server = await startWorker(join(ROOT, "wrangler.toml"));
  try {
    await importHistory(server, { size: 4000 });
    const ids = (await server.list({ user: USER })).map(({ id }) => id);
    const paths = WORDS.flatMap((word, round) => [
      `/v1/exchanges?user=${USER}&q=${word}`,
      `/v1/exchanges?user=${USER}`,
      ...ids.slice(4 * round, 4 * round + 4).map((id) => `/v1/exchanges/${id}`),
    ]);
    const times = [[], []].map(() => paths.map(() => []));
    for (let round = 0; round < READERS; round++) {
      // New tokens, so that the audit has never seen them read.
      const clients = [await server.mint("read", USER), await server.mint("read")];
      for (const client of clients) await client.get("/v1/whoami");
      for (const [step, path] of paths.entries()) {
        for (const side of round % 2 ? [0, 1] : [1, 0])
          times[side][step].push(await timed(() => clients[side].get(path)));
      }
    }
    const { entries } = await server.get("/v1/audit?action=read&actor=read for all");
    if (entries.length !== 3 * READERS) throw new Error(`the audit has ${entries.length} of these reads`);
    const row = (name, from, to) => {
      const [own, audited] = times.map((steps) => steps.slice(from, to).reduce((sum, step) => sum + median(step), 0));
      const added = audited / own - 1;
      return {
        name: `Audit: ${name}`,
        value: `${ms(audited)} against ${ms(own)} (${(100 * added).toFixed(0)}% more)`,
        added,
      };
    };
    const browsing = row(`${paths.length} reads of another's text`, 0, paths.length);
    return [
      { ...browsing, target: "at most 10% more", isMet: browsing.added <= MOST_ADDED },
      row("the first search, which waits for its entry", 0, 1),
      row("the first exchange, which waits for its entry", 2, 3),
    ];
  } finally {
    await server.stop();
  }
}
