import { FOR_RULES_TOO, type InstallerTable, NO_DECISION, TIMEOUT_SECONDS } from "./table.ts";

export const cursor: InstallerTable = {
  name: "cursor",
  title: "Cursor",
  folder: ".cursor",
  settingsFile: "hooks.json",
  mcp: { file: "mcp.json", urlKey: "url", headersKey: "headers" },
  requiredSettings: { version: 1 },
  // Never add a permission hook such as preToolUse: any fault in one blocks the action.
  events: {
    beforeSubmitPrompt: { reply: '{"continue":true}', forRules: "too" },
    afterAgentResponse: FOR_RULES_TOO,
    stop: FOR_RULES_TOO,
    afterFileEdit: FOR_RULES_TOO,
    subagentStop: FOR_RULES_TOO,
    sessionEnd: NO_DECISION,
    postToolUse: { ...NO_DECISION, isToolCall: true },
    postToolUseFailure: { ...NO_DECISION, isToolCall: true },
  },
  // Cursor would end a loop after five follow-ups. Each loop rule has a bound of its own.
  entry: (command, event) => ({ command, timeout: TIMEOUT_SECONDS, ...(event === "stop" && { loop_limit: null }) }),
  usesPowerShell: true,
  findRisk: ({ value }) =>
    JSON.stringify(value).includes("//")
      ? 'A string in hooks.json holds "//", for which Cursor\'s CLI is reported to ignore the whole file. Move that hook into a script.'
      : null,
  hasModeWithoutHooks: true,
  silenceAdvice:
    'That is normal while "cursor-agent -p" runs. Otherwise restart Cursor, and look at Hooks in its settings.',
};
