// Which files are an agent's transcripts. A root may be a link, but no link below it is followed.

import fs from "node:fs";
import { isAbsolute, join, relative, sep } from "node:path";
import { errorCode, followLinks, isFolder } from "../../system/disk/files.ts";
import type { LeftOut, Places } from "../history.ts";

/** Paths below a root are spelled with "/". */
export type TranscriptFiles = {
  /** The folders that hold transcripts. */
  roots: (places: Places) => string[];
  /** Matches the folders below a root that are worth entering. */
  subfolders: RegExp;
  /**
   * Matches a transcript's path below a root. The group `id` is the file's own id, and `parent` a subagent's parent's.
   */
  paths: RegExp;
};

export type TranscriptFile = { path: string; id: string; parent: string | undefined; stats: fs.Stats };

export function rootsOf(files: TranscriptFiles, places: Places): string[] {
  return [...new Set(files.roots(places).map(followLinks))];
}

/** The transcripts in a folder at or below a root, and what had to be left out there. */
export function* walk(files: TranscriptFiles, root: string, folder: string): Generator<TranscriptFile | LeftOut> {
  let entries: fs.Dirent[] = [];
  try {
    entries = fs.readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (errorCode(error) !== "ENOENT") yield { path: folder, cause: `could not be listed (${errorCode(error)})` };
  }
  for (const entry of entries) {
    const path = join(folder, entry.name);
    const name = below(root, path);
    if (entry.isDirectory() && files.subfolders.test(name)) yield* walk(files, root, path);
    if (entry.isFile()) yield* transcriptAt(files, root, path);
    if (entry.isSymbolicLink() && (files.paths.test(name) || (files.subfolders.test(name) && isFolder(path)))) {
      yield { path, cause: "is a link, and links are not followed" };
    }
  }
}

/** Checks a path that a payload names. "missing" may be lag, and "foreign" must never be opened. */
export function checkPath(
  files: TranscriptFiles,
  places: Places,
  path: string,
): TranscriptFile | "missing" | "foreign" {
  const roots = rootsOf(files, places);
  const isBelowRoot = [...files.roots(places), ...roots].some((root) => path.startsWith(root + sep));
  // Merely looking at a network path can wait for another machine, or send it the user's credentials.
  if (!isAbsolute(path) || (/^[\\/]{2}/.test(path) && !isBelowRoot)) return "foreign";
  if (!fs.existsSync(path)) return isBelowRoot ? "missing" : "foreign";
  return roots.flatMap((root) => transcriptAt(files, root, followLinks(path)))[0] ?? "foreign";
}

function transcriptAt(files: TranscriptFiles, root: string, path: string): TranscriptFile[] {
  const names = path.startsWith(root + sep) ? files.paths.exec(below(root, path))?.groups : undefined;
  const stats = names && fs.lstatSync(path, { throwIfNoEntry: false });
  return stats?.isFile() ? [{ path, id: names?.id ?? "", parent: names?.parent, stats }] : [];
}

function below(root: string, path: string): string {
  return relative(root, path).replaceAll(sep, "/");
}
