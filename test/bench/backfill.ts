// Back-fills into a new local server: 350 MB against ccusage, which only totals the same files; a second run; long conversations.
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { BUNDLE, Laptop, run } from "../support/laptop.ts";
import { ROOT, Server } from "../support/server.ts";
import { writeHistory, writeTranscript } from "../support/transcripts.ts";
import { median } from "./support/figures.ts";

const BYTES = 350e6;
const ROUNDS = 3;
const MOST_TIMES = 2;
const MOST_MEMORY_MB = 200;
const TRANSCRIPTS = 20_000;
const LONG_TURNS = 10_000;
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

/** Gives the result of each of `runs` back-fills into one server. */
async function backfill(laptop, turns, runs = 1) {
  const server = await Server.start();
  try {
    await laptop.install(server, "--agent", "claude-code");
    const results = [];
    while (results.length < runs) results.push(await runNode(laptop, BUNDLE, "backfill"));
    const { groups } = await server.get("/v1/stats?group_by=agent");
    const stored = groups[0]?.exchanges;
    if (stored !== turns) throw new Error(`${stored} of ${turns} turns were stored:\n${results[0].stdout}`);
    return results;
  } finally {
    await server.stop();
  }
}

const shortTurn = (n) => ({
  id: `turn-${n}`,
  at: Date.now() - 20 * 86_400_000 + n * 60_000,
  prompt: `What does step ${n} do?`,
  steps: [{ text: `Step ${n} checks the order.` }],
});

async function onLaptop(work) {
  const laptop = new Laptop();
  try {
    return await work(laptop);
  } finally {
    await laptop.remove();
  }
}

async function measureSecondRun(laptop) {
  for (let n = 0; n < TRANSCRIPTS; n++) {
    writeTranscript(laptop.home, "claude-code", [shortTurn(n)], { conversation: `chat-${n}`, cwd: `/work/p${n % 50}` });
  }
  const [first, second] = (await backfill(laptop, TRANSCRIPTS, 2)).map(({ ms }) => ms / 1000);
  return {
    name: `A second back-fill of ${TRANSCRIPTS} unchanged transcripts, against the first`,
    value: `${(second / first).toFixed(3)} times (${second.toFixed(1)} s against ${first.toFixed(1)} s)`,
    target: "under 0.1 times",
    isMet: second / first < 0.1,
  };
}

async function measureLongConversations() {
  const seconds = { "claude-code": [], gemini: [], cursor: [] };
  const turns = Array.from({ length: LONG_TURNS }, (_, n) => shortTurn(n));
  for (let round = 0; round < ROUNDS; round++) {
    for (const agent of Object.keys(seconds)) {
      const [{ ms }] = await onLaptop((laptop) => {
        writeTranscript(laptop.home, agent, turns);
        return backfill(laptop, LONG_TURNS);
      });
      seconds[agent].push(ms / 1000);
    }
  }
  const base = median(seconds["claude-code"]);
  return ["gemini", "cursor"].map((agent) => {
    const own = median(seconds[agent]);
    return {
      name: `Back-fill of one conversation of ${LONG_TURNS} turns, ${agent} against claude-code`,
      value: `${(own / base).toFixed(2)} times (${own.toFixed(1)} s against ${base.toFixed(1)} s)`,
      target: "at most 1.5 times",
      isMet: own / base <= 1.5,
    };
  });
}

export async function measure() {
  return [
    ...(await onLaptop(measureAgainstCcusage)),
    await onLaptop(measureSecondRun),
    ...(await measureLongConversations()),
  ];
}

async function measureAgainstCcusage(laptop) {
  const ccusage = installCcusage();
  const { turns, files } = writeHistory(laptop.home, { bytes: BYTES, start: Date.now() - 20 * 86_400_000 });
  const [own, base] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    own.push(...(await backfill(laptop, turns)));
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
}
