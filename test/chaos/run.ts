import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TURN_DETAILS_EVENT } from "../../schema/turn-details.ts";
import { Client } from "../support/client.ts";
import { BUNDLE, eventually, Laptop } from "../support/laptop.ts";
import { readObjects } from "../support/object-files.ts";
import { startProvider } from "../support/provider.ts";
import { seededRandom } from "../support/random.ts";
import { ROOT, Server } from "../support/server.ts";
import { compare } from "./compare.ts";
import { backfillCopies, eraseTurns, eraseUser } from "./erase.ts";
import { Relay } from "./relay.ts";
import { BEGUN_AGO_MS, NEW_AGENTS, writeScript } from "./script.ts";

const TTL_MS = 3000;
/** Firing pauses while a laptop has this many unsent, so that faults meet live traffic and not one late backlog. */
const MOST_WAITING = 40;
const DRAIN_MS = 180_000;
const MISHAPS = [
  "kill server",
  "kill sender",
  "store down",
  "kill sender",
  "store slow",
  "store forgetful",
  "back-fill",
];
/** What a fault of the store hits. `volumes` is every other one. */
const PARTS = ["all", "directory", "volumes"];
/** A volume is 160 KB while empty, so one holds from a dozen turns in a small run to 200 in a run of 20,000. */
const volumeMegabytes = (turnCount) => String(0.18 + turnCount / 100_000);
const COPIER = "copier@example.com";
const OLD_AGENTS = ["cursor", "claude-code", "gemini"];
const KILLS_IN_UPGRADE = 5;
const TODAY = [process.execPath, join(ROOT, "test/chaos/serve.ts")];

/**
 * Fires seeded turns through real hooks, a bad network and a failing server. Every list in `faults` should be empty.
 * `lastRelease` is the folder of that release's code. It then runs on both ends for the first third of the events, after
 * which the server is upgraded, and the laptops one by one.
 */
export async function runChaos({ seed, turnCount, laptopCount, lastRelease = null, onProgress = () => {} }) {
  const users = Array.from({ length: laptopCount }, (_, index) => `laptop-${index}@example.com`);
  const script = writeScript(seededRandom(seed), turnCount, users);
  const command = lastRelease ? [process.execPath, join(lastRelease, "test/chaos/serve.ts")] : TODAY;
  const settings = { TURNLOG_TTL_SECONDS: String(TTL_MS / 1000), TURNLOG_VOLUME_MB: volumeMegabytes(turnCount) };
  const provider = await startProvider();
  const server = await Server.start({ ...provider.settings, ...settings }, { command });
  const relay = await Relay.start(server.url, seededRandom(seed + 1));
  const laptops = users.map(() => new Laptop());
  const copier = new Laptop();
  try {
    for (const [index, laptop] of [...laptops, copier].entries()) {
      const { token } = await server.mint("ingest", users[index] ?? COPIER);
      // OpenCode's database cannot be read on Node 20.
      Object.assign(laptop, { node: process.execPath, server: { url: relay.url, token } });
      await install(laptop, lastRelease && laptop !== copier ? join(lastRelease, "dist/turnlog.mjs") : BUNDLE);
    }
    const world = { server, relay, provider, laptops, copier, script, random: seededRandom(seed + 2), onProgress };
    const { mishaps, erasedUser } = await storm(world);
    return {
      mishaps: { ...mishaps, ...relay.faults },
      events: script.firings.flat().length,
      ...(await aftermath(world, erasedUser)),
    };
  } finally {
    relay.close();
    await Promise.all([server.stop(), provider.stop(), ...[...laptops, copier].map((laptop) => laptop.remove())]);
  }
}

async function install(laptop, bundle) {
  const agents = bundle === BUNDLE ? [...OLD_AGENTS, ...NEW_AGENTS] : OLD_AGENTS;
  Object.assign(laptop, { bundle, agents });
  await eventually(() => laptop.install(laptop.server, "--agent", agents.join()));
  // Only turns that begin after an install are read live.
  await sleep(BEGUN_AGO_MS);
}

