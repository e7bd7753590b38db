// All that the laptop knows about one agent is in its folder here, behind this interface. `kit/` has what several
// share.
import type { AgentName } from "../../schema/agents/index.ts";
import type { JsonObject } from "../../schema/decode.ts";
import type { Home } from "../system/home.ts";
import type { History } from "./history.ts";
import type { LoopAdapter } from "./loop-adapter.ts";

export type Agent = {
  name: AgentName;
  title: string;
  folder: AgentFolder;
  capture: Capture;
  mcp: McpTable;
  history?: History;
  /** It must be the export `loops` of the folder's `loops.ts`, since the hook loads that file without the rest. */
  loops?: LoopAdapter;
  /** The command that opens a session in the terminal, if its first prompt is added as the last argument. */
  start?: readonly [program: string, ...flags: string[]];
};

/** The agent's own folder. Its presence shows that the agent is used. */
export type AgentFolder = {
  /** Within the user's home. */
  path: string;
  /** A variable that moves the folder, one that moves the folder above it, or one that the agent takes for the home. */
  variable?: string;
  parentVariable?: string;
  homeVariable?: string;
  /** Set when `Capture.file` lies one folder further down, as in `plugins/turnlog.js`. */
  hasHooksInSubfolder?: true;
};

/** How the agent comes to run turnlog's hook. It works on the text of one file, which `install` reads and writes. */
export type Capture = {
  /** Within the agent's folder. */
  file: string;
  /** Set when the file is turnlog's alone, so that it goes whole. */
  ownsFile?: true;
  events: Record<string, HookedEvent>;
  /**
   * Returns the file's text with turnlog's hooks in it, and throws if the text cannot be used. `created` names the
   * members that turnlog had to add, such as `hooks.Stop`, so that `uninstall` can remove them. It is given those of
   * earlier installs.
   */
  install(
    text: string | null,
    commands: Commands,
    created: readonly string[],
    home: Home,
  ): { text: string; created: string[] };
  /** `created` is null if its record was lost. */
  uninstall(text: string, created: readonly string[] | null): { text: string; isEmpty: boolean };
  check(file: CaptureFile, commands: Commands): CaptureCheck;
  /** Set when the agent is known to use PowerShell on Windows. Otherwise the command suits cmd and bash too. */
  usesPowerShell?: true;
  /** A step that the user must take after installing. */
  afterInstall?: string;
  /** What `doctor` advises when the history has a turn for which no hook ran. */
  silenceAdvice?: string;
  /** Set when the agent can also run without hooks, so that `doctor` only warns of such a turn. */
  hasModeWithoutHooks?: true;
  /** Set when no hook runs at a turn's start, or after an interrupt. */
  hooksOnlyAfterAnswer?: true;
  /** If a limit of the agent's own could end a loop before this many turns: how to lift it. */
  findLoopLimit?(file: CaptureFile, turns: number): string | null;
};

export type HookedEvent = {
  /** What the hook prints. It must let the agent carry on and add nothing to its model's context. May be empty. */
  reply: string;
  /** Registered only with `--tools`. */
  isToolCall?: true;
  /** With "too", the event is captured and also given to the loop rules. With "only", it is not captured. */
  forRules?: "too" | "only";
  /** The tools for which the hook runs, as a regular expression. */
  matcher?: string;
};

/** The command line to run, by event. */
export type Commands = Record<string, string>;

/** `bom` is its byte order mark, or empty. */
export type CaptureFile = { path: string; bom: string; text: string };

/** Each text is a sentence that also says what to do. */
export type CaptureCheck = {
  /** The events whose command is not there, and whatever else the file lacks. */
  lacking: string[];
  /** Why the agent runs none of turnlog's hooks. */
  obstacle: string | null;
  /** Why it will not run them until the user has trusted them, or the folder. */
  missingTrust: string | null;
  risks: string[];
};

/** Where an agent lists its MCP servers, and what it calls the parts of one that speaks HTTP. */
export type McpTable = {
  /** Within the agent's folder. */
  file: string;
  /** The member of a JSON file that holds them, if it is not `mcpServers`. A TOML file has them at `mcp_servers`. */
  listKey?: string;
  /** Set when the file lies in the home folder instead, unless a variable has moved the agent's folder. */
  isInHome?: true;
  urlKey: string;
  headersKey: string;
  required?: JsonObject;
  /** For a server that the agent starts itself, if that is not written as `command` and `args` without a `type`. */
  asCommand?(command: string[]): JsonObject;
};

/** Far above the hook's longest wait, which is for an input that is left open. */
export const TIMEOUT_SECONDS = 10;

export const NO_DECISION: HookedEvent = { reply: "{}" };
export const FOR_RULES_TOO: HookedEvent = { ...NO_DECISION, forRules: "too" };
export const FOR_RULES_ONLY: HookedEvent = { ...NO_DECISION, forRules: "only" };

/** Whether a text is, or quotes, a command that runs turnlog's hook. */
export function isHookCommand(command: string): boolean {
  return /\.turnlog\/bin\/(hook\.sh|turnlog\.mjs\\?["'] capture )/.test(command);
}
