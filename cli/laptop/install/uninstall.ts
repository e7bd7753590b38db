import fs from "node:fs";
import { join } from "node:path";
import { type Agent, isHookCommand } from "../../../hook/agents/agent.ts";
import { AGENTS } from "../../../hook/agents/index.ts";
import { countUnsent, describeOtherSpools } from "../../../hook/spool/backlog.ts";
import { readGlobs } from "../../../hook/spool/globs.ts";
import { allSpools, createSpool, type Spool, spoolFor } from "../../../hook/spool/layout.ts";
import { type Config, readConfigIfSound } from "../../../hook/system/config.ts";
import { errorMessage, namesIn, readText, removeFile, removeIfEmpty } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { readLocalServer } from "../../../hook/system/local-server.ts";
import { endPause } from "../../../hook/system/pauses.ts";
import { removeLocalServer } from "../local-server.ts";
import { endLogin } from "../login/logout.ts";
import { readLogin } from "../login/saved.ts";
import { forEachFile, mcpFiles, removeEntry } from "../mcp/files.ts";
import { withSpoolLocked } from "../spool-lock.ts";
import { noteFirstRelease } from "./first-release.ts";
import { leftAlone, readSettings, registrationAt, settingsPaths, writeSettings } from "./settings-file.ts";
import { describeParked, judgeWaiting } from "./waiting-events.ts";

export async function uninstall(home: Home): Promise<void> {
  const config = readConfigIfSound(home);
  const faults: string[] = [];
  let wasInstalled = [home.config, home.script, home.login].some((path) => fs.existsSync(path));
  for (const agent of AGENTS) {
    // It looks in the usual place too, since the config that lists the files may be gone.
    for (const path of new Set([
      ...settingsPaths(home, agent, config),
      join(home.user, agent.folder.path, agent.capture.file),
    ])) {
      try {
        wasInstalled = unregisterAt(agent, path, config) || wasInstalled;
      } catch (error) {
        faults.push(leftAlone(path, error));
      }
    }
  }
  const login = readLogin(home);
  // The local server's tokens are of no use once their one copy has gone.
  if (login && login.url !== readLocalServer(home)?.url)
    await endLogin(home, login).catch((error: Error) => console.error(`Warning: ${error.message}`));
  try {
    forEachFile(mcpFiles(home), removeEntry);
  } catch (error) {
    faults.push(errorMessage(error));
  }
  if (fs.existsSync(home.root)) await removeOwnFiles(home, config);
  for (const line of [...allSpools(home).flatMap(describeParked), ...describeOtherSpools(home, null)])
    console.log(line);
  if (faults.length > 0) throw new Error(`Capture has stopped, but ${faults.join("\n")}`);
  console.log(wasInstalled ? "turnlog is uninstalled." : `turnlog is not installed in ${home.user}.`);
}

function unregisterAt(agent: Agent, path: string, config: Config | null): boolean {
  if (!isHookCommand(readText(path) ?? "")) return false;
  const file = readSettings(path);
  const { created_members = null, created_paths = [] } = registrationAt(config, agent, path) ?? {};
  const { text, isEmpty } = agent.capture.uninstall(file.text, created_members);
  const wasCreated = created_paths.includes(path) && !fs.lstatSync(path).isSymbolicLink();
  if (isEmpty && (wasCreated || agent.capture.ownsFile)) {
    removeFile(path);
    // An empty folder that was left would make the next install think that the agent is used.
    for (const folder of created_paths.filter((created) => created !== path)) removeIfEmpty(folder);
  } else writeSettings(file, text);
  console.log(`Removed the hooks of ${agent.title} from ${path}`);
  return true;
}

/** Everything goes but unsent events, and what keeps a later back-fill from sending private turns. */
async function removeOwnFiles(home: Home, config: Config | null): Promise<void> {
  await withSpoolLocked(home, async () => {
    removeAll(home.script);
    endPause(home);
    if (config) {
      noteFirstRelease(home, config);
      // A spool that a hook had to make again lacks the label by which it is found.
      createSpool(spoolFor(home, config.url));
      await judgeWaiting(home, config, config.exclude);
    }
    removeAll(home.config);
    await removeLocalServer(home);
  });
  const spools = allSpools(home).filter(clearSpool);
  removeAllBut(
    home.spools,
    spools.map(({ root }) => root),
  );
  removeAllBut(home.root, [home.pauses, home.spools]);
  const globs = [...new Set(spools.flatMap(readGlobs))];
  if (globs.length > 0) console.log(`Your exclusions stay, and hold at the next install: ${globs.join(", ")}`);
  if (fs.existsSync(home.pauses)) {
    console.log(`The times of your pauses stay in ${home.pauses}, so that no back-fill sends those turns.`);
  }
}

/** Refused events go too, since they can hold secrets and will never be sent. Returns whether anything is left. */
function clearSpool(spool: Spool): boolean {
  removeAll(spool.refused);
  const lasting = [spool.globs, spool.excludedTurns, spool.parked].filter((path) => fs.existsSync(path));
  const unsent = countUnsent(spool) > 0 ? [spool.incoming, spool.queue, spool.held] : [];
  removeAllBut(spool.root, [...lasting, ...unsent, spool.label, spool.author, spool.record]);
  return lasting.length + unsent.length > 0;
}

function removeAllBut(folder: string, kept: readonly string[]): void {
  for (const name of [...namesIn(folder)]) if (!kept.includes(join(folder, name))) removeAll(join(folder, name));
  removeIfEmpty(folder);
}

function removeAll(path: string): void {
  fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
}
