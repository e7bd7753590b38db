// The links on the laptop: the agent's settings, the registered command, the spool and the sender's start.
import fs from "node:fs";
import type { Agent } from "../../../hook/agents/agent.ts";
import { AGENTS } from "../../../hook/agents/index.ts";
import type { Config } from "../../../hook/system/config.ts";
import { errorMessage } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { describeDamage, readPauses } from "../../../hook/system/pauses.ts";
import { checkCapture, hookCommandsFor } from "../install/entries.ts";
import { isForeignShell, thisPlatform } from "../install/hook-command.ts";
import { agentFolder, readSettings, settingsPaths } from "../install/settings-file.ts";
import { type Finding, fault, note, ok, REINSTALL, warning } from "./finding.ts";
import { probe } from "./probe.ts";
import { checkSilence } from "./silence.ts";

export async function* checkHooks(home: Home, config: Config): AsyncGenerator<Finding> {
  if (Object.keys(config.agents).length === 0) yield fault(`No agent is set up. ${REINSTALL}`);
  let canProbe = !fs.existsSync(home.paused);
  if (!canProbe) yield fault('Capture is paused. Run "turnlog resume".');
  if (readPauses(home).damagedAt !== null) yield fault(describeDamage(home));
  const { loginShell } = thisPlatform();
  if (isForeignShell(loginShell) && !config.foreign_shell) {
    yield note(`The hooks were registered for sh, and an agent may run them with ${loginShell}. ${REINSTALL}`);
  }
  for (const agent of AGENTS) {
    if (!(agent.name in config.agents)) {
      const advice = `To capture it, run "turnlog install --agent ${agent.name}".`;
      if (fs.existsSync(agentFolder(home, agent))) yield note(`${agent.title} is here, but not set up. ${advice}`);
      continue;
    }
    const findings = settingsPaths(home, agent, config)
      .flatMap((path) => checkSettings(home, agent, config, path))
      .map(({ level, text }) => ({ level, text: `${agent.title}: ${text}` }));
    yield* findings;
    if (!canProbe || findings.some(({ level }) => level === "fault")) continue;
    const finding = await probe(home, agent, config);
    // The agents share all that comes after the command, so one such fault is enough.
    canProbe = finding.level === "ok";
    yield finding;
    // Only now has the sender taken in, and noted, every call that came before the probe.
    if (canProbe) yield* checkSilence(home, agent, config);
  }
}

function checkSettings(home: Home, agent: Agent, config: Config, path: string): Finding[] {
  try {
    const file = readSettings(path);
    const commands = hookCommandsFor(home, agent, config);
    const { lacking, obstacle, missingTrust, risks } = checkCapture(home, agent, config, file);
    if (lacking.length > 0) return [fault(`missing or changed in ${path}: ${lacking.join(", ")}. ${REINSTALL}`)];
    if (obstacle) return [fault(`${path} takes no effect. ${obstacle}`)];
    const isAsInstalled = agent.capture.install(file.text, commands, [], home).text === file.text;
    const notes = isAsInstalled ? risks : [...risks, `turnlog's entries were edited. ${REINSTALL}`];
    return [
      ok(`hooks are registered in ${path}`),
      ...(missingTrust ? [warning(missingTrust)] : []),
      ...notes.map(note),
    ];
  } catch (error) {
    return [fault(`${path} cannot be used: ${errorMessage(error)}. Fix it. ${REINSTALL}`)];
  }
}
