// Gemini CLI keeps a workspace's transcripts in one folder, and the workspace's path is in no record.

import { createRequire } from "node:module";
import { basename, dirname, join, sep } from "node:path";
import { listFolder } from "../../system/disk/files.ts";
import { readHead } from "../kit/open-file.ts";
import { asObject, parseJson } from "../kit/values.ts";

/**
 * Old versions wrote no `.project_root`, and named the folder by the path's SHA-256. Paths known to Gemini CLI are
 * tried.
 */
export function workspaceOf(transcriptPath: string): string | null {
  const projectFolder = transcriptPath.slice(0, transcriptPath.lastIndexOf(`${sep}chats${sep}`));
  const rootIn = (folder: string): string => readHead(join(folder, ".project_root")).trim();
  const written = rootIn(projectFolder);
  if (written) return written;
  const tmp = dirname(projectFolder);
  const settings = (name: string): unknown => parseJson(readHead(join(tmp, "..", name)));
  const projects = asObject(asObject(settings("projects.json")).projects);
  const known = [
    ...Object.keys({ ...projects, ...asObject(settings("trustedFolders.json")) }),
    ...listFolder(tmp).map(({ name }) => rootIn(join(tmp, name))),
  ];
  // Imported at the top, node:crypto would be loaded by every hook that runs in Node.
  const { createHash }: typeof import("node:crypto") = createRequire(import.meta.url)("node:crypto");
  const name = basename(projectFolder);
  const isNamed = (path: string): boolean =>
    projects[path] === name || createHash("sha256").update(path).digest("hex") === name;
  return known.find(isNamed) ?? null;
}
