import fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type { InstallerTable } from "../../../hook/agents/table.ts";
import type { Config, Registration } from "../../../hook/system/config.ts";
import {
  errorMessage,
  followLinks,
  makePrivateDir,
  replaceFile,
  unlessMissing,
} from "../../../hook/system/disk/files.ts";
import type { Home } from "../../../hook/system/home.ts";

const BYTE_ORDER_MARK = "\uFEFF";

export type SettingsFile = { path: string; exists: boolean; mark: string; text: string };

export function agentFolder(home: Home, agent: InstallerTable): string {
  return movedFolder(home, agent) ?? join(home.user, agent.folder);
}

/** Where an agent's hooks belong: where they were registered, and where its variable now points. */
export function settingsPaths(home: Home, agent: InstallerTable, config: Config | null): string[] {
  const current = join(agentFolder(home, agent), agent.settingsFile);
  const recorded = config?.agents[agent.name]?.map(({ settings_file }) => settings_file) ?? [];
  const paths = recorded.filter((path) => fs.existsSync(dirname(path)));
  const isKnown = paths.some((path) => followLinks(path) === followLinks(current));
  if (movedFolder(home, agent) && !isKnown) paths.push(current);
  return paths.length > 0 ? paths : [current];
}

export function registrationAt(config: Config | null, agent: InstallerTable, path: string): Registration | undefined {
  return config?.agents[agent.name]?.find(({ settings_file }) => settings_file === path);
}

/** The agent's variable speaks only for the home of whoever set it. */
export function movedFolder(home: Home, agent: InstallerTable): string | null {
  if (home.user !== resolve(homedir())) return null;
  const folder = agent.folderVariable && process.env[agent.folderVariable];
  const parent = agent.homeVariable && process.env[agent.homeVariable];
  return folder ? resolve(folder) : parent ? resolve(parent, agent.folder) : null;
}

/** A missing or blank file reads as `blank`. */
export function readSettings(path: string, blank = "{}\n"): SettingsFile {
  const bytes = unlessMissing(() => fs.readFileSync(path));
  if (!bytes && unlessMissing(() => fs.lstatSync(path))) throw new Error("it is a link to a file that is missing");
  const whole = bytes?.toString() ?? "";
  if (bytes && !bytes.equals(Buffer.from(whole))) throw new Error("it is not UTF-8");
  const mark = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  return { path, exists: bytes !== null, mark, text: whole.trim() === "" ? blank : whole.slice(mark.length) };
}

/** Keeps the file's mode, up to `widestMode`, and writes through a link, as into a repository of dotfiles. */
export function writeSettings(file: SettingsFile, text: string, widestMode = 0o777): void {
  if (file.exists && text === file.text) return;
  const target = followLinks(file.path);
  makePrivateDir(dirname(target));
  if (file.exists) fs.accessSync(target, fs.constants.W_OK);
  replaceFile(target, file.mark + text, { mode: file.exists ? fs.statSync(target).mode & widestMode : 0o600 });
}

/** A path and the folders above it, as far as they do not exist yet. */
export function missingPaths(path: string): string[] {
  return fs.existsSync(path) || dirname(path) === path ? [] : [path, ...missingPaths(dirname(path))];
}

export function leftAlone(path: string, error: unknown): string {
  return `${path} was left alone: ${errorMessage(error)}. Fix it, and run the command again.`;
}
