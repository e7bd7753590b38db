// turnlog's real bundle, counting what Cloudflare bills. Locally all objects share one isolate, and so one meter.
import turnlog, * as objects from "../../../dist/worker.js";
import { meterDatabase } from "../../support/watch-database.ts";

const ZERO = { requests: 0, objectRequests: 0, objectRowsWritten: 0, queries: 0, rowsRead: 0, rowsWritten: 0 };
const meter = { ...ZERO };

function countCalls(owner, names, counter, weight = () => 1) {
  for (const name of names) {
    const original = owner[name];
    if (!original) continue;
    owner[name] = function (...args) {
      meter[counter] += weight(this);
      return original.apply(this, args);
    };
  }
}

function metered(Base) {
  countCalls(Base.prototype, ["receive", "alarm", "hold", "report", "tokenTable"], "objectRequests");
  return class extends Base {
    constructor(ctx, env) {
      super(ctx, { ...env, DB: meterDatabase(env.DB, meter) });
      countCalls(ctx.storage.kv, ["put", "delete"], "objectRowsWritten");
      countCalls(ctx.storage, ["setAlarm"], "objectRowsWritten");
      countCalls(ctx.storage, ["deleteAll"], "objectRowsWritten", (storage) => [...storage.kv.list()].length);
    }
  };
}

export const TurnObject = metered(objects.TurnObject);
export const NoteObject = metered(objects.NoteObject);
export const Registry = metered(objects.Registry);
export const Housekeeper = metered(objects.Housekeeper);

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
    return turnlog.fetch(request, { ...env, DB: meterDatabase(env.DB, meter) }, ctx);
  },
};
