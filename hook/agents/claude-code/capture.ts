import { type Capture, FOR_RULES_ONLY, FOR_RULES_TOO, TIMEOUT_SECONDS } from "../agent.ts";
import { jsonHooks, type Settings } from "../kit/json-hooks.ts";
import { readAgentConfig } from "../kit/read-config.ts";
import { asObject } from "../kit/values.ts";

const MANAGED_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:/Program Files/ClaudeCode",
};

const CAP_VARIABLE = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP";
const USUAL_CAP = 8;

export const capture: Capture = jsonHooks({
  file: "settings.json",
  events: {
    UserPromptSubmit: FOR_RULES_TOO,
    Stop: FOR_RULES_TOO,
    StopFailure: FOR_RULES_TOO,
    SubagentStop: FOR_RULES_TOO,
    SessionEnd: FOR_RULES_TOO,
    PostToolUse: { ...FOR_RULES_ONLY, matcher: "Edit|MultiEdit|Write|NotebookEdit" },
  },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] }),
  rejectedSyntax: ["comment", "trailing comma"],
  findObstacle,
  findLoopLimit,
  silenceAdvice: 'Restart Claude Code, look under /hooks, and look for "disableAllHooks" in the project\'s settings.',
});

function findObstacle({ value }: Settings): string | null {
  if (value.disableAllHooks === true) return 'It sets "disableAllHooks". Remove that.';
  const managedPath = `${MANAGED_FOLDERS[process.platform] ?? "/etc/claude-code"}/managed-settings.json`;
  const managed = readAgentConfig(managedPath);
  const hasOwnHooks = JSON.stringify(managed.hooks ?? {}).includes(".turnlog");
  const name = ["disableAllHooks", ...(hasOwnHooks ? [] : ["allowManagedHooksOnly"])].find(
    (key) => managed[key] === true,
  );
  return name ? `${managedPath} sets "${name}". Ask whoever manages this laptop.` : null;
}

function findLoopLimit({ path, value }: Settings, turns: number): string | null {
  const cap = Number(asObject(value.env)[CAP_VARIABLE] ?? process.env[CAP_VARIABLE]) || USUAL_CAP;
  if (turns - 1 <= cap) return null;
  return (
    `Claude Code ends a turn after ${cap} follow-ups in a row, which can cut this loop short. To lift that, start it ` +
    `with ${CAP_VARIABLE}=${turns}, or set that under "env" in ${path}.`
  );
}
