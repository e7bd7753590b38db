// The links on the laptop: the agent's settings, the registered command, the spool and the sender's start.

import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { INSTALLERS } from "../agents/index.ts";
import { type InstallerTable, TIMEOUT_SECONDS } from "../agents/table.ts";
import { hookCommand, thisPlatform } from "../capture/hook-command.ts";
import type { Config } from "../config.ts";
import { errorMessage, removeFile } from "../disk/files.ts";
import type { Home } from "../home.ts";
import { hookedEvents } from "../install/install.ts";
import { registeredCommands, settingsValue } from "../install/settings.ts";
import { agentFolder, readSettings, settingsPath } from "../install/settings-file.ts";
import { arrivalsIn } from "../spool/incoming.ts";
import { type Spool, spoolFor } from "../spool/layout.ts";
import { isProbe, PROBE } from "../spool/probe.ts";
import { type Finding, fault, note, ok, REINSTALL } from "./finding.ts";

/** Long enough for a stale lock to run out. */
const PROBE_WAIT_MS = 13_000;

export async function* checkHooks(home: Home, config: Config): AsyncGenerator<Finding> {
  if (Object.keys(config.agents).length === 0) yield fault(`No agent is set up. ${REINSTALL}`);
  let canProbe = !fs.existsSync(home.paused);
  if (!canProbe) yield fault('Capture is paused. Run "turnlog resume".');
  for (const agent of INSTALLERS) {
    if (!(agent.name in config.agents)) {
      const mend = `To capture it, run "turnlog install --agent ${agent.name}".`;
      if (fs.existsSync(agentFolder(home, agent))) yield note(`${agent.title} is here, but not set up. ${mend}`);
      continue;
    }
    const findings = checkSettings(home, agent, config);
    yield* findings;
    if (!canProbe || findings.some(({ level }) => level === "fault")) continue;
    const finding = await probe(home, agent, config);
    // The agents share all that comes after the command, so one such fault is enough.
    canProbe = finding.level === "ok";
    yield finding;
  }
}

function checkSettings(home: Home, agent: InstallerTable, config: Config): Finding[] {
  const path = settingsPath(home, agent, config);
  try {
    const { text } = readSettings(path);
    const settings = settingsValue(text);
    const isRight = (event: string): boolean => {
      const forms = ["sh", "fish"].map((loginShell) =>
        hookCommand(home, agent, event, { ...thisPlatform(), loginShell }),
      );
      const commands = registeredCommands(text, event);
      return commands.length > 0 && commands.every((command) => forms.includes(command));
    };
    const lacking = [
      ...Object.keys(agent.requiredSettings ?? {}).filter((name) => !(name in settings)),
      ...hookedEvents(agent, config).filter((event) => !isRight(event)),
    ];
    if (lacking.length > 0)
      return [fault(`${agent.title}: missing or changed in ${path}: ${lacking.join(", ")}. ${REINSTALL}`)];
    const obstacle = agent.findObstacle?.(settings);
    return [
      obstacle
        ? fault(`${agent.title}: ${path} may not take effect. ${obstacle}`)
        : ok(`${agent.title}: hooks are registered in ${path}`),
    ];
  } catch (error) {
    return [fault(`${agent.title}: ${path} cannot be used: ${errorMessage(error)}. Mend it. ${REINSTALL}`)];
  }
}

/** Runs a registered command as an editor would that was started from the Dock, and waits for the sender. */
async function probe(home: Home, agent: InstallerTable, config: Config): Promise<Finding> {
  const spool = spoolFor(home, config.url);
  const [event = ""] = hookedEvents(agent, config);
  const [command = ""] = registeredCommands(readSettings(settingsPath(home, agent, config)).text, event);
  const { spawnSync } = await import("node:child_process");
  removeFile(spool.probe);
  const options = { input: PROBE, encoding: "utf8", cwd: home.user, timeout: TIMEOUT_SECONDS * 1000 } as const;
  const { status, stdout } = thisPlatform().isWindows
    ? spawnSync("powershell", ["-NoProfile", "-Command", `$input | ${command}`], options)
    : spawnSync("/bin/sh", ["-c", command], { ...options, env: { HOME: home.user, PATH: "/usr/bin:/bin" } });
  if (status !== 0 || stdout.trim() !== agent.events[event]?.reply) {
    return fault(`${agent.title}: the hook did not give its reply (exit code ${status}). ${REINSTALL}`);
  }
  if (waitingProbes(spool).length === 0 && !fs.existsSync(spool.probe)) {
    const mend = `Check that the disk has room and that you can write to ${spool.incoming}. ${REINSTALL}`;
    return fault(`${agent.title}: the hook did not spool a test event. ${mend}`);
  }
  const deadline = performance.now() + PROBE_WAIT_MS;
  while (!fs.existsSync(spool.probe) && performance.now() < deadline) await sleep(25);
  const wasTaken = fs.existsSync(spool.probe);
  for (const path of [spool.probe, ...waitingProbes(spool)]) removeFile(path);
  if (wasTaken) return ok(`${agent.title}: the hook answers, spools, and starts the sender`);
  return fault(`${agent.title}: the sender did not start. It needs Node 20 or later, and ${home.bundle}. ${REINSTALL}`);
}

function waitingProbes(spool: Spool): string[] {
  const paths: string[] = [];
  for (const arrival of arrivalsIn(spool)) if (isProbe(arrival)) paths.push(arrival.path);
  return paths;
}
