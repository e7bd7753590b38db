import fs from "node:fs";
import type { Identity } from "../../schema/api/token.ts";
import { INSTALLERS, installerNamed } from "../agents/index.ts";
import type { InstallerTable } from "../agents/table.ts";
import { thisPlatform } from "../capture/hook-command.ts";
import { type Config, readConfig, writeConfig } from "../config.ts";
import { makePrivateDir } from "../disk/files.ts";
import type { Home } from "../home.ts";
import { withSpoolHeld } from "../send/take-over.ts";
import { describeOtherSpools } from "../spool/backlog.ts";
import { spoolFor } from "../spool/layout.ts";
import { recordFailure } from "../spool/record.ts";
import { ADMIN_TOKEN_WARNING, checkServer } from "./check-server.ts";
import { chooseConfig, type InstallOptions } from "./choose-config.ts";
import { entriesFor } from "./entries.ts";
import { writeOwnFiles } from "./own-files.ts";
import { type Edited, register, settingsValue } from "./settings.ts";
import {
  agentFolder,
  leftAlone,
  missingPaths,
  readSettings,
  type SettingsFile,
  settingsPath,
  writeSettings,
} from "./settings-file.ts";

export async function install(home: Home, bundle: Uint8Array, options: InstallOptions): Promise<void> {
  const previous = readPrevious(home, options);
  const config = chooseConfig(home, options, previous);
  const faults: string[] = [];
  const attempt = (agent: InstallerTable, step: () => unknown): boolean => {
    try {
      step();
      return true;
    } catch (error) {
      faults.push(leftAlone(settingsPath(home, agent, config), error));
      return false;
    }
  };
  const agents = chooseAgents(home, options, config).filter((agent) => attempt(agent, () => plan(home, agent, config)));
  if (agents.length === 0) throw new Error(faults.join("\n"));
  const identity = await checkOverEitherNetwork(config, previous);

  makePrivateDir(home.root);
  await withSpoolHeld(home, () => {
    writeOwnFiles(home, config, bundle);
    recordFailure(spoolFor(home, config.url), null);
    for (const agent of agents) attempt(agent, () => registerAgent(home, agent, config));
  });
  report(home, config, identity);
  if (faults.length > 0) throw new Error(faults.join("\n"));
}

/** A damaged config is replaced, but only by a command that gives the server again. */
function readPrevious(home: Home, options: InstallOptions): Config | null {
  try {
    return readConfig(home);
  } catch (error) {
    if (options.url === undefined) throw error;
    console.error(`${home.config} was damaged, so earlier options such as --exclude no longer apply.`);
    return null;
  }
}

/** Agents that are set up already are always brought up to date, since all share one config. */
function chooseAgents(home: Home, options: InstallOptions, config: Config): InstallerTable[] {
  const named = options.agent?.flatMap((names) => names.split(",")).map(requireInstaller);
  const wanted = named ?? INSTALLERS.filter((agent) => fs.existsSync(agentFolder(home, agent)));
  const agents = INSTALLERS.filter((agent) => wanted.includes(agent) || agent.name in config.agents);
  return agents.length > 0 ? agents : [requireInstaller("cursor")];
}

function requireInstaller(name: string): InstallerTable {
  const agent = installerNamed(name);
  if (agent) return agent;
  throw new Error(`No agent is named "${name}". --agent takes ${INSTALLERS.map((known) => known.name).join(", ")}.`);
}

/** An upgrade may be run without the variables that the first installation had. */
async function checkOverEitherNetwork(config: Config, previous: Config | null): Promise<Identity> {
  try {
    return await checkServer(config);
  } catch (error) {
    const network = { ...previous?.network, ...config.network };
    if (Object.keys(network).length === Object.keys(config.network).length) throw error;
    config.network = network;
    return checkServer(config);
  }
}

function plan(home: Home, agent: InstallerTable, config: Config): Edited & { file: SettingsFile } {
  const file = readSettings(settingsPath(home, agent, config));
  const entries = entriesFor(home, agent, config, thisPlatform());
  return { file, ...register(file.text, entries, agent.requiredSettings, config.agents[agent.name]?.created_members) };
}

/** It plans afresh, since the agent may have written its settings while the server was being checked. */
function registerAgent(home: Home, agent: InstallerTable, config: Config): void {
  const { file, text, created } = plan(home, agent, config);
  const missing = missingPaths(file.path);
  writeSettings(file, text);
  config.agents[agent.name] = {
    settings_file: file.path,
    created_paths: [...new Set([...missing, ...(config.agents[agent.name]?.created_paths ?? [])])],
    created_members: [...new Set(created)],
  };
  writeConfig(home, config);
  console.log(`Set up ${agent.title} (${agent.name}) in ${file.path}`);
  const settings = settingsValue(text);
  const notes = [agent.afterInstall, agent.findObstacle?.(settings), agent.findRisk?.(settings)];
  for (const note of notes) if (note) console.log(`  ${note}`);
}

function report(home: Home, config: Config, identity: Identity): void {
  const user = identity.user ?? config.user;
  console.log(`Events go to ${config.url}${user ? `, as ${user}` : ""}${config.tools ? ", tool calls included" : ""}.`);
  if (config.exclude.length > 0) {
    console.log(`Never sent: events from ${config.exclude.join(", ")}, and events that name no workspace.`);
  }
  for (const line of describeOtherSpools(home, config.url)) console.log(line);
  if (fs.existsSync(home.paused)) console.log('Capture is paused. "turnlog resume" starts it again.');
  if (identity.scope === "admin") console.error(`Warning: ${ADMIN_TOKEN_WARNING}`);
  console.log(`Restart any agent that is open. To check each link, run ${home.launcher} doctor`);
}
