import fs from "node:fs";
import { join } from "node:path";
import type { Capture } from "../agent.ts";
import { pluginFile } from "../kit/plugin-file.ts";

const NPM_WAIT =
  "With any plugin, OpenCode does not start until it has fetched @opencode-ai/plugin from npm, and offline it tries " +
  "for over a minute each time. Start it once while online.";

export const capture: Capture = pluginFile({
  agent: "opencode",
  file: "plugins/turnlog.js",
  findObstacle: () =>
    /^(1|true)$/i.test(process.env.OPENCODE_PURE ?? "")
      ? "OPENCODE_PURE is set, which turns all plugins off. Unset it."
      : null,
  findRisk: (path) => (fs.existsSync(join(path, "../../node_modules/@opencode-ai/plugin")) ? null : NPM_WAIT),
  silenceAdvice: "Restart OpenCode without --pure.",
});
