// Cursor keeps a workspace's transcripts in a folder named after it, and the workspace's path is in no record.

import { basename, join, sep } from "node:path";
import { isFolder, listFolder } from "../../system/disk/files.ts";

/** Folders that one search may list. */
const MOST_LISTINGS = 200;

/**
 * The name is the path with dashes for its punctuation, which cannot be reversed. So this walks the disk for the
 * folders that it fits. There are none if the workspace is gone, and several for `a-b` beside `a/b`.
 */
export function workspacesOf(transcriptPath: string): string[] {
  const slug = slugOf(basename(transcriptPath.slice(0, transcriptPath.lastIndexOf(`${sep}agent-transcripts${sep}`))));
  if (slug === "projects") return [];
  const drive = process.platform === "win32" ? /^([a-z])-(.*)$/.exec(slug) : null;
  const queue = [drive ? { folder: `${drive[1]}:\\`, rest: drive[2] ?? "" } : { folder: "/", rest: slug }];
  const found: string[] = [];
  for (const [listed, { folder, rest }] of queue.entries()) {
    if (listed === MOST_LISTINGS) return [];
    for (const entry of listFolder(folder)) {
      const [name, path] = [slugOf(entry.name), join(folder, entry.name)];
      if (name === "" || !`${rest}-`.startsWith(`${name}-`) || !isFolder(path)) continue;
      if (name === rest) found.push(path);
      else queue.push({ folder: path, rest: rest.slice(name.length + 1) });
    }
  }
  return found;
}

function slugOf(name: string): string {
  return name
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Boolean)
    .join("-");
}
