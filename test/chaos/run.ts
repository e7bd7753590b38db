import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Laptop } from "../support/laptop.ts";
import { readObjects } from "../support/object-files.ts";
import { seededRandom } from "../support/random.ts";
import { ROOT, Server } from "../support/server.ts";
import { compare } from "./compare.ts";
import { Relay } from "./relay.ts";
import { writeScript } from "./script.ts";

const TTL_MS = 3000;
/** Firing pauses while a laptop has this many unsent, so that faults meet live traffic and not one late backlog. */
const MOST_WAITING = 40;
const DRAIN_MS = 180_000;
const MISHAPS = ["kill server", "kill sender", "store down", "kill sender", "store slow", "store forgetful"];
/** What a fault of the store hits. `volumes` is every other one. */
const PARTS = ["all", "directory", "volumes"];
/** A volume is 160 KB while empty, so one holds about a dozen turns. */
const VOLUME_MB = "0.18";
const TODAY = [process.execPath, join(ROOT, "test/chaos/serve.ts")];

/**
 * Fires seeded turns through real hooks, a bad network and a failing server. Every list in `faults` should be empty.
 * With `firstRelease`, the folder of that release's code, it serves the first third of the events and is then upgraded.
 */
export async function runChaos({ seed, turnCount, laptopCount, firstRelease = null, onProgress = () => {} }) {
  const users = Array.from({ length: laptopCount }, (_, index) => `laptop-${index}@example.com`);
  const script = writeScript(seededRandom(seed), turnCount, users);
  const command = firstRelease ? [process.execPath, join(firstRelease, "test/chaos/serve.ts")] : TODAY;
  const settings = { TURNLOG_TTL_SECONDS: String(TTL_MS / 1000), TURNLOG_VOLUME_MB: VOLUME_MB };
  const server = await Server.start(settings, { command });
  const relay = await Relay.start(server.url, seededRandom(seed + 1));
  const laptops = users.map(() => new Laptop());
  try {
    for (const [index, laptop] of laptops.entries()) {
      const { token } = await server.mint("ingest", users[index]);
      for (const agent of ["cursor", "claude-code"]) await laptop.install({ url: relay.url, token }, "--agent", agent);
    }
    const world = { server, relay, laptops, script, random: seededRandom(seed + 2), onProgress };
    const mishaps = await storm(world);
    return {
      mishaps: { ...mishaps, ...relay.faults },
      events: script.firings.flat().length,
      ...(await aftermath(world)),
    };
  } finally {
    relay.close();
    await Promise.all([server.stop(), ...laptops.map((laptop) => laptop.remove())]);
  }
}

async function storm({ server, relay, laptops, script, random, onProgress }) {
  const total = script.firings.flat().length;
  const mishaps = {};
  let fired = 0;
  let isFiring = true;

  async function type(laptop, events) {
    for (const event of events) {
      // Bounded, since only a new event wakes a laptop whose sender was killed.
      for (let waits = 0; waits < 20 && laptop.waiting().length > MOST_WAITING; waits++) await sleep(50);
      await fire(laptop, event);
      if (++fired % 500 === 0) onProgress(`${fired} of ${total} events fired`);
    }
  }

  async function meddle() {
    // Each kind happens at least once, however short the run.
    for (let round = 0; isFiring || round === 0 || server.command !== TODAY; round++) {
      for (const mishap of random.shuffle(MISHAPS)) {
        await sleep(300 + random.below(2000));
        if (server.command !== TODAY && fired >= total / 3) mishaps["kill upgrade"] = await upgrade(server, random);
        if (mishap === "kill sender" && !(await random.pick(laptops).killSender())) continue;
        mishaps[mishap] = (mishaps[mishap] ?? 0) + 1;
        if (mishap === "kill server") await server.kill().then(() => server.up());
        if (!mishap.startsWith("store")) continue;
        await server.get(`/chaos/store/${mishap.split(" ")[1]}/${random.pick(PARTS)}`);
        await sleep(500 + random.below(2500));
        await server.get("/chaos/store/none");
      }
    }
  }

  relay.faultRate = 0.04;
  const typing = Promise.all(laptops.map((laptop, index) => type(laptop, script.firings[index]))).finally(() => {
    isFiring = false;
  });
  await Promise.all([typing, meddle()]);
  relay.faultRate = 0;
  // Nobody runs flush: the next event that a person causes must be enough.
  await Promise.all(laptops.map((laptop, index) => fire(laptop, script.firings[index][0])));
  return mishaps;
}

/** Starts today's server on the first release's files, and kills it while it moves them. Returns how often. */
async function upgrade(server, random) {
  server.command = TODAY;
  const health = () => server.call("GET", "/health").catch(() => null);
  for (let kills = 0; ; kills++) {
    await server.kill();
    await server.up(health);
    await sleep(random.below(150) * (kills + 1));
    if ((await health()).status === 200) return kills;
  }
}

async function fire(laptop, event) {
  const from = Date.now();
  const { code, stdout, stderr } = await laptop.fire(event.payload, { agent: event.agent });
  event.fired ??= [from, Date.now()];
  if (code !== 0 || stderr !== "" || !/^(\{\}|\{"continue":true\})?\n?$/.test(stdout)) {
    throw new Error(`A hook exited ${code} and printed: ${stdout}${stderr}`);
  }
}

async function aftermath({ server, relay, laptops, script, onProgress }) {
  onProgress("Waiting for the spools and the objects to empty");
  const spooled = () => laptops.flatMap((laptop) => [...laptop.waiting(), ...laptop.refused()]);
  for (const deadline = Date.now() + DRAIN_MS; spooled().length > 0 && Date.now() < deadline; ) await sleep(200);
  await relay.quiet();

  // A lone stop is kept for seven days. Any other object is done after the TTL, or a retry that was still backing off.
  const loneStops = new Set(script.turns.filter(({ expected }) => !expected).map(({ id }) => id));
  let objectsLeft = [];
  for (const wait of [2 * TTL_MS, 30_000]) {
    await sleep(wait);
    await server.kill();
    const turnIds = readObjects(server.stateDir, "TurnObject").map(
      (held) => JSON.parse(Object.values(held).join("")).turn.generation_id,
    );
    const noteIds = readObjects(server.stateDir, "NoteObject").map(({ note }) => note.id);
    objectsLeft = [...turnIds.filter((id) => !loneStops.has(id)), ...noteIds];
    await server.up();
    if (objectsLeft.length === 0) break;
  }

  const lines = (await server.exportPages())
    .join("")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const byTurn = Map.groupBy(relay.acknowledged, ({ payload }) => payload.generation_id);
  let editsDropped = 0;
  const mayLackEdit = (id, path) => {
    const timesOf = (isWanted, name) =>
      (byTurn.get(id) ?? []).filter(({ payload }) => isWanted(payload)).map((ack) => ack[name]);
    const editTimes = timesOf((payload) => payload.file_path === path, "sentAt");
    const firstText = Math.min(...timesOf((payload) => payload.prompt ?? payload.text, "answeredAt"));
    const isExcused = editTimes.length > 0 && Math.max(...editTimes) + TTL_MS <= firstText;
    editsDropped += Number(isExcused);
    return isExcused;
  };
  const faults = {
    ...compare(script.turns, lines, mayLackEdit),
    "spool files left": spooled(),
    "objects left": objectsLeft,
  };
  return { faults, stored: lines.length, editsDropped, volumes: (await server.get("/v1/status")).store.volumes };
}
