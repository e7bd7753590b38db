// A month's totals among a million exchanges of 200 people, which begin uncounted, as after an upgrade.
import { DAY, HOUR } from "../../schema/time.ts";
import { scratchDir } from "../support/server.ts";
import { usage } from "../support/turn.ts";
import { wrapWorker } from "../support/wrap-worker.ts";
import { median, ms, timed } from "./support/figures.ts";
import { timeRequest } from "./support/history.ts";
import { startWorker } from "./support/workers.ts";

const SEED = { size: 1_000_000, people: 200, gapMs: DAY / 20_000 };
const NEWEST = Date.parse("2026-06-01");
const SINCE = "2026-05-01T06:30Z";
const BY_USER = `/v1/stats?group_by=user&since=${SINCE}`;
const OTHERS = [
  ["all-time by user", "/v1/stats?group_by=user"],
  ["a month by day, in Tokyo", "/v1/stats?since=2026-05-01&tz=Asia/Tokyo"],
  ["a month by day and user, in Tokyo", "/v1/stats?then_by=user&since=2026-05-01&tz=Asia/Tokyo"],
];

export async function measure() {
  const dir = scratchDir();
  const server = await startWorker(await wrapWorker("test/bench/support/seeded-worker.js", dir), {}, dir);
  const call = async (method, given) => (await server.must("POST", `/volume/${method}`, { given })).result;
  try {
    const ends = [NEWEST - SEED.size * SEED.gapMs, NEWEST].map((time) => {
      const texts = { prompt: "q", response: "a", usage: usage(9000, 900) };
      return JSON.stringify({ generation_id: time, started_at: new Date(time).toISOString(), ...texts });
    });
    await server.must("POST", "/v1/import", ends.join("\n"));
    await call("seed", SEED);
    let uncounted = null;
    const uncountedMs = await timed(async () => {
      uncounted = await server.get(BY_USER);
    });
    const countingMs = await timed(async () => {
      for (let next = -1; next !== null; ) ({ next } = await call("upgradeRows", next));
    });
    if (JSON.stringify(await server.get(BY_USER)) !== JSON.stringify(uncounted))
      throw new Error("Counting changed the totals.");

    const [now, before] = [[], []];
    for (let round = 0; round < 7; round++) {
      now.push(await timed(() => server.get(BY_USER)));
      before.push(await timed(() => call("sumHours", { sinceHour: Math.ceil(Date.parse(SINCE) / HOUR) })));
    }
    const share = median(now) / median(before);
    const rows = [
      {
        name: "Totals: a month by user, against hourly totals alone",
        value: `${ms(median(now))} against ${ms(median(before))} (${share.toFixed(2)}×)`,
        target: "at most 0.25×",
        isMet: share <= 0.25,
      },
      { name: "Totals: the same while uncounted; counting all", value: `${ms(uncountedMs)}; ${ms(countingMs)}` },
    ];
    for (const [name, path] of OTHERS)
      rows.push({ name: `Totals: ${name}`, value: ms((await timeRequest([server], path, 5))[0]) });
    return rows;
  } finally {
    await server.stop();
  }
}
