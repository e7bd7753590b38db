// Not part of a plain `npm run bench`: it takes most of an hour, and over 2 GB of disk.
import { join } from "node:path";
import { ROOT } from "../support/server.ts";
import { ms, timed } from "./support/figures.ts";
import { importHistory, QUESTIONS, timeRequest } from "./support/history.ts";
import { megabytesOf, startWorker } from "./support/workers.ts";

const HISTORY = { size: 1_000_000, people: 200, perDay: 20_000, words: [20, 120], batch: 200 };
const HARD_QUESTIONS = [
  ["totals by user, for a month", "/v1/stats?group_by=user&since=2026-05-01T06:30Z"],
  ["a one-letter prefix", "/v1/exchanges?q=r*"],
  ["common words in a phrase that never occurs", '/v1/exchanges?q="the to a and of in is that it for"'],
];

export async function measure() {
  const server = await startWorker(join(ROOT, "wrangler.toml"));
  try {
    let textBytes = 0;
    const fillMs = await timed(async () => {
      textBytes = await importHistory(server, HISTORY);
    });
    const { size_bytes, volumes, exchanges } = (await server.get("/v1/status")).store;
    const sizes = `${(textBytes / 1e6).toFixed(0)} MB of text, ${(size_bytes / 1e6).toFixed(0)} MB in ${volumes} volumes`;
    const rows = [
      {
        name: `A million: ${exchanges} exchanges`,
        value: `${sizes}; ${((exchanges * 1000) / fillMs).toFixed(0)} imported a second`,
      },
    ];
    for (const [name, path] of [...QUESTIONS, ...HARD_QUESTIONS]) {
      rows.push({ name: `A million: ${name}`, value: ms((await timeRequest([server], path))[0]) });
    }
    const memory = ["VmRSS", "VmHWM"].map((field) => megabytesOf(server.pid, field).toFixed(0));
    return [
      ...rows,
      { name: "A million: workerd's memory", value: `${memory[0]} MB at the end, ${memory[1]} MB at its peak` },
    ];
  } finally {
    await server.stop();
  }
}
