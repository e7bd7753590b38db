// turnlog's real bundle, counting what Cloudflare bills. Locally all objects share one isolate, and so one meter.
import turnlog, * as objects from "../../../dist/worker.js";
import { TURN_DETAILS_EVENT } from "../../../schema/turn-details.ts";
import { watchSql } from "../../support/watch-objects.ts";

/** Object requests are counted by class and method, and rows written by class and table. */
const newMeter = () => ({ requests: 0, details: 0, rowsRead: 0, savedBytes: 0, objectRequests: {}, rowsWritten: {} });
let meter = newMeter();
/** A cursor's counts are final only once it has been read. */
const cursors = [];
const isInCall = new WeakSet();
/** The names of the turns' objects that have been called since they were last evicted. */
const awake = new Set();

function add(counter, part, count) {
  if (count > 0) meter[counter][part] = (meter[counter][part] ?? 0) + count;
}

function countCalls(owner, names, count) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      // A method that calls another of its object is one request.
      if (isInCall.has(this)) return original.apply(this, args);
      count(name, this, args);
      isInCall.add(this);
      try {
        return original.apply(this, args);
      } finally {
        isInCall.delete(this);
      }
    };
  }
}

function readCursors() {
  for (const [table, { rowsRead, rowsWritten }] of cursors.splice(0)) {
    meter.rowsRead += rowsRead;
    add("rowsWritten", table, rowsWritten);
  }
}

function metered(kind, inherited = []) {
  const Base = objects[kind];
  const methods = Object.getOwnPropertyNames(Base.prototype).filter((name) => name !== "constructor");
  countCalls(Base.prototype, [...methods, ...inherited], (method, object) => {
    add("objectRequests", `${kind}.${method}`, 1);
    if (method.startsWith("receive")) awake.add(object.ctx.id.name);
  });
  return class extends Base {
    constructor(ctx, env) {
      super(ctx, env);
      const { storage } = ctx;
      watchSql(storage.sql, (sql, _values, cursor) => {
        const table = /(?:INTO|UPDATE|FROM) (\w+)/.exec(sql)?.[1];
        if (cursors.push([`${kind}.${table}`, cursor]) === 1) queueMicrotask(readCursors);
      });
      const write = (method, rows = 1) => add("rowsWritten", `${kind}.${method}`, rows);
      countCalls(storage.kv, ["put", "delete"], (method, _, [, value]) => {
        write(method);
        if (kind === "TurnObject") meter.savedBytes += value?.length ?? 0;
      });
      countCalls(storage, ["setAlarm"], (method) => write(method));
      countCalls(storage, ["deleteAll"], (method) => write(method, [...storage.kv.list()].length));
    }

    /** As hibernation does, this takes the object's memory and leaves its storage and alarm. */
    async evict() {
      await this.ctx.storage.sync();
      this.ctx.abort();
    }
  };
}

export const TurnObject = metered("TurnObject");
export const NoteObject = metered("NoteObject");
export const Registry = metered("Registry", ["report"]);
export const Housekeeper = metered("Housekeeper");
export const Directory = metered("Directory");
export const Volume = metered("Volume");

/** With the body in memory and the object's answer at hand, the Worker waits for nothing: time passed is CPU time. */
async function timeWithoutWaiting(request, env, ctx) {
  const body = await request.arrayBuffer();
  const TURNS = { getByName: () => ({ receive: async () => "pending" }) };
  const event = new Request("http://turnlog/v1/events", { method: "POST", headers: request.headers, body });
  const start = performance.now();
  const { status } = await turnlog.fetch(event, { ...env, TURNS }, ctx);
  return Response.json({ status, ms: performance.now() - start });
}

export default {
  async fetch(request, env, ctx) {
    const { pathname } = new URL(request.url);
    if (pathname === "/meter/cpu") return timeWithoutWaiting(request, env, ctx);
    if (pathname === "/meter/evict") {
      await Promise.allSettled([...awake].map((name) => env.TURNS.getByName(name).evict()));
      awake.clear();
    }
    // Running totals take in an hour's turns together, an hour later. Mending the rows brings that forward.
    if (pathname === "/meter/count") await env.VOLUMES.getByName("volume-1").upgradeRows(-1);
    if (pathname.startsWith("/meter")) {
      const reading = Response.json(meter);
      if (pathname === "/meter") meter = newMeter();
      return reading;
    }
    meter.requests++;
    const hasDetails =
      request.headers.has("turnlog-sender") && (await request.clone().text()).includes(TURN_DETAILS_EVENT);
    const response = await turnlog.fetch(request, env, ctx);
    meter.details += Number(hasDetails);
    return response;
  },
};
