import type { AgentName } from "../schema/agents/index.ts";
import { isJsonObject } from "../schema/decode.ts";
import { asJsonFile, readText, replaceFile } from "./disk/files.ts";
import type { Home } from "./home.ts";

/** Where an agent's hooks were registered. What was not there before is noted, so that it can go again. */
export type Registration = {
  settings_file: string;
  /** The file, and the folders above it. */
  created_paths: string[];
  /** Members of the settings, as `version`, `hooks` or `hooks.stop`. */
  created_members: string[];
};

/** `config.json`. A later release must read what this one wrote. */
export type Config = {
  format: 1;
  url: string;
  token: string;
  sender_id: string;
  user: string | null;
  exclude: string[];
  tools: boolean;
  /** Proxy and certificate variables, since an editor that is started from the Dock has none. */
  network: Record<string, string>;
  agents: Partial<Record<AgentName, Registration>>;
};

export const INSTALL_USAGE = "turnlog install --url URL --token TOKEN";

/** Null when turnlog is not installed. */
export function readConfig(home: Home): Config | null {
  const text = readText(home.config);
  if (text === null) return null;
  try {
    const config: unknown = JSON.parse(text.replace(/^\uFEFF/, ""));
    if (isConfig(config)) return config;
  } catch {
    // The parser's message could quote the token.
  }
  throw new Error(`${home.config} is damaged. Run "${INSTALL_USAGE}" again, with any --exclude that you had.`);
}

/** For the commands that must work on a damaged installation. */
export function readConfigIfSound(home: Home): Config | null {
  try {
    return readConfig(home);
  } catch {
    return null;
  }
}

export function requireConfig(home: Home): Config {
  const config = readConfig(home);
  if (!config) throw new Error(`turnlog is not installed in ${home.user}. Run "${INSTALL_USAGE}".`);
  return config;
}

export function writeConfig(home: Home, config: Config): void {
  replaceFile(home.config, asJsonFile(config));
}

function isConfig(value: unknown): value is Config {
  const isText = (field: unknown): boolean => typeof field === "string";
  return (
    isJsonObject(value) &&
    value.format === 1 &&
    [value.url, value.token, value.sender_id, value.user ?? ""].every(isText) &&
    Array.isArray(value.exclude) &&
    value.exclude.every(isText) &&
    isJsonObject(value.network) &&
    isJsonObject(value.agents)
  );
}