async function storm({ server, relay, provider, laptops, copier, script, random, onProgress }) {
  const total = script.firings.flat().length;
  const mishaps = {};
  let fired = 0;
  let isFiring = true;
  const backfills = new Map();
  const doomed = script.turns.filter(({ erasedBy }) => erasedBy);

  async function type(laptop, events) {
    const upgradeAt = total * (0.4 + laptops.indexOf(laptop) / laptops.length / 4);
    for (const event of events) {
      if (laptop.bundle !== BUNDLE && fired >= upgradeAt) {
        await upgraded(server);
        await install(laptop, BUNDLE);
      }
      // Bounded, since only a new event wakes a laptop whose sender was killed.
      for (let waits = 0; waits < 20 && laptop.waiting().length > MOST_WAITING; waits++) await sleep(50);
      await fire(laptop, event, copier);
      if (++fired % 500 === 0) onProgress(`${fired} of ${total} events fired`);
    }
  }

  async function meddle() {
    // Each kind happens at least once, however short the run.
    for (let round = 0; isFiring || round === 0; round++) {
      for (const mishap of random.shuffle(MISHAPS)) {
        await sleep(300 + random.below(2000));
        if (server.command !== TODAY && fired >= total / 3) await upgrade(server, random);
        if (mishap === "kill sender" && !(await random.pick(laptops).killSender())) continue;
        if (mishap === "back-fill" && !startBackfill(random.pick(laptops))) continue;
        mishaps[mishap] = (mishaps[mishap] ?? 0) + 1;
        if (mishap === "kill server") await server.kill().then(() => server.up());
        if (!mishap.startsWith("store")) continue;
        const fault = `/chaos/store/${mishap.split(" ")[1]}/${random.pick(PARTS)}`;
        // On a busy machine the server may just have closed an idle connection.
        await eventually(() => server.get(fault));
        await sleep(500 + random.below(2500));
        await eventually(() => server.get("/chaos/store/none"));
      }
    }
  }

  /** It runs beside the other mishaps, and may well fail. */
  function startBackfill(laptop) {
    if (backfills.has(laptop)) return false;
    return backfills.set(
      laptop,
      laptop.turnlog("backfill", "--since", "2m").finally(() => backfills.delete(laptop)),
    );
  }

  async function eraseLastUser() {
    while (isFiring && fired < total / 2) await sleep(20);
    return eraseUser(server, script.turns[laptops.length - 1].user);
  }

  const browsers = new Map();
  const browserOf = (user) => browsers.get(user) ?? browsers.set(user, signIn(server, provider, user)).get(user);
  const isCaptured = ({ events }) =>
    relay.acknowledged.some(({ payload }) => payload.session_id === events[0].payload.session_id);

  relay.faultRate = 0.08;
  const typing = Promise.all(laptops.map((laptop, index) => type(laptop, script.firings[index]))).finally(() => {
    isFiring = false;
  });
  const erasing = eraseTurns(server, doomed, {
    isFiring: () => isFiring,
    browserOf,
    isCaptured,
    upgraded: () => upgraded(server),
  });
  // It is awaited last, since it may need an event that a laptop sends only when it is next woken.
  erasing.catch(() => {});
  const [erasedUser] = await Promise.all([
    eraseLastUser(),
    browserOf(COPIER).then((browser) => backfillCopies(copier, browser, script.turns, () => isFiring)),
    typing,
    meddle(),
  ]);
  await Promise.all(backfills.values());
  relay.faultRate = 0;
  // Nobody runs flush: the next event that a person causes must be enough.
  await Promise.all(
    laptops.map((laptop, index) =>
      fire(
        laptop,
        script.firings[index].find(({ payload, turn }) => payload && !turn.begin),
      ),
    ),
  );
  await erasing;
  const copies = script.turns.filter(({ copy }) => copy);
  const byMembers = [
    ...doomed.filter(({ erasedBy }) => erasedBy.startsWith("own")),
    ...copies.filter(({ copy }) => copy === "erased"),
  ];
  const byAdmin = doomed.filter(({ erasedBy }) => !erasedBy.startsWith("own"));
  const counts = {
    "copied transcript": copies.length,
    "member's erasure": byMembers.length,
    "admin's erasure": byAdmin.length + 1,
  };
  return { mishaps: { ...mishaps, ...counts }, erasedUser };
}

