import { readAgentConfig } from "./read-config.ts";
import { type InstallerTable, NO_DECISION, type Settings, TIMEOUT_SECONDS } from "./table.ts";

const MANAGED_FOLDERS: Record<string, string> = {
  darwin: "/Library/Application Support/ClaudeCode",
  win32: "C:/Program Files/ClaudeCode",
};

export const claudeCode: InstallerTable = {
  name: "claude-code",
  title: "Claude Code",
  folder: ".claude",
  folderVariable: "CLAUDE_CONFIG_DIR",
  settingsFile: "settings.json",
  mcp: { file: ".claude.json", isInHome: true, urlKey: "url", headersKey: "headers", required: { type: "http" } },
  events: {
    UserPromptSubmit: NO_DECISION,
    Stop: NO_DECISION,
    StopFailure: NO_DECISION,
    SubagentStop: NO_DECISION,
    SessionEnd: NO_DECISION,
  },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS }] }),
  rejectedSyntax: ["comment", "trailing comma"],
  findObstacle,
  silenceAdvice: 'Restart Claude Code, look under /hooks, and look for "disableAllHooks" in the project\'s settings.',
};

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
