import type { AgentName } from "../../schema/agents/index.ts";
import type { JsonObject } from "../../schema/decode.ts";

export type HookedEvent = {
  /** What the hook prints. It must let the agent carry on and add nothing to its model's context. May be empty. */
  reply: string;
  /** Registered only with `--tools`. */
  isToolCall?: true;
  /** Whether loop rules are given it too, or it is registered for them only, and so never captured. */
  forRules?: "too" | "only";
  /** The tools for which the hook runs, as a regular expression. */
  matcher?: string;
};

/** An agent's settings file, with turnlog's entries in it. */
export type Settings = { path: string; value: JsonObject };

/** What turnlog reads in a settings file, although it is not JSON. */
export type LooseSyntax = "byte order mark" | "comment" | "trailing comma";

/** Where an agent lists its MCP servers, and what it calls the parts of one that speaks HTTP. */
export type McpTable = {
  /** Within the agent's folder. A JSON file has them at `mcpServers`, and a TOML file at `mcp_servers`. */
  file: string;
  /** Set when the file lies in the home folder instead, unless a variable has moved the agent's folder. */
  isInHome?: true;
  urlKey: string;
  headersKey: string;
  required?: JsonObject;
};

/** All that the installer knows about one agent. */
export type InstallerTable = {
  name: AgentName;
  title: string;
  /** The agent's own folder in the user's home. Its presence shows that the agent is used. */
  folder: string;
  /** A variable that moves that folder. */
  folderVariable?: string;
  /** A variable that the agent takes for the home folder. */
  homeVariable?: string;
  /** Its settings, within that folder. Each event's entries are a list at `hooks.EVENT`. */
  settingsFile: string;
  mcp: McpTable;
  /** Top-level members that the file must have. */
  requiredSettings?: JsonObject;
  events: Record<string, HookedEvent>;
  /** The entry that makes the agent run `command`. */
  entry: (command: string, event: string) => JsonObject;
  /** Set when the agent is known to use PowerShell on Windows. Otherwise the command suits cmd and bash too. */
  usesPowerShell?: true;
  /** A step that the user must take after installing. */
  afterInstall?: string;
  /** What makes the agent ignore its settings without a word. */
  rejectedSyntax?: readonly LooseSyntax[];
  /** Anything else that keeps the hooks from running, as a sentence that also says what to do. */
  findObstacle?: (settings: Settings) => string | null;
  /** The same, for trust that the user has not yet given. */
  findMissingTrust?: (settings: Settings) => string | null;
  /** The same, for something that only may get in the way. */
  findRisk?: (settings: Settings) => string | null;
  /** If a limit of the agent's own could end a loop before this many turns: sentences that say so, and how to lift it. */
  findLoopLimit?: (settings: Settings, turns: number) => string | null;
  /** What to do when its transcripts show a turn for which no hook ran. */
  silenceAdvice?: string;
  /** Set when such a turn can be normal. It is then read from the transcript when its session ends. */
  hasModeWithoutHooks?: true;
  /** Set when no hook runs at a turn's start, or after an interrupt. */
  hooksOnlyAfterAnswer?: true;
};

/** Far above the hook's longest wait, which is for an input that is left open. */
export const TIMEOUT_SECONDS = 10;

export const NO_DECISION: HookedEvent = { reply: "{}" };
export const FOR_RULES_TOO: HookedEvent = { ...NO_DECISION, forRules: "too" };
export const FOR_RULES_ONLY: HookedEvent = { ...NO_DECISION, forRules: "only" };
