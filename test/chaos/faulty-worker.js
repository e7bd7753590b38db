// turnlog's real bundle, with a store that fails on request. Locally all objects share one isolate, and so the switch.
import turnlog, * as objects from "../../dist/worker.js";
import { watchObjects } from "../support/watch-objects.ts";

const FAULTS = {
  none: (run) => run(),
  down: () => Promise.reject(new Error("Network connection lost.")),
  slow: (run) => scheduler.wait(2500).then(run),
  forgetful: (run) => run().then(FAULTS.down),
};
const PARTS = { all: /./, directory: /^directory$/, volumes: /^volume-\d*[13579]$/ };
let [fault, part] = ["none", "all"];

const around = ({ object }, run) => FAULTS[PARTS[part].test(object) ? fault : "none"](run);
const withFaults = (env) => ({
  ...env,
  DIRECTORY: watchObjects(env.DIRECTORY, around),
  VOLUMES: watchObjects(env.VOLUMES, around),
});
const faulty = (Base) =>
  class extends Base {
    constructor(ctx, env) {
      super(ctx, withFaults(env));
    }
  };

export const TurnObject = faulty(objects.TurnObject);
export const NoteObject = faulty(objects.NoteObject);
export const Housekeeper = faulty(objects.Housekeeper);
export const { Registry, Directory, Volume } = objects;

export default {
  fetch(request, env, ctx) {
    const [, askedFault, askedPart = "all"] = /\/chaos\/store\/(\w+)(?:\/(\w+))?/.exec(request.url) ?? [];
    if (!askedFault) return turnlog.fetch(request, withFaults(env), ctx);
    [fault, part] = [askedFault, askedPart];
    return new Response();
  },
};
