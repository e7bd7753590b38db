import { pluginLoops } from "../kit/plugin-loops.ts";
import type { LoopAdapter } from "../loop-adapter.ts";

export const loops: LoopAdapter = {
  ...pluginLoops,
  caveat: {
    rule: "review",
    text: 'Pi has no subagents of its own. A review counts only if an extension\'s "subagent" tool makes it.',
  },
};
