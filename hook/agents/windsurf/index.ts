import { type Agent, NO_DECISION } from "../agent.ts";
import { jsonHooks } from "../kit/json-hooks.ts";

export const windsurf: Agent = {
  name: "windsurf",
  title: "Windsurf",
  folder: { path: ".codeium/windsurf" },
  capture: jsonHooks({
    file: "hooks.json",
    events: { pre_user_prompt: NO_DECISION, post_cascade_response: NO_DECISION },
    entry: (command) => ({ command }),
    afterInstall:
      "Windsurf is now Devin Desktop, whose version 3.9.19 is reported to have removed the agent that runs these hooks.",
  }),
  mcp: { file: "mcp_config.json", urlKey: "serverUrl", headersKey: "headers" },
};
