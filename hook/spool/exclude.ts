import { isAbsolute, join, resolve } from "node:path";
import picomatch from "picomatch";
import { decode } from "../../schema/decode.ts";
import { readWorkspaceRoots, recognize } from "../../schema/normalize.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { followLinks } from "../disk/files.ts";
import { withParents } from "../disk/parents.ts";

/** Why an event must stay on the laptop, or null when it may be sent. */
export type Exclusion = (bytes: Uint8Array, agent: string) => "excluded" | "unknown_workspace" | null;

/** A glob as typed, in the form that is kept: `~` and `./` mean what they meant where it was typed. */
export function anchorGlob(typed: string, userHome: string): string {
  const glob = typed.trim();
  if (glob === "") throw new Error("--exclude needs a folder or a glob, such as '~/clients/**'.");
  if (/^~($|[\\/])/.test(glob)) return normalizePath(join(userHome, glob.slice(1)));
  return normalizePath(/^\.\.?($|[\\/])/.test(glob) ? resolve(glob) : glob);
}

/** Every doubt is settled for privacy: case is ignored, links are followed, and one excluded root is enough. */
export function compileExclusion(globs: readonly string[]): Exclusion {
  const anchored = globs.flatMap((glob) =>
    isAbsolute(glob) || /^\w:/.test(glob) ? spellings(glob) : `**/${glob.normalize("NFC")}`,
  );
  // A folder's own name may hold special characters, as in "Acme (secret)". One that holds only excluded folders
  // is excluded too.
  const readings = anchored
    .flatMap((glob) => [glob, glob.replace(/(?<=[^*])\/\*\*?$/, "")])
    .flatMap((glob) => [glob, glob.replace(/[()[\]{}|+]/g, "\\$&")]);
  const matches = picomatch(readings, { dot: true, nocase: true, nonegate: true, windows: false });
  return (bytes, agent) => {
    const roots = readRoots(bytes, agent);
    if (roots.length === 0) return "unknown_workspace";
    const folders = roots.flatMap(spellings).flatMap(withParents);
    return folders.some((path) => matches(path)) ? "excluded" : null;
  };
}

/** A path or glob as it is, and with the links before its first wildcard followed. */
function spellings(path: string): string[] {
  const [, folder = path, rest = ""] = /^([^*?]+)(\/[^/]*[*?].*)$/.exec(path) ?? [];
  return [path, normalizePath(followLinks(folder)) + rest].map((spelling) => spelling.normalize("NFC"));
}

function readRoots(bytes: Uint8Array, agent: string): string[] {
  try {
    const { payload, warnings } = decode(bytes);
    const roots = readWorkspaceRoots(recognize(payload, { agent }));
    // A path that lost characters on the way could be any path.
    return warnings.includes("damaged_text") && roots.some((root) => /[^ -~]|\?/.test(root)) ? [] : roots;
  } catch {
    return [];
  }
}
