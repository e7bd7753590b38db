import fs from "node:fs";
import { join } from "node:path";
import { INSTALLERS } from "../../../hook/agents/index.ts";
import type { InstallerTable } from "../../../hook/agents/table.ts";
import { countUnsent, describeOtherSpools } from "../../../hook/spool/backlog.ts";
import { allSpools, createSpool, spoolFor } from "../../../hook/spool/layout.ts";
import { sweep } from "../../../hook/spool/sweep.ts";
import { type Config, readConfigIfSound } from "../../../hook/system/config.ts";
import { namesIn, readText, removeFile, removeIfEmpty } from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";
import { endPause, pauseRecord } from "../../../hook/system/pauses.ts";
import { endLogin } from "../login/logout.ts";
import { readLogin } from "../login/saved.ts";
import { withSpoolHeld } from "../take-over.ts";
import { isHookCommand } from "./hook-command.ts";
import { unregister } from "./settings.ts";
import { leftAlone, readSettings, registrationAt, settingsPaths, writeSettings } from "./settings-file.ts";

export async function uninstall(home: Home): Promise<void> {
  const config = readConfigIfSound(home);
  const faults: string[] = [];
  let wasInstalled = [...namesIn(home.root)].some((name) => join(home.root, name) !== pauseRecord(home));
  for (const agent of INSTALLERS) {
    // It looks in the usual place too, since the config that lists the files may be gone.
    for (const path of new Set([
      ...settingsPaths(home, agent, config),
      join(home.user, agent.folder, agent.settingsFile),
    ])) {
      try {
        wasInstalled = unregisterAt(agent, path, config) || wasInstalled;
      } catch (error) {
        faults.push(leftAlone(path, error));
      }
    }
  }
  const login = readLogin(home);
  if (login) await endLogin(home, login).catch((error: Error) => console.error(`Warning: ${error.message}`));
  if (fs.existsSync(home.root)) await removeOwnFiles(home, config);
  for (const line of describeOtherSpools(home, null)) console.log(line);
  if (faults.length > 0) throw new Error(`Capture has stopped, but ${faults.join("\n")}`);
  console.log(wasInstalled ? "turnlog is uninstalled." : `turnlog is not installed in ${home.user}.`);
}

function unregisterAt(agent: InstallerTable, path: string, config: Config | null): boolean {
  if (!isHookCommand(readText(path)?.replaceAll('\\"', '"') ?? "")) return false;
  const file = readSettings(path);
  const everyList = Object.keys(agent.events).map((event) => `hooks.${event}`);
  const { created_members = everyList, created_paths = [] } = registrationAt(config, agent, path) ?? {};
  const text = unregister(file.text, created_members);
  if (created_paths.includes(path) && text.trim() === "{}" && !fs.lstatSync(path).isSymbolicLink()) {
    removeFile(path);
    // An empty folder that was left would make the next install think that the agent is used.
    for (const folder of created_paths.filter((created) => created !== path)) removeIfEmpty(folder);
  } else writeSettings(file, text);
  console.log(`Removed the hooks of ${agent.title} from ${path}`);
  return true;
}

/** Everything goes but the spools that still hold events, and the record of pauses, which a later back-fill needs. */
async function removeOwnFiles(home: Home, config: Config | null): Promise<void> {
  const removeAll = (path: string): void => fs.rmSync(path, { recursive: true, force: true, maxRetries: 3 });
  await withSpoolHeld(home, () => {
    removeAll(home.script);
    endPause(home);
    // A spool that a hook had to make again lacks the label by which it is found.
    if (config) createSpool(spoolFor(home, config.url));
    for (const spool of allSpools(home)) {
      sweep(spool, config?.exclude ?? []);
      for (const path of [spool.pending, spool.conversations, spool.transcriptProblems]) removeAll(path);
    }
    removeAll(home.config);
  });
  const kept = allSpools(home).filter((spool) => countUnsent(spool) > 0);
  const paths = [home.root, home.spools].flatMap((folder) => [...namesIn(folder)].map((name) => join(folder, name)));
  const keptPaths = [pauseRecord(home), ...kept.flatMap(({ root }) => [root, home.spools])];
  for (const path of paths) if (!keptPaths.includes(path)) removeAll(path);
  if (fs.existsSync(pauseRecord(home))) {
    console.log(`The times of your pauses stay in ${pauseRecord(home)}, so that no back-fill sends those turns.`);
  } else if (kept.length === 0) removeAll(home.root);
}
