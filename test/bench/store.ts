import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { ROOT } from "../support/server.ts";
import { turn, usage } from "../support/turn.ts";
import { inParallel, ms } from "./support/figures.ts";
import { importHistory, QUESTIONS, timeRequest } from "./support/history.ts";
import { realProse } from "./support/real-prose.ts";
import { startWorker } from "./support/workers.ts";

const CONFIG = join(ROOT, "wrangler.toml");
const PROMPT_CHARACTERS = 500;
const RESPONSE_CHARACTERS = 4600;
const MOST_BYTES_A_BYTE = 1.5;
/** The times of a team of 200 in its working hours. */
const TURN_GAP_MS = 1440;
const EXCHANGES = 12_000;
const VOLUMES = 30;

/** Whole turns through the ingest route, so that the store is as fragmented as live traffic leaves it. */
async function measureBytes() {
  const text = realProse();
  const stride = PROMPT_CHARACTERS + RESPONSE_CHARACTERS;
  const count = Math.floor(text.length / stride);
  const conversations = Array.from({ length: Math.ceil(count / 6) }, () => randomUUID());
  const server = await startWorker(CONFIG);
  try {
    const size = async () => (await server.get("/v1/status")).store.size_bytes;
    await server.sendAll(turn().pair());
    const emptySize = await size();
    const start = Date.now() - count * TURN_GAP_MS;
    await inParallel(Array(count).keys().toArray(), 4, (index) => {
      const t = turn({
        conversation_id: conversations[index % conversations.length],
        user_email: `dev-${index % conversations.length}@example.com`,
      });
      const [from, middle] = [index * stride, index * stride + PROMPT_CHARACTERS];
      const events = [
        t.prompt(text.slice(from, middle)),
        t.response(text.slice(middle, from + stride), usage(9000, 900)),
        t.stop("completed", usage(9000, 900)),
      ];
      return server.sendAll(events, { at: new Date(start + index * TURN_GAP_MS).toISOString() });
    });
    const textBytes = Buffer.byteLength(text.slice(0, count * stride));
    const ratio = ((await size()) - emptySize) / textBytes;
    return {
      name: "Store: bytes for each byte of real prose",
      value: `${ratio.toFixed(2)} (${count} turns, ${(textBytes / 1e6).toFixed(1)} MB of text)`,
      target: `at most ${MOST_BYTES_A_BYTE}`,
      isMet: ratio <= MOST_BYTES_A_BYTE,
    };
  } finally {
    await server.stop();
  }
}

async function compareVolumes() {
  const one = await startWorker(CONFIG);
  const servers = [one];
  try {
    await importHistory(one, { size: EXCHANGES, batch: 20 });
    const megabytes = (await one.get("/v1/status")).store.size_bytes / 1e6 / VOLUMES;
    // A small volume has more overhead, and closes a little past its size.
    servers.push(await startWorker(CONFIG, { TURNLOG_VOLUME_MB: String(megabytes * 1.08) }));
    await importHistory(servers[1], { size: EXCHANGES, batch: 20 });
    const { volumes } = (await servers[1].get("/v1/status")).store;
    const rows = [
      {
        name: "Store: volumes compared with one",
        value: `${volumes}`,
        target: `at least ${VOLUMES}`,
        isMet: volumes >= VOLUMES,
      },
    ];
    for (const [name, path, mostTimes] of QUESTIONS) {
      const [single, many] = await timeRequest(servers, path);
      const value = `${ms(single)} → ${ms(many)} (${(many / single).toFixed(1)}×)`;
      rows.push({ name: `Store: ${name}`, value, target: `at most ${mostTimes}×`, isMet: many <= mostTimes * single });
    }
    return rows;
  } finally {
    await Promise.all(servers.map((server) => server.stop()));
  }
}

export async function measure() {
  return [await measureBytes(), ...(await compareVolumes())];
}
