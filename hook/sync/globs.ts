// The globs of `--exclude`, as they are typed and as they match.
import { join, posix, resolve, win32 } from "node:path";
import picomatch from "picomatch";
import { normalizePath } from "../../schema/workspace.ts";
import { followLinks, readIfPossible } from "../system/disk/files.ts";
import { withParents } from "../system/disk/parents.ts";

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

/**
 * Tests a normalized folder. Every doubt is settled for privacy: case is ignored, and links and worktrees are followed.
 */
export function compileGlobs(globs: readonly string[]): (root: string) => boolean {
  const readings = globs
    .map(normalizePath)
    // A backslash may be an escape or Windows's separator.
    .flatMap((glob) => [glob, glob.replaceAll("\\", "/")])
    .flatMap((glob) => (/^(\/|\w:)/.test(glob) ? spellings(glob) : `**/${tidy(glob).normalize("NFC")}`))
    // A folder that holds only excluded folders is excluded too.
    .flatMap((glob) => [glob, glob.replace(/(?<=.)(\/\*\*?)+$/, "")])
    .flatMap(withLiteralFolders);
  const matches = picomatch([...new Set(readings)], { dot: true, nocase: true, nonegate: true, windows: false });
  return (root) => {
    const folders = [...new Set(spellings(root).flatMap(withParents))];
    const repositories = folders.flatMap(mainCheckoutOf).flatMap(spellings).flatMap(withParents);
    return [...folders, ...repositories].some((path) => matches(path));
  };
}

/**
 * In a worktree or a submodule, `.git` is a file that names a folder inside the main repository. Reading it needs no
 * `git` on the editor's PATH, and works in a repository that git would refuse for its owner.
 */
function mainCheckoutOf(folder: string): string[] {
  const [, gitDir] = /^gitdir: (.+)/.exec(String(readIfPossible(join(folder, ".git")))) ?? [];
  if (!gitDir) return [];
  const path = win32.isAbsolute(gitDir) ? gitDir : resolve(folder, gitDir);
  return [normalizePath(path).replace(/\/\.git\/.*|\/worktrees\/[^/]+$/, "")];
}

/** Windows, WSL and Git Bash each have their own name for the same folder. */
function localForm(path: string): string {
  const inWsl = path.replace(/^\/\/wsl(\$|\.localhost)\/[^/]+(?=\/)/i, "");
  return inWsl.replace(/^(?:\/\/(?:localhost|127\.0\.0\.1)\/([a-z])\$|(?:\/mnt|\/cygdrive)?\/([a-z]))(?=\/)/i, "$1$2:");
}

/** A path or glob as it is, and with the links before its first wildcard followed. */
function spellings(path: string): string[] {
  const [, folder = path, rest = ""] = /^([^*?]+)(\/[^/]*[*?].*)$/.exec(path) ?? [];
  const followed = normalizePath(followLinks(folder)) + rest;
  return [path, tidy(path), tidy(followed), localForm(tidy(path))].map((spelling) => spelling.normalize("NFC"));
}

/** Without doubled slashes, `.` and `..`. A network share keeps its two leading slashes. */
function tidy(path: string): string {
  return normalizePath((path.startsWith("//") ? "/" : "") + posix.normalize(path));
}

/**
 * A folder's own name may hold special characters, as in "Acme (secret)", so any leading part may be meant as it is.
 */
function withLiteralFolders(glob: string): string[] {
  const parts = glob.split("/");
  const literal = parts.map((part) => part.replace(/[()[\]{}|+]/g, "\\$&"));
  return [glob, ...parts.map((_, last) => [...literal.slice(0, last + 1), ...parts.slice(last + 1)].join("/"))];
}
