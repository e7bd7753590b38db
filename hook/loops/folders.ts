import { normalizePath } from "../../schema/workspace.ts";
import { followLinks } from "../system/disk/files.ts";
import { withParents } from "../system/disk/parents.ts";
import type { Home } from "../system/home.ts";

export function canonicalFolder(path: string): string {
  return normalizePath(followLinks(normalizePath(path)));
}

/**
 * Whether two canonical folders are one workspace: a rule may be set in a subfolder of what the editor has open, and
 * the agent may be started in a subfolder of where the rule was set. The home folder and those above it hold every
 * workspace, so they match only themselves.
 */
export function areOneWorkspace(home: Home, first: string, second: string): boolean {
  const [outer = "", inner = ""] = [first, second].map(comparable).sort((a, b) => a.length - b.length);
  if (outer === inner) return true;
  return withParents(inner).includes(outer) && !withParents(comparable(canonicalFolder(home.user))).includes(outer);
}

function comparable(folder: string): string {
  return (process.platform === "linux" ? folder : folder.toLowerCase()).normalize("NFC");
}
