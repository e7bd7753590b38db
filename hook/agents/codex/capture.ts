import { dirname, join } from "node:path";
import type { JsonObject } from "../../../schema/decode.ts";
import { followLinks } from "../../system/disk/files.ts";
import { type Capture, FOR_RULES_ONLY, FOR_RULES_TOO, TIMEOUT_SECONDS } from "../agent.ts";
import { jsonHooks, type Settings } from "../kit/json-hooks.ts";
import { readAgentConfig } from "../kit/read-config.ts";
import { asObject } from "../kit/values.ts";

/** Codex warns at each start if one of these has a longer timeout. */
const SHORT_TIMEOUT_EVENTS = ["Interrupt", "SessionEnd"];
const SHORT_TIMEOUT_SECONDS = 3;
const TOP_LEVEL_KEYS = ["hooks", "description"];
const REQUIREMENTS_PATH =
  process.platform === "win32"
    ? join(process.env.ProgramData ?? "C:/ProgramData", "OpenAI/Codex/requirements.toml")
    : "/etc/codex/requirements.toml";

export const capture: Capture = jsonHooks({
  file: "hooks.json",
  events: {
    UserPromptSubmit: FOR_RULES_TOO,
    Stop: FOR_RULES_TOO,
    SubagentStop: FOR_RULES_TOO,
    Interrupt: FOR_RULES_TOO,
    PostToolUse: { ...FOR_RULES_ONLY, matcher: "apply_patch" },
    SessionEnd: FOR_RULES_ONLY,
  },
  // Codex trusts a hook by its place and a hash of its entry, so a released entry must never change.
  entry: (command, event) => ({
    hooks: [
      {
        type: "command",
        command,
        timeout: SHORT_TIMEOUT_EVENTS.includes(event) ? SHORT_TIMEOUT_SECONDS : TIMEOUT_SECONDS,
      },
    ],
  }),
  rejectedSyntax: ["byte order mark", "comment", "trailing comma"],
  findObstacle,
  findMissingTrust,
  silenceAdvice: "Codex skips new or changed hooks until you trust them: restart it, and look under /hooks.",
});

function findObstacle(settings: Settings): string | null {
  const requirements = readAgentConfig(REQUIREMENTS_PATH);
  const askAdmin = "Ask whoever manages this laptop.";
  if (hooksFeature(requirements) === false) return `${REQUIREMENTS_PATH} turns hooks off under [features]. ${askAdmin}`;
  const configPath = configPathOf(settings);
  if ((hooksFeature(requirements) ?? hooksFeature(readAgentConfig(configPath))) === false) {
    return `${configPath} turns hooks off under [features]. Remove that line.`;
  }
  if (hasManagedHooks(requirements)) return null;
  if (requirements.allow_managed_hooks_only === true) {
    return `${REQUIREMENTS_PATH} allows only managed hooks, and turnlog's are not among them. ${askAdmin}`;
  }
  const unknown = Object.keys(settings.value).find((key) => !TOP_LEVEL_KEYS.includes(key));
  if (unknown) return `It has the key ${JSON.stringify(unknown)}, for which Codex ignores the whole file. Remove that.`;
  const disabled = eventsWhere(settings, (state) => state.enabled === false);
  return disabled ? `turnlog's hooks for ${disabled} are turned off. Turn them on under /hooks in Codex.` : null;
}

function findMissingTrust(settings: Settings): string | null {
  if (hasManagedHooks(readAgentConfig(REQUIREMENTS_PATH))) return null;
  const untrusted = eventsWhere(settings, (state) => !state.trusted_hash);
  const advice = "Trust them when it next starts, or under /hooks.";
  return untrusted ? `Codex skips the hooks for ${untrusted} until you trust them. ${advice}` : null;
}

function configPathOf({ path }: Settings): string {
  return join(dirname(path), "config.toml");
}

/** `codex_hooks` is the feature's older name. */
function hooksFeature({ features }: JsonObject): unknown {
  return asObject(features).hooks ?? asObject(features).codex_hooks;
}

function hasManagedHooks({ hooks }: JsonObject): boolean {
  return isOwn(hooks);
}

function isOwn(entry: unknown): boolean {
  return JSON.stringify(entry ?? null).includes(".turnlog");
}

/** config.toml holds each hook's state under `hooks.state."FILE:EVENT:GROUP:INDEX"`, with the event in snake case. */
function eventsWhere(settings: Settings, matches: (state: JsonObject) => boolean): string {
  const states = asObject(asObject(readAgentConfig(configPathOf(settings)).hooks).state);
  const files = [settings.path, join(followLinks(dirname(settings.path)), capture.file)];
  const stateOf = (event: string): JsonObject => {
    const groups = [asObject(settings.value.hooks)[event]].flat();
    const group = groups.findIndex(isOwn);
    const index = [asObject(groups[group]).hooks].flat().findIndex(isOwn);
    const place = `${event.replace(/\B[A-Z]/g, "_$&").toLowerCase()}:${group}:${index}`;
    return asObject(files.map((file) => states[`${file}:${place}`]).find(Boolean));
  };
  return Object.keys(capture.events)
    .filter((event) => capture.events[event]?.forRules !== "only" || isOwn(asObject(settings.value.hooks)[event]))
    .filter((event) => matches(stateOf(event)))
    .join(", ");
}
