// A back-fill of 350 MB into a new local server, in turn with ccusage, which only totals the same files.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { BUNDLE, Laptop, run } from "../support/laptop.ts";
import { ROOT, Server } from "../support/server.ts";
import { writeHistory } from "../support/transcripts.ts";
import { median } from "./support/figures.ts";

const BYTES = 350e6;
const ROUNDS = 3;
const MOST_TIMES = 2;
const MOST_MEMORY_MB = 200;
const REPORT_PEAK = 'process.on("exit", () => console.error("peak " + process.resourceUsage().maxRSS))';

function installCcusage() {
  const folder = join(ROOT, ".toolchain/ccusage");
  mkdirSync(folder, { recursive: true });
  const quiet = ["--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error"];
  execFileSync("npm", ["install", "--prefix", folder, ...quiet, "ccusage@18"]);
  return join(folder, "node_modules/ccusage/dist/index.js");
}

async function runNode(laptop, ...args) {
  const result = await run(laptop.node, ["--import", `data:text/javascript,${REPORT_PEAK}`, ...args], {
    env: laptop.env,
  });
  if (result.code !== 0) throw new Error(`${args.join(" ")} failed:\n${result.stdout}${result.stderr}`);
  return { ...result, peakMb: (Number(/^peak (\d+)$/m.exec(result.stderr)[1]) * 1024) / 1e6 };
}

async function backfill(laptop, turns) {
  const server = await Server.start();
  try {
    await laptop.install(server, "--agent", "claude-code");
    const result = await runNode(laptop, BUNDLE, "backfill");
    const { groups } = await server.get("/v1/stats?group_by=agent");
    const stored = groups[0]?.exchanges;
    if (stored !== turns) throw new Error(`${stored} of ${turns} turns were stored:\n${result.stdout}`);
    return result;
  } finally {
    await server.stop();
  }
}

export async function measure() {
  const ccusage = installCcusage();
  const laptop = new Laptop();
  try {
    const { turns, files } = writeHistory(laptop.home, { bytes: BYTES, start: Date.now() - 20 * 86_400_000 });
    const [own, base] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      own.push(await backfill(laptop, turns));
      base.push(await runNode(laptop, ccusage, "daily", "--offline", "--json"));
      if (!(JSON.parse(base.at(-1).stdout).totals?.outputTokens > 0)) throw new Error("ccusage found no usage");
    }
    const [ownSeconds, baseSeconds] = [own, base].map((runs) => median(runs.map(({ ms }) => ms / 1000)));
    const ratio = ownSeconds / baseSeconds;
    const peakMb = Math.max(...own.map((result) => result.peakMb));
    const version = (await runNode(laptop, "-p", "process.version")).stdout.trim();
    return [
      {
        name: `Back-fill of ${BYTES / 1e6} MB (${files} files, ${turns} turns) against ccusage`,
        value: `${ratio.toFixed(2)} times (${ownSeconds.toFixed(1)} s against ${baseSeconds.toFixed(1)} s)`,
        target: `at most ${MOST_TIMES} times`,
        isMet: ratio <= MOST_TIMES,
      },
      {
        name: `Back-fill's peak memory, on Node ${version}`,
        value: `${peakMb.toFixed(0)} MB`,
        target: `under ${MOST_MEMORY_MB} MB`,
        isMet: peakMb < MOST_MEMORY_MB,
      },
    ];
  } finally {
    await laptop.remove();
  }
}
