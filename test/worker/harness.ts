// A clock that a test moves, and ways to look into the store and to break it. setup.ts empties the store before each test.
import { createExecutionContext, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { exchangeIdOf } from "../../worker/core/text/digest.ts";
import worker from "../../worker/index.ts";
import { inflate } from "../../worker/store/volume/compression.ts";
import { Client } from "../support/client.ts";
import { watchObjects } from "../support/watch-objects.ts";

export const SECOND = 1000;
export const HOUR = 3600 * SECOND;
export const DAY = 24 * HOUR;

const { DIRECTORY, VOLUMES, HOUSEKEEPER, DB } = env;
// The test helpers look at the bindings once, and must find the real ones.
await runInDurableObject(env.REGISTRY.getByName("registry"), () => {});

export const admin = new Client("https://turnlog.test", env.TURNLOG_ADMIN_TOKEN, (request) =>
  worker.fetch(request, env, createExecutionContext()),
);

// Far in the future, so that no alarm fires by itself and each test runs the ones it means to.
const realNow = Date.now;
let offset = Date.parse("2100-01-01T12:00:00Z") - realNow();
Date.now = () => realNow() + offset;

export function advance(ms) {
  offset += ms;
}

export function ago(ms) {
  return new Date(Date.now() - ms).toISOString();
}

export function configure(settings) {
  Object.assign(env, settings);
}

/** An empty D1 database, which is bound only in the tests of the upgrade. */
export const d1 = DB;

const passOn = (_, run) => run();
let aroundStore = passOn;
let storePrefix = "";

/** Gives the Worker another directory, other volumes and another housekeeper. */
export function emptyStore() {
  useStore(`${crypto.randomUUID()}/`);
  return storePrefix;
}

/** Goes back to a store that `emptyStore` returned. */
export function useStore(prefix) {
  storePrefix = prefix;
  const around = (call, run) => aroundStore(call, run);
  env.DIRECTORY = watchObjects(DIRECTORY, around, prefix);
  env.VOLUMES = watchObjects(VOLUMES, around, prefix);
  env.HOUSEKEEPER = watchObjects(HOUSEKEEPER, passOn, prefix);
}

export const directory = (within = "") => DIRECTORY.getByName(`${storePrefix}${within}directory`);
export const volume = (number = 1) => VOLUMES.getByName(`${storePrefix}volume-${number}`);
export const housekeeper = () => HOUSEKEEPER.getByName(`${storePrefix}housekeeper`);

export function query(stub, sql, ...values) {
  return runInDurableObject(stub, (_, { storage }) => storage.sql.exec(sql, ...values).toArray());
}

/** The rows of a table in all volumes, with what is deflated made readable. */
export async function rowsOf(table) {
  const volumes = await directory().volumes();
  const rows = await Promise.all(volumes.map(({ number }) => query(volume(number), `SELECT * FROM ${table}`)));
  const readable = ([name, value]) => [name, value instanceof ArrayBuffer ? inflate(value) : value];
  return rows.flat().map((row) => Object.fromEntries(Object.entries(row).map(readable)));
}

/** `around({ object, method, args }, run)` is wrapped about each call to the directory or a volume. */
export function watchStore(around) {
  aroundStore = around;
}

export function breakStore(isBroken = () => true) {
  watchStore((call, run) => (isBroken(call) ? Promise.reject(new Error("Network connection lost.")) : run()));
}

export function mendStore() {
  watchStore(passOn);
}

export const isWrite = ({ method }) => ["putTurns", "syncTurns", "putNotes"].includes(method);

/**
 * Holds the next write, between its directory and its volume, until `release` is called. It polls, as a promise cannot
 * cross from one object to another.
 */
export function holdNextWrite() {
  const gate = { isReached: false, isOpen: false, release: () => Object.assign(gate, { isOpen: true }) };
  watchStore(async (call, run) => {
    if (!gate.isReached && isWrite(call)) {
      gate.isReached = true;
      while (!gate.isOpen) await scheduler.wait(5);
    }
    return run();
  });
  return gate;
}

/** The calls to the directory and the volumes that `work` makes. */
export async function callsOf(work) {
  const calls = [];
  watchStore((call, run) => {
    calls.push(call);
    return run();
  });
  await work().finally(mendStore);
  return calls;
}

export function idOf(t) {
  return exchangeIdOf("cursor", t.id);
}

export function objectOf(t) {
  return env.TURNS.getByName(idOf(t));
}

export function stateOf(stub) {
  return runInDurableObject(stub, async (_, { storage }) => ({
    values: Object.fromEntries(storage.kv.list()),
    alarm: await storage.getAlarm(),
  }));
}

export const NO_STATE = { values: {}, alarm: null };

/** Moves the clock to an object's alarm and runs it. Returns how far the clock moved, or null if there was none. */
export async function runNextAlarm(stub) {
  const { alarm } = await stateOf(stub);
  if (alarm === null) return null;
  const wait = Math.max(0, alarm - Date.now());
  advance(wait);
  await runDurableObjectAlarm(stub);
  return wait;
}

/** Runs a turn's alarms until it has none. */
export async function settle(t) {
  for (let alarms = 0; (await runNextAlarm(objectOf(t))) !== null; alarms++) {
    if (alarms > 20) throw new Error("the turn does not settle");
  }
}

export function importLines(lines, client = admin) {
  return client.must("POST", "/v1/import", lines.map((line) => JSON.stringify(line)).join("\n"));
}

/** What the Worker has logged in this test. */
export const logged = [];
