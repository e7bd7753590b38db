import type { LoopAdapter } from "../loop-adapter.ts";
import { blockStop, readStopHook } from "./stop-hooks.ts";

/** For the events of plugin-turn.ts, which tell all that the rules need. */
export const pluginLoops: LoopAdapter = {
  read(recognized, place) {
    const { fields } = recognized;
    if (fields.all(["takes_follow_up"]).includes(false)) return null;
    const signal = readStopHook(recognized, place, () => fields.texts(["modified_files"]));
    if (signal?.kind !== "answer") return signal;
    // The rule `learn` asks whether the transcript has grown. There may be no file, and at a stop it always has, so the
    // time stands in for its size.
    const transcript = { path: place.conversation, size: Date.now(), changedAt: Date.now() };
    return { ...signal, transcript, tokens: fields.count(["tokens_since_stop"]) ?? 0 };
  },
  reply: blockStop,
};
