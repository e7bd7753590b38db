import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { type Agent, TIMEOUT_SECONDS } from "../../../hook/agents/agent.ts";
import { arrivalsIn } from "../../../hook/spool/incoming.ts";
import { type Spool, spoolFor } from "../../../hook/spool/layout.ts";
import { isProbe, PROBE } from "../../../hook/spool/probe.ts";
import { isSenderAnnounced } from "../../../hook/spool/wake.ts";
import type { Config } from "../../../hook/system/config.ts";
import { removeFile } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { hookCommandsFor } from "../install/entries.ts";
import { thisPlatform } from "../install/hook-command.ts";
import { type Finding, fault, ok, REINSTALL } from "./finding.ts";

/** Long enough for a stale lock to run out. */
const LONGEST_WAIT_MS = 15_000;
/** Long enough for the hook's second try. */
const WAIT_WITHOUT_SENDER_MS = 2500;

/** Runs a registered command as an editor would that was started from the Dock, and waits for the sender. */
export async function probe(home: Home, agent: Agent, config: Config): Promise<Finding> {
  if (!fs.existsSync(home.rulesProgram)) return fault(`${home.rulesProgram} is missing. ${REINSTALL}`);
  const spool = spoolFor(home, config.url);
  const [[event, command] = ["", ""]] = Object.entries(hookCommandsFor(home, agent, config));
  const { spawnSync } = await import("node:child_process");
  if (fs.existsSync(spool.probe)) removeFile(spool.probe);
  const options = { input: PROBE, encoding: "utf8", cwd: home.user, timeout: TIMEOUT_SECONDS * 1000 } as const;
  const { status, stdout } = thisPlatform().isWindows
    ? spawnSync("powershell", ["-NoProfile", "-Command", `$input | ${command}`], options)
    : spawnSync("/bin/sh", ["-c", command], { ...options, env: { HOME: home.user, PATH: "/usr/bin:/bin" } });
  if (status !== 0 || stdout.trim() !== agent.capture.events[event]?.reply) {
    return fault(`${agent.title}: the hook did not give its reply (exit code ${status}). ${REINSTALL}`);
  }
  if (waitingProbes(spool).length === 0 && !fs.existsSync(spool.probe)) {
    const advice = `Check that the disk has room and that you can write to ${spool.incoming}. ${REINSTALL}`;
    return fault(`${agent.title}: the hook did not spool a test event. ${advice}`);
  }
  for (let waitedMs = 0; !fs.existsSync(spool.probe); waitedMs += 25) {
    if (waitedMs > (isSenderAnnounced(home) ? LONGEST_WAIT_MS : WAIT_WITHOUT_SENDER_MS)) break;
    await sleep(25);
  }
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
