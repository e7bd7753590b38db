// Cursor and Gemini CLI keep a workspace's transcripts in a folder named after it, and its path is in no record.
import * as fs from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { listFolder, readSmallFile } from "./records.ts";
import { asObject, parseJson } from "./values.ts";

/** Folders that one search for a slug may list. */
const LISTINGS = 200;

/**
 * Cursor's name is the path with dashes for its punctuation, which cannot be reversed. So this walks the disk for
 * the folders that it fits. There are none if the workspace is gone, and several for `a-b` beside `a/b`.
 */
export function cursorWorkspaces(projectFolder: string): string[] {
  const slug = slugOf(basename(projectFolder));
  const drive = process.platform === "win32" ? /^([a-z])-(.*)$/.exec(slug) : null;
  const queue = [drive ? { folder: `${drive[1]}:\\`, rest: drive[2] ?? "" } : { folder: "/", rest: slug }];
  const found: string[] = [];
  for (const [listed, { folder, rest }] of queue.entries()) {
    if (listed === LISTINGS) return [];
    for (const entry of listFolder(folder)) {
      const [name, path] = [slugOf(entry.name), join(folder, entry.name)];
      if (name === "" || !`${rest}-`.startsWith(`${name}-`) || !isFolder(path)) continue;
      if (name === rest) found.push(path);
      else queue.push({ folder: path, rest: rest.slice(name.length + 1) });
    }
  }
  return found;
}

/** Old versions wrote no `.project_root`, and named the folder by the path's SHA-256. Paths known to Gemini CLI are tried. */
export function geminiWorkspaces(projectFolder: string): string[] {
  const rootIn = (folder: string): string => readSmallFile(join(folder, ".project_root")).trim();
  const written = rootIn(projectFolder);
  if (written) return [written];
  const tmp = dirname(projectFolder);
  const settings = (name: string): unknown => parseJson(readSmallFile(join(tmp, "..", name)));
  const projects = asObject(asObject(settings("projects.json")).projects);
  const known = [
    ...Object.keys({ ...projects, ...asObject(settings("trustedFolders.json")) }),
    ...listFolder(tmp).map(({ name }) => rootIn(join(tmp, name))),
  ];
  // Imported at the top, node:crypto would be loaded by every hook that runs in Node.
  const { createHash }: typeof import("node:crypto") = createRequire(import.meta.url)("node:crypto");
  const name = basename(projectFolder);
  const path = known.find(
    (path) => projects[path] === name || createHash("sha256").update(path).digest("hex") === name,
  );
  return path ? [path] : [];
}

function slugOf(name: string): string {
  return name
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean)
    .join("-");
}

function isFolder(path: string): boolean {
  try {
    return fs.statSync(path).isDirectory();
  } catch {
    return false;
  }
}
