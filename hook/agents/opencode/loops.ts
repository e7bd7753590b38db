import { pluginLoops } from "../kit/plugin-loops.ts";
import type { LoopAdapter } from "../loop-adapter.ts";

export const loops: LoopAdapter = {
  ...pluginLoops,
  caveat: {
    text: '"opencode run" exits at its first stop, so no rule holds there. Rules do in its terminal and its server.',
  },
};
