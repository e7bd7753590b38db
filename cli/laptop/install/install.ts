import fs from "node:fs";
import type { Agent, Capture } from "../../../hook/agents/agent.ts";
import { AGENTS, agentNamed } from "../../../hook/agents/index.ts";
import type { ServerCheck } from "../../../hook/send/connection.ts";
import { accountUntil, readAccountedUntil } from "../../../hook/spool/last-call.ts";
import { spoolFor } from "../../../hook/spool/layout.ts";
import { saveMasks } from "../../../hook/spool/masks.ts";
import { recordFailure } from "../../../hook/spool/record.ts";
import { type Config, readConfig, writeConfig } from "../../../hook/system/config.ts";
import { errorMessage, makePrivateDir } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { DEFAULT_AGENT } from "../../../schema/agents/index.ts";
import { withSpoolLocked } from "../spool-lock.ts";
import { checkServer } from "./check-server.ts";
import { chooseConfig, type InstallOptions } from "./choose-config.ts";
import { checkCapture, hookCommandsFor } from "./entries.ts";
import { noteFirstRelease } from "./first-release.ts";
import { writeOwnFiles } from "./own-files.ts";
import { report, reportHistory } from "./report.ts";
import {
  agentFolder,
  leftAlone,
  missingPaths,
  readSettings,
  registrationAt,
  type SettingsFile,
  settingsPaths,
  writeSettings,
} from "./settings-file.ts";
import { handOverSpool, judgeWaiting } from "./waiting-events.ts";

/** One settings file of one agent. */
type Target = { agent: Agent; path: string };

export async function install(home: Home, bundle: Uint8Array, options: InstallOptions): Promise<void> {
  if (process.platform !== "win32" && home.user.includes("\\")) {
    throw new Error(`Node cannot run a file whose path holds a backslash, as ${home.user} does. Rename that folder.`);
  }
  const previous = readPrevious(home, options);
  const config = chooseConfig(home, options, previous);
  const faults: string[] = [];
  const attempt = (target: Target, step: typeof registerAt | typeof plan): boolean => {
    try {
      step(home, target, config, options);
      return true;
    } catch (error) {
      faults.push(leftAlone(target.path, error));
      return false;
    }
  };
  const targets = chooseAgents(home, options, config)
    .flatMap((agent) => settingsPaths(home, agent, config).map((path) => ({ agent, path })))
    .filter((target) => attempt(target, plan));
  if (targets.length === 0) throw new Error(faults.join("\n"));
  const identity = await (options.isUnattended ? identifyIfChanged : identify)(config, previous);

  makePrivateDir(home.root);
  await withSpoolLocked(home, async () => {
    if (previous) noteFirstRelease(home, previous);
    await judgeWaiting(home, previous ?? config, config.exclude);
    await handOverSpool(home, config, previous, identity);
    writeOwnFiles(home, config, bundle);
    if (identity) recordFailure(spoolFor(home, config.url), null);
    if (identity) saveMasks(spoolFor(home, config.url), identity.masks);
    for (const target of targets) attempt(target, registerAt);
  });
  if (!options.isUnattended) report(home, config, identity);
  if (!options.isUnattended && !options.isPartOfSetup) reportHistory(home, config);
  if (faults.length > 0) throw new Error(faults.join("\n"));
}

/** A damaged config is replaced, but only by a command that gives the server again. */
function readPrevious(home: Home, options: InstallOptions): Config | null {
  try {
    return readConfig(home);
  } catch (error) {
    if (options.url === undefined) throw error;
    console.error(`${home.config} was damaged, so of the earlier options only --exclude is kept.`);
    return null;
  }
}

/** Agents that are set up already are always brought up to date, since all share one config. */
function chooseAgents(home: Home, options: InstallOptions, config: Config): Agent[] {
  const wanted = namedAgents(options.agent) ?? AGENTS.filter((agent) => fs.existsSync(agentFolder(home, agent)));
  const agents = AGENTS.filter((agent) => wanted.includes(agent) || agent.name in config.agents);
  return agents.length > 0 ? agents : [requireAgent(DEFAULT_AGENT)];
}

/** The agents of `--agent`, if it was given. */
export function namedAgents(typed: readonly string[] | undefined): Agent[] | undefined {
  return typed && [...new Set(typed.flatMap((names) => names.split(",")).map(requireAgent))];
}

function requireAgent(name: string): Agent {
  const agent = agentNamed(name);
  if (agent) return agent;
  throw new Error(`No agent is named "${name}". --agent takes ${AGENTS.map((known) => known.name).join(", ")}.`);
}

/** A URL and token that passed once need not pass again, so that an exclusion can be added offline. */
async function identify(config: Config, previous: Config | null): Promise<ServerCheck | null> {
  try {
    return await checkServer(config);
  } catch (error) {
    if (config.url !== previous?.url || config.token !== previous.token) throw error;
    console.error(`Warning: ${errorMessage(error)} Installing all the same, since the URL and token are unchanged.`);
    return null;
  }
}

/** Only a change of token needs to know whose the new one is. */
async function identifyIfChanged(config: Config, previous: Config | null): Promise<ServerCheck | null> {
  return previous && previous.token !== config.token ? checkServer(config).catch(() => null) : null;
}

function plan(
  home: Home,
  { agent, path }: Target,
  config: Config,
): ReturnType<Capture["install"]> & { file: SettingsFile } {
  const file = readSettings(path);
  const created = registrationAt(config, agent, path)?.created_members ?? [];
  return {
    file,
    ...agent.capture.install(file.isBlank ? null : file.text, hookCommandsFor(home, agent, config), created, home),
  };
}

/** It plans afresh, since the agent may have written its settings while the server was being checked. */
function registerAt(home: Home, { agent, path }: Target, config: Config, { isUnattended }: InstallOptions): void {
  const { file, text, created } = plan(home, { agent, path }, config);
  const earlier = registrationAt(config, agent, path);
  const created_paths = [...new Set([...missingPaths(path), ...(earlier?.created_paths ?? [])])];
  writeSettings(file, text);
  const others = config.agents[agent.name]?.filter((registration) => registration !== earlier) ?? [];
  config.agents[agent.name] = [
    ...others,
    { settings_file: path, created_paths, created_members: [...new Set(created)] },
  ];
  config.reading_since = { [agent.name]: new Date().toISOString(), ...config.reading_since };
  writeConfig(home, config);
  if (!isUnattended) console.log(`Set up ${agent.title} (${agent.name}) in ${file.path}`);
  const spool = spoolFor(home, config.url);
  if (readAccountedUntil(spool, agent.name) === null) accountUntil(spool, agent.name, Date.now());
  const { obstacle, missingTrust, risks } = checkCapture(home, agent, config, { ...file, text });
  const notes = [
    obstacle && `Warning: this takes no effect yet. ${obstacle}`,
    agent.capture.afterInstall,
    missingTrust,
    ...risks,
  ];
  if (!isUnattended) for (const note of notes.filter(Boolean)) console.log(`  ${note}`);
  else if (obstacle) console.error(`turnlog: ${file.path} takes no effect. ${obstacle}`);
}
