import { type Capture, FOR_RULES_ONLY, FOR_RULES_TOO, TIMEOUT_SECONDS } from "../agent.ts";
import { jsonHooks, type Settings } from "../kit/json-hooks.ts";
import { readAgentConfig } from "../kit/read-config.ts";
import { asObject } from "../kit/values.ts";

const SYSTEM_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/QwenCode",
  win32: "C:/ProgramData/qwen-code",
};
const CAP_VARIABLE = "QWEN_CODE_STOP_HOOK_BLOCK_CAP";
const USUAL_CAP = 8;

export const capture: Capture = jsonHooks({
  file: "settings.json",
  events: {
    UserPromptSubmit: FOR_RULES_TOO,
    Stop: FOR_RULES_TOO,
    StopFailure: FOR_RULES_TOO,
    SubagentStop: FOR_RULES_TOO,
    SessionEnd: FOR_RULES_TOO,
    PostToolUse: { ...FOR_RULES_ONLY, matcher: "^(write_file|edit|notebook_edit)$" },
  },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] }),
  rejectedSyntax: ["trailing comma"],
  findObstacle,
  findLoopLimit,
  silenceAdvice:
    'Restart Qwen Code without --bare or --safe-mode, and look for "disableAllHooks" in the project\'s settings.',
  hasModeWithoutHooks: true,
});

function findObstacle({ value }: Settings): string | null {
  const systemPath = `${SYSTEM_FOLDERS[process.platform] ?? "/etc/qwen-code"}/settings.json`;
  const variable = ["QWEN_CODE_SAFE_MODE", "QWEN_CODE_SIMPLE"].find((name) =>
    /^(1|true)$/i.test(process.env[name] ?? ""),
  );
  if (value.disableAllHooks === true) return 'It sets "disableAllHooks". Remove that.';
  if (asObject(value.general).chatRecording === false)
    return 'It turns "general.chatRecording" off, so there is no transcript to read. Remove that.';
  if (readAgentConfig(systemPath).disableAllHooks === true)
    return `${systemPath} sets "disableAllHooks". Ask whoever manages this laptop.`;
  return variable ? `${variable} is set, which turns all hooks off. Unset it.` : null;
}

/** Unlike Claude Code's, its cap counts the first turn too. */
function findLoopLimit({ path, value }: Settings, turns: number): string | null {
  const cap = Number(process.env[CAP_VARIABLE] ?? value.stopHookBlockingCap) || USUAL_CAP;
  if (turns <= cap) return null;
  return `Qwen Code ends a loop after ${cap} turns in a row. To lift that, set "stopHookBlockingCap" to ${turns} in ${path}.`;
}
