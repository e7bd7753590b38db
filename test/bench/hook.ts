// What the hook costs the editor, and how soon a turn can be queried. Each hook is timed beside its yardstick, in
// alternating rounds, as a process that is spawned from Node.
import { rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { hang, StandIn } from "../hook/stand-in.ts";
import { Laptop, run } from "../support/laptop.ts";
import { Server } from "../support/server.ts";
import { turn } from "../support/turn.ts";
import { median } from "./support/figures.ts";

const RESPONSE = "A usual response has about seven hundred words. ".repeat(88);
const MOST_TIMES = 2;
const LONGEST_DELAY_MS = 250;

/** `pauseMs` keeps one process's aftermath out of the next one's time, as between a person's turns. */
async function compare(name, { hook, yardstick, rounds, pauseMs }) {
  const times = [[], []];
  for (let round = 0; round < rounds; round++) {
    for (const [side, start] of [hook, yardstick].entries()) {
      times[side].push((await start(round)).ms);
      await sleep(pauseMs);
    }
  }
  const [own, base] = times.map(median);
  const value = `${(own / base).toFixed(2)} times (${own.toFixed(1)} ms against ${base.toFixed(1)} ms)`;
  return { name, value, target: `at most ${MOST_TIMES} times`, isMet: own / base <= MOST_TIMES };
}

function compareWithCat(laptop, condition) {
  const input = () => JSON.stringify(turn().response(RESPONSE));
  const shell = (command) => run("/bin/sh", ["-c", command], { input: input(), env: laptop.env });
  const command = laptop.command("afterAgentResponse");
  return compare(`Hook against \`sh -c 'cat >/dev/null'\`, server ${condition}`, {
    hook: () => shell(command),
    yardstick: () => shell("cat >/dev/null"),
    rounds: 100,
    pauseMs: 30,
  });
}

/** The first hook after a quiet spell also starts the sender. */
function compareFromIdle(laptop) {
  const whenIdle = (command) => async () => {
    await laptop.killSender();
    // A killed process can linger unreaped, and the hook would take it for a sender.
    rmSync(laptop.files.senderPid, { force: true });
    return run("/bin/sh", ["-c", command], { input: JSON.stringify(turn().response(RESPONSE)), env: laptop.env });
  };
  return compare("Hook against `sh -c 'cat >/dev/null'`, starting the sender", {
    hook: whenIdle(laptop.command("afterAgentResponse")),
    yardstick: whenIdle("cat >/dev/null"),
    rounds: 25,
    pauseMs: 300,
  });
}

async function compareWithNode(laptop) {
  await laptop.must("loop", "until", "--promise", "DONE", "--max", "1000");
  await laptop.must("loop", "review", "--subagent", "reviewer");
  await laptop.must("loop", "learn");
  const shared = { conversation_id: "bench", workspace_roots: [laptop.workspace] };
  await laptop.fire(turn(shared).prompt());
  const stop = async (round) => {
    const next = turn(shared);
    await laptop.fire(next.response(`${RESPONSE}${"!".repeat(round)}`));
    await sleep(60);
    const result = await laptop.fire(next.stop("completed", { loop_count: round }));
    if (!JSON.parse(result.stdout).followup_message) throw new Error("the rule gave no follow-up");
    return result;
  };
  const yardstick = () => run(laptop.node, ["-e", "0"], { env: laptop.env });
  return compare("Stop hook with three loop rules against `node -e 0`", {
    hook: stop,
    yardstick,
    rounds: 30,
    pauseMs: 60,
  });
}

/** The sender has exited before each response, so its start is part of the delay. */
async function delayFromIdle(laptop, server) {
  const delays = [];
  for (let round = 0; round < 9; round++) {
    const next = turn();
    await server.sendAll([next.prompt()]);
    await laptop.idle();
    const started = performance.now();
    await laptop.fire(next.response(RESPONSE));
    while ((await server.list({ generation_id: next.id })).length === 0) {
      if (performance.now() - started > 30_000) throw new Error("the turn did not arrive");
      await sleep(10);
    }
    delays.push(performance.now() - started);
  }
  return {
    name: "Response hook to queryable exchange, from an idle laptop",
    value: `${median(delays).toFixed(0)} ms (median)`,
    target: `under ${LONGEST_DELAY_MS} ms`,
    isMet: median(delays) < LONGEST_DELAY_MS,
  };
}

export async function measure() {
  const [server, faulty] = await Promise.all([Server.start(), StandIn.start()]);
  const [laptop, stranded] = [new Laptop(), new Laptop()];
  try {
    await laptop.install(await server.mint("ingest"));
    await stranded.install(faulty);
    const rows = [await compareWithCat(laptop, "healthy"), await compareFromIdle(laptop)];
    faulty.answer = () => hang;
    rows.push(await compareWithCat(stranded, "hanging"));
    await faulty.down();
    rows.push(await compareWithCat(stranded, "down"));
    await stranded.killSender();
    return [...rows, await delayFromIdle(laptop, server), await compareWithNode(laptop)];
  } finally {
    await Promise.all([laptop.remove(), stranded.remove(), server.stop(), faulty.down()]);
  }
}
