import { type Capture, FOR_RULES_TOO, NO_DECISION, TIMEOUT_SECONDS } from "../agent.ts";
import { jsonHooks } from "../kit/json-hooks.ts";

export const capture: Capture = jsonHooks({
  file: "hooks.json",
  required: { version: 1 },
  // Never add a permission hook such as preToolUse: any fault in one blocks the action.
  events: {
    beforeSubmitPrompt: { reply: '{"continue":true}', forRules: "too" },
    afterAgentResponse: FOR_RULES_TOO,
    stop: FOR_RULES_TOO,
    afterFileEdit: FOR_RULES_TOO,
    subagentStop: FOR_RULES_TOO,
    sessionEnd: FOR_RULES_TOO,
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
});
