// Importing this gives a test file an empty store before each test, a clock that it moves, and ways to break D1.
import { createExecutionContext, runDurableObjectAlarm, runInDurableObject } from "cloudflare:test";
import { env } from "cloudflare:workers";
import { afterEach, beforeEach, vi } from "vitest";
import { SETTING_NAMES } from "../../schema/settings.ts";
import { exchangeIdOf } from "../../worker/core/text/digest.ts";
import worker from "../../worker/index.ts";
import { Client } from "../support/client.ts";
import { meterDatabase, watchDatabase } from "../support/watch-database.ts";

export const SECOND = 1000;
export const HOUR = 3600 * SECOND;
export const DAY = 24 * HOUR;

/** The real database, whatever a test has put in its place. */
export const db = env.DB;
const ADMIN_TOKEN = env.TURNLOG_ADMIN_TOKEN;

export const admin = new Client("https://turnlog.test", ADMIN_TOKEN, (request) =>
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

export function watchStore(around) {
  env.DB = watchDatabase(db, around);
}

export function breakStore(isBroken = () => true) {
  watchStore((queries, run) =>
    queries.some(({ sql }) => isBroken(sql)) ? Promise.reject(new Error("D1_ERROR: down")) : run(),
  );
}

export function mendStore() {
  env.DB = db;
}

export const isWrite = (sql) => /\b(INSERT|UPDATE|DELETE)\b/.test(sql);

/** Holds the next write until `release` is called. It polls, as a promise cannot cross from one object to another. */
export function holdNextWrite() {
  const gate = { isReached: false, isOpen: false, release: () => Object.assign(gate, { isOpen: true }) };
  watchStore(async (queries, run) => {
    if (!gate.isReached && isWrite(queries[0].sql)) {
      gate.isReached = true;
      while (!gate.isOpen) await scheduler.wait(5);
    }
    return run();
  });
  return gate;
}

export async function metered(work) {
  const meter = { queries: 0, rowsRead: 0, rowsWritten: 0 };
  env.DB = meterDatabase(db, meter);
  try {
    await work();
  } finally {
    mendStore();
  }
  return meter;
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

export async function emptyStore() {
  await db.batch(["exchanges", "notes", "erasures"].map((table) => db.prepare(`DELETE FROM ${table}`)));
}

export function importLines(lines, client = admin) {
  return client.must("POST", "/v1/import", lines.map((line) => JSON.stringify(line)).join("\n"));
}

export const logged = [];

beforeEach(async () => {
  logged.length = 0;
  vi.stubGlobal("console", { error: (...parts) => logged.push(parts.join(" ")) });
  await emptyStore();
});

afterEach(() => {
  mendStore();
  for (const name of SETTING_NAMES) delete env[name];
  configure({ TURNLOG_ADMIN_TOKEN: ADMIN_TOKEN });
  vi.restoreAllMocks();
  vi.unstubAllGlobals();
});
