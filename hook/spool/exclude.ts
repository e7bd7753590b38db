import { join, posix, resolve } from "node:path";
import picomatch from "picomatch";
import { decode } from "../../schema/decode.ts";
import { readWorkspaceRoots, recognize } from "../../schema/normalize.ts";
import { normalizePath } from "../../schema/workspace.ts";
import { followLinks } from "../disk/files.ts";
import { withParents } from "../disk/parents.ts";

/** Why an event must stay on the laptop, or null when it may be sent. */
export type Exclusion = (bytes: Uint8Array, agent: string) => "excluded" | "unknown_workspace" | null;

/** `~`, and the variables for it that a shell leaves alone between quotes. */
const HOME_PREFIX = /^(~|\$HOME|\$\{HOME\}|\$env:USERPROFILE|%USERPROFILE%)(?=$|[\\/])/i;
const OTHER_SHORTHAND = /^(~[\w.-]+|\$[\w:]+|\$\{\w+\}|%\w+%)(?=$|[\\/])/;

/** A glob as typed, in the form that is kept: `~` and `./` mean what they meant where it was typed. */
export function anchorGlob(typed: string, userHome: string): string {
  // Windows's cmd passes single quotes on.
  const glob = typed.trim().replace(/^(['"])(.*)\1$/, "$2");
  if (glob === "") throw new Error("--exclude needs a folder or a glob, such as '~/clients/**'.");
  if (/,\s*[~/]/.test(glob)) throw new Error(`--exclude takes one glob, not the list ${glob}. Repeat it for each.`);
  if (HOME_PREFIX.test(glob)) return normalizePath(join(userHome, glob.replace(HOME_PREFIX, "")));
  const [shorthand] = OTHER_SHORTHAND.exec(glob) ?? [];
  if (shorthand) throw new Error(`--exclude cannot expand ${shorthand}. Write the folder's path out.`);
  return normalizePath(/^\.\.?($|[\\/])/.test(glob) ? resolve(glob) : glob);
}

/** Every doubt is settled for privacy: case is ignored, links are followed, and one excluded root is enough. */
export function compileExclusion(globs: readonly string[]): Exclusion {
  const readings = globs
    // A backslash may be an escape or Windows's separator.
    .flatMap((glob) => [glob, glob.replaceAll("\\", "/")])
    .flatMap((glob) => (/^(\/|\w:)/.test(glob) ? spellings(glob) : `**/${tidy(glob).normalize("NFC")}`))
    // A folder that holds only excluded folders is excluded too.
    .flatMap((glob) => [glob, glob.replace(/(?<=.)(\/\*\*?)+$/, "")])
    .flatMap(withLiteralFolders);
  const matches = picomatch([...new Set(readings)], { dot: true, nocase: true, nonegate: true, windows: false });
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
  const followed = normalizePath(followLinks(folder)) + rest;
  return [path, tidy(path), tidy(followed)].map((spelling) => spelling.normalize("NFC"));
}

/** Without doubled slashes, `.` and `..`. A network share keeps its two leading slashes. */
function tidy(path: string): string {
  return normalizePath((path.startsWith("//") ? "/" : "") + posix.normalize(path));
}

/** A folder's own name may hold special characters, as in "Acme (secret)", so any leading part may be meant as it is. */
function withLiteralFolders(glob: string): string[] {
  const parts = glob.split("/");
  const literal = parts.map((part) => part.replace(/[()[\]{}|+]/g, "\\$&"));
  return [glob, ...parts.map((_, last) => [...literal.slice(0, last + 1), ...parts.slice(last + 1)].join("/"))];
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
