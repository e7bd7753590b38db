import { dirname, join } from "node:path";
import { normalizePath } from "../../../schema/workspace.ts";
import { followLinks } from "../../system/disk/files.ts";
import { withParents } from "../../system/disk/parents.ts";
import { type Capture, FOR_RULES_ONLY, FOR_RULES_TOO, TIMEOUT_SECONDS } from "../agent.ts";
import { jsonHooks, type Settings } from "../kit/json-hooks.ts";
import { readAgentConfig } from "../kit/read-config.ts";
import { asObject } from "../kit/values.ts";

const TRUST_ADVICE = "Gemini CLI runs hooks only in folders that you have told it to trust, with /permissions.";
const MOST_TURNS_IN_A_ROW = 100;

export const capture: Capture = jsonHooks({
  file: "settings.json",
  events: {
    AfterAgent: FOR_RULES_TOO,
    SessionEnd: FOR_RULES_TOO,
    BeforeAgent: FOR_RULES_ONLY,
    AfterTool: { ...FOR_RULES_ONLY, matcher: "^(write_file|replace|invoke_agent)$" },
  },
  entry: (command) => ({ hooks: [{ type: "command", command, timeout: TIMEOUT_SECONDS * 1000 }] }),
  usesPowerShell: true,
  afterInstall: TRUST_ADVICE,
  findObstacle,
  findMissingTrust,
  findLoopLimit: (_, turns) =>
    turns > MOST_TURNS_IN_A_ROW
      ? `Gemini CLI ends a loop after ${MOST_TURNS_IN_A_ROW} turns in a row without a tool call. No setting lifts that: set the rule again to go on.`
      : null,
  silenceAdvice: TRUST_ADVICE,
  hooksOnlyAfterAnswer: true,
});

function findObstacle({ value }: Settings): string | null {
  const { enabled, disabled = [] } = asObject(value.hooksConfig);
  if (enabled === false) return 'It turns "hooksConfig.enabled" off. Remove that.';
  const isDisabled = JSON.stringify(disabled).includes(".turnlog");
  return isDisabled ? 'It lists turnlog\'s hook in "hooksConfig.disabled". Remove that.' : null;
}

/** For the current folder. From the home folder or above, which is no workspace, any trusted folder will do. */
function findMissingTrust({ path, value }: Settings): string | null {
  const isTrustOff = asObject(asObject(value.security).folderTrust).enabled === false;
  if (isTrustOff || process.env.GEMINI_CLI_TRUST_WORKSPACE === "true") return null;
  const rules = Object.entries(readAgentConfig(join(dirname(path), "trustedFolders.json"))).map(([folder, level]) => ({
    folder: canonicalPath(level === "TRUST_PARENT" ? dirname(folder) : folder),
    isTrusted: level !== "DO_NOT_TRUST",
  }));
  if (!rules.some(({ isTrusted }) => isTrusted)) return "No folder is trusted yet, so its hook runs nowhere.";
  const here = canonicalPath(process.cwd());
  if (withParents(canonicalPath(path)).includes(here)) return null;
  const [nearest] = withParents(here).flatMap((parent) => rules.filter(({ folder }) => folder === parent));
  return nearest?.isTrusted ? null : `${here} is not trusted, so its hook does not run there.`;
}

function canonicalPath(path: string): string {
  return normalizePath(followLinks(path));
}
