import { join } from "node:path";
import type { Capture } from "../agent.ts";
import { pluginFile } from "../kit/plugin-file.ts";
import { readAgentConfig } from "../kit/read-config.ts";
import { asList, asText } from "../kit/values.ts";

export const capture: Capture = pluginFile({
  agent: "pi",
  file: "extensions/turnlog.js",
  findObstacle(path) {
    const settings = join(path, "../../settings.json");
    const isOff = asList(readAgentConfig(settings).extensions).some((entry) => /^[-!].*turnlog/.test(asText(entry)));
    return isOff ? `${settings} turns it off. Turn it on with "pi config".` : null;
  },
  silenceAdvice: "Restart Pi without --no-extensions.",
});
