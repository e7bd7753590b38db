// Where an agent keeps its files, for one user.
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import type { AgentName } from "../../schema/agents/index.ts";
import type { Config } from "../system/config.ts";
import type { Home } from "../system/home.ts";
import type { AgentFolder } from "./agent.ts";
import type { Places } from "./history.ts";

/** The registered folders count too, since a sender may be started by an agent that lacks another's variable. */
export function placesOf(home: Home, config: Config | null, agent: AgentName): Places {
  return {
    home: home.user,
    // A variable speaks only for the home of whoever set it.
    env: home.user === resolve(homedir()) ? process.env : {},
    registered: config?.agents[agent]?.map(({ settings_file }) => dirname(settings_file)) ?? [],
  };
}

/** Where one of the agent's variables has put its folder, if any has. */
export function movedFolder(folder: AgentFolder, { env }: Places): string | null {
  const { path, variable = "", parentVariable = "", homeVariable = "" } = folder;
  const [own, parent, home] = [env[variable], env[parentVariable], env[homeVariable]];
  return own ? resolve(own) : parent ? resolve(parent, basename(path)) : home ? resolve(home, path) : null;
}

/** The agent's folder, given the one that holds its hooks' file. */
export function folderOfHooks({ hasHooksInSubfolder }: AgentFolder, hooksFolder: string): string {
  return hasHooksInSubfolder ? dirname(hooksFolder) : hooksFolder;
}

/** Every folder that the agent may have used. */
export function foldersOf(folder: AgentFolder, places: Places): string[] {
  const registered = places.registered.map((hooksFolder) => folderOfHooks(folder, hooksFolder));
  return [movedFolder(folder, places) ?? [], join(places.home, folder.path), registered].flat();
}

/** The platform's folder for the data of desktop applications. */
export function applicationData({ home, env }: Places): string {
  if (process.platform === "darwin") return join(home, "Library/Application Support");
  if (process.platform === "win32") return env.APPDATA || join(home, "AppData/Roaming");
  return env.XDG_CONFIG_HOME || join(home, ".config");
}