async function upgraded(server) {
  while (server.command !== TODAY) await sleep(200);
}

/** A member's browser. Members erase and copy only after the upgrade, since the last release let that harm others. */
async function signIn(server, provider, user) {
  await upgraded(server);
  return eventually(async () => {
    const { headers } = await provider.signIn(server.url, user);
    const browser = new Client(server.url, null, (request) => fetch(request, { headers }));
    await browser.get("/v1/laptops");
    return browser;
  }, 600);
}

/** Starts today's server on the last release's files, and kills it while its objects migrate. */
async function upgrade(server, random) {
  server.command = TODAY;
  for (let kills = 0; kills <= KILLS_IN_UPGRADE; kills++) {
    await server.kill();
    await server.up();
    server.get("/v1/stats").catch(() => {});
    await sleep(random.below(150) * (kills + 1));
  }
}

async function fire(laptop, event, copier = null) {
  const { turn } = event;
  const homes = [laptop.home, ...(turn.copy ? [copier.home] : [])];
  turn.isOnTodaysLaptop ??= laptop.bundle === BUNDLE;
  turn.begunAt ??= turn.begin?.(homes, { hasHooks: laptop.agents.includes(turn.agent) });
  const from = Date.now();
  const {
    code = 0,
    stdout = "",
    stderr = "",
  } = event.payload ? await laptop.fire(event.payload, { agent: turn.agent }) : {};
  event.lastFiredAt = Date.now();
  event.fired ??= [from, event.lastFiredAt];
  if (code !== 0 || stderr !== "" || !/^(\{\}|\{"continue":true\})?\n?$/.test(stdout)) {
    throw new Error(`A hook exited ${code} and printed: ${stdout}${stderr}`);
  }
}

async function aftermath({ server, relay, laptops, copier, script, onProgress }, erasedUser) {
  onProgress("Waiting for the spools and the objects to empty");
  const spooled = () =>
    laptops.flatMap((laptop) => [...laptop.waiting(), ...laptop.refused(), ...readdirSync(laptop.spool.pending)]);
  for (const deadline = Date.now() + DRAIN_MS; spooled().length > 0 && Date.now() < deadline; ) await sleep(200);
  const spoolFilesLeft = spooled();
  await relay.quiet();
  for (const laptop of laptops) await laptop.must("backfill");
  await copier.turnlog("backfill", "--again");

  // A lone stop is kept for seven days. Any other object is done after the TTL, or a retry that was still backing off.
  const loneStops = new Set(script.turns.filter(({ expected }) => !expected).map(({ id }) => id));
  let objectsLeft = [];
  for (const wait of [2 * TTL_MS, 30_000]) {
    await sleep(wait);
    await server.kill();
    const turnIds = readObjects(server.stateDir, "TurnObject").map(
      (held) => JSON.parse(held["held:00"]).turn.generation_id,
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
  const withDetails = new Set(
    relay.acknowledged.flatMap(({ payload }) =>
      payload.hook_event_name === TURN_DETAILS_EVENT && payload.transcript ? payload.conversation_id : [],
    ),
  );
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
    ...compare(script.turns, lines, mayLackEdit, erasedUser),
    "details never sent": script.turns.flatMap(({ begin, events, expected, isOnTodaysLaptop }) =>
      begin && isOnTodaysLaptop && events[0].payload && !withDetails.has(expected.conversation_id)
        ? expected.conversation_id
        : [],
    ),
    "spool files left": spoolFilesLeft,
    "objects left": objectsLeft,
  };
  return { faults, stored: lines.length, editsDropped, volumes: (await server.get("/v1/status")).store.volumes };
}
