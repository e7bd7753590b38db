import { join, sep } from "node:path";
import type { AgentName } from "../../schema/agents/index.ts";
import { isJsonObject } from "../../schema/decode.ts";
import { normalizePath } from "../../schema/workspace.ts";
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
  /** The home folder that the paths below were written for. */
  home: string;
  url: string;
  token: string;
  sender_id: string;
  user: string | null;
  exclude: string[];
  tools: boolean;
  /** Whether transcripts are read. The first release's config has neither this nor the next. */
  transcripts?: boolean;
  /**
   * By agent, the ISO time at which the URL, the author, the exclusions or `transcripts` last changed, or it was first
   * set up. Only a back-fill sends turns from before it.
   */
  reading_since?: Record<string, string>;
  /** Proxy and certificate variables, since an editor that is started from the Dock has none. */
  network: Record<string, string>;
  /** A login shell that does not speak sh, such as fish, once any `install` has been run from one. */
  foreign_shell: string | null;
  /** An agent has several settings files when a variable moves its folder, as for a second account. */
  agents: Partial<Record<AgentName, Registration[]>>;
};

const INSTALL_USAGE = "turnlog install --url URL --token TOKEN";

/** Null when turnlog is not installed. */
export function readConfig(home: Home): Config | null {
  const text = readText(home.config);
  if (text === null) return null;
  try {
    const config: unknown = JSON.parse(text.replace(/^\uFEFF/, ""));
    if (isConfig(config)) return movedTo(home, config);
  } catch {
    // The parser's message could quote the token.
  }
  throw new Error(`${home.config} is damaged. Run "${INSTALL_USAGE}" again, with any options that you had.`);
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

/** Paths inside a home that was renamed or restored elsewhere move with it. */
function movedTo(home: Home, config: Config): Config {
  if (config.home === home.user) return config;
  const move = (path: string): string =>
    (path + sep).startsWith(config.home + sep) ? join(home.user, path.slice(config.home.length)) : path;
  const moveAll = (registration: Registration): Registration => ({
    ...registration,
    settings_file: move(registration.settings_file),
    created_paths: registration.created_paths.map(move),
  });
  const agents = Object.entries(config.agents).map(([name, registrations]) => [name, registrations.map(moveAll)]);
  // The old globs stay too, for the events that were captured before the move.
  const moved = config.exclude.map((glob) => normalizePath(move(glob.replaceAll("/", sep))));
  const exclude = [...new Set([...config.exclude, ...moved])];
  return { ...config, home: home.user, exclude, agents: Object.fromEntries(agents) };
}

function isConfig(value: unknown): value is Config {
  const isText = (field: unknown): boolean => typeof field === "string";
  return (
    isJsonObject(value) &&
    value.format === 1 &&
    [value.home, value.url, value.token, value.sender_id, value.user ?? ""].every(isText) &&
    Array.isArray(value.exclude) &&
    value.exclude.every(isText) &&
    isJsonObject(value.network) &&
    isJsonObject(value.agents) &&
    Object.values(value.agents).every(Array.isArray)
  );
}
