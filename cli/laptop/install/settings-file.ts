import fs from "node:fs";
import { dirname, join } from "node:path";
import type { Agent, CaptureFile } from "../../../hook/agents/agent.ts";
import { movedFolder, placesOf } from "../../../hook/agents/places.ts";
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

/** `isBlank` is for a file that is missing or holds only white space. */
export type SettingsFile = CaptureFile & { exists: boolean; isBlank: boolean };

export function agentFolder(home: Home, agent: Agent): string {
  return movedFolderOf(home, agent) ?? join(home.user, agent.folder.path);
}

/** Where an agent's hooks belong: where they were registered, and where its variable now points. */
export function settingsPaths(home: Home, agent: Agent, config: Config | null): string[] {
  const current = join(agentFolder(home, agent), agent.capture.file);
  const recorded = config?.agents[agent.name]?.map(({ settings_file }) => settings_file) ?? [];
  const paths = recorded.filter((path) => fs.existsSync(dirname(path)));
  const isKnown = paths.some((path) => followLinks(path) === followLinks(current));
  if (movedFolderOf(home, agent) && !isKnown) paths.push(current);
  return paths.length > 0 ? paths : [current];
}

export function registrationAt(config: Config | null, agent: Agent, path: string): Registration | undefined {
  return config?.agents[agent.name]?.find(({ settings_file }) => settings_file === path);
}

export function movedFolderOf(home: Home, { name, folder }: Agent): string | null {
  return movedFolder(folder, placesOf(home, null, name));
}

/** A missing or blank file reads as `blank`. */
export function readSettings(path: string, blank = "{}\n"): SettingsFile {
  const bytes = unlessMissing(() => fs.readFileSync(path));
  if (!bytes && unlessMissing(() => fs.lstatSync(path))) throw new Error("it is a link to a file that is missing");
  const whole = bytes?.toString() ?? "";
  if (bytes && !bytes.equals(Buffer.from(whole))) throw new Error("it is not UTF-8");
  const bom = whole.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  const isBlank = whole.trim() === "";
  return { path, exists: bytes !== null, isBlank, bom, text: isBlank ? blank : whole.slice(bom.length) };
}

/** Keeps the file's mode, up to `widestMode`, and writes through a link, as into a repository of dotfiles. */
export function writeSettings(file: SettingsFile, text: string, widestMode = 0o777): void {
  if (file.exists && text === file.text) return;
  const target = followLinks(file.path);
  makePrivateDir(dirname(target));
  if (file.exists) fs.accessSync(target, fs.constants.W_OK);
  replaceFile(target, file.bom + text, { mode: file.exists ? fs.statSync(target).mode & widestMode : 0o600 });
}

/** A path and the folders above it, as far as they do not exist yet. */
export function missingPaths(path: string): string[] {
  return fs.existsSync(path) || dirname(path) === path ? [] : [path, ...missingPaths(dirname(path))];
}

export function leftAlone(path: string, error: unknown): string {
  return `${path} was left alone: ${errorMessage(error)}. Fix it, and run the command again.`;
}
