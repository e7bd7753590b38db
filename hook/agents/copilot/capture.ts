import { type Capture, FOR_RULES_ONLY, FOR_RULES_TOO, NO_DECISION, TIMEOUT_SECONDS } from "../agent.ts";
import { jsonHooks } from "../kit/json-hooks.ts";

const MOST_FOLLOW_UPS = 8;

export const capture: Capture = jsonHooks({
  file: "hooks/turnlog.json",
  ownsFile: true,
  events: {
    UserPromptSubmit: FOR_RULES_TOO,
    Stop: FOR_RULES_TOO,
    ErrorOccurred: NO_DECISION,
    SubagentStop: FOR_RULES_TOO,
    SessionEnd: FOR_RULES_TOO,
    PostToolUse: { ...FOR_RULES_ONLY, matcher: "Write|Edit|create|edit|apply_patch" },
  },
  entry: (command) => ({ type: "command", command, timeoutSec: TIMEOUT_SECONDS }),
  required: { version: 1 },
  usesPowerShell: true,
  rejectedSyntax: ["byte order mark", "comment", "trailing comma"],
  findObstacle: ({ value }) => (value.disableAllHooks === true ? 'It sets "disableAllHooks". Remove that.' : null),
  findLoopLimit: (_, turns) =>
    turns - 1 > MOST_FOLLOW_UPS
      ? `Copilot CLI ends a loop after ${MOST_FOLLOW_UPS} follow-ups in a row. Set the rule again to go on.`
      : null,
  silenceAdvice: "Restart Copilot CLI, and ask whether a policy of your organization's turns hooks off.",
});
