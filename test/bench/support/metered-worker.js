// turnlog's real bundle, counting what Cloudflare bills. Locally all objects share one isolate, and so one meter.
import turnlog, * as objects from "../../../dist/worker.js";
import { watchSql } from "../../support/watch-objects.ts";

const ZERO = { requests: 0, objectRequests: 0, rowsRead: 0, rowsWritten: 0 };
const meter = { ...ZERO };
/** A cursor's counts are final only once it has been read. */
const cursors = [];
const isInCall = new WeakSet();

function countCalls(owner, names, counter, weight = () => 1) {
  for (const name of names) {
    const original = owner[name];
    owner[name] = function (...args) {
      // A method that calls another of its object is one request.
      if (isInCall.has(this)) return original.apply(this, args);
      meter[counter] += weight(this);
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
  for (const { rowsRead, rowsWritten } of cursors.splice(0)) {
    meter.rowsRead += rowsRead;
    meter.rowsWritten += rowsWritten;
  }
}

function metered(Base, inherited = []) {
  const methods = Object.getOwnPropertyNames(Base.prototype).filter((name) => name !== "constructor");
  countCalls(Base.prototype, [...methods, ...inherited], "objectRequests");
  return class extends Base {
    constructor(ctx, env) {
      super(ctx, env);
      watchSql(ctx.storage.sql, (_sql, _values, cursor) => {
        if (cursors.push(cursor) === 1) queueMicrotask(readCursors);
      });
      countCalls(ctx.storage.kv, ["put", "delete"], "rowsWritten");
      countCalls(ctx.storage, ["setAlarm"], "rowsWritten");
      countCalls(ctx.storage, ["deleteAll"], "rowsWritten", (storage) => [...storage.kv.list()].length);
    }
  };
}

export const TurnObject = metered(objects.TurnObject);
export const NoteObject = metered(objects.NoteObject);
export const Registry = metered(objects.Registry, ["report"]);
export const Housekeeper = metered(objects.Housekeeper);
export const Directory = metered(objects.Directory);
export const Volume = metered(objects.Volume);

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
  fetch(request, env, ctx) {
    const { pathname } = new URL(request.url);
    if (pathname === "/meter/cpu") return timeWithoutWaiting(request, env, ctx);
    if (pathname === "/meter") {
      const reading = Response.json(meter);
      Object.assign(meter, ZERO);
      return reading;
    }
    meter.requests++;
    return turnlog.fetch(request, env, ctx);
  },
};
