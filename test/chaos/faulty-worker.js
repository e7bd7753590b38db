// turnlog's real bundle, with a store that fails on request. Locally all objects share one isolate, and so the switch.
import turnlog, * as objects from "../../dist/worker.js";
import { watchDatabase } from "../support/watch-database.ts";

const FAULTS = {
  none: (run) => run(),
  down: () => Promise.reject(new Error("D1_ERROR: down")),
  slow: (run) => scheduler.wait(2500).then(run),
  forgetful: (run) => run().then(FAULTS.down),
};
let fault = "none";

const withFaults = (env) => ({ ...env, DB: watchDatabase(env.DB, (_, run) => FAULTS[fault](run)) });
const faulty = (Base) =>
  class extends Base {
    constructor(ctx, env) {
      super(ctx, withFaults(env));
    }
  };

export const TurnObject = faulty(objects.TurnObject);
export const NoteObject = faulty(objects.NoteObject);
export const { Registry, Housekeeper } = objects;

export default {
  fetch(request, env, ctx) {
    const [, asked] = /\/chaos\/store\/(\w+)/.exec(request.url) ?? [];
    if (!asked) return turnlog.fetch(request, withFaults(env), ctx);
    fault = asked;
    return new Response();
  },
};
