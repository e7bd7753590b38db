/** Windows's long forms of a path: `\\?\C:\a`, `\\.\C:\a`, `\??\C:\a`, and `\\?\UNC\host\share`. */
const LONG_PATH_PREFIX = /^[\\/](?:[\\/][?.]|\?\?)[\\/](?:(UNC)[\\/]|(?=[a-z]:))/i;

/**
 * One spelling for a path: `/c:/a/b`, `c:\a\b\` and `\\?\C:\a\b` all become `C:/a/b`, and a network share becomes
 * `//host/share`. A POSIX path keeps its backslashes.
 */
export function normalizePath(spelled: string): string {
  const path = spelled.replace(LONG_PATH_PREFIX, (_, share) => (share ? "\\\\" : ""));
  const drive = /^\/?([a-z])(?::|%3a)(?=[\\/]|$)/i.exec(path);
  if (drive) {
    const rest = path.slice(drive[0].length).replaceAll("\\", "/");
    return `${drive[1]?.toUpperCase()}:${withoutTrailingSlashes(rest) || "/"}`;
  }
  return withoutTrailingSlashes(path.startsWith("\\\\") ? path.replaceAll("\\", "/") : path) || "/";
}

/** A normalized path without `.` and `..`. A relative one lies in `folder`, and stays as it is without one. */
export function resolvePath(path: string, folder: string | undefined): string {
  const isAbsolute = /^(\/|[A-Z]:\/)/.test(path);
  if (!isAbsolute && folder === undefined) return path;
  const parts: string[] = [];
  for (const part of (isAbsolute ? path : `${folder}/${path}`).split("/")) {
    if (part === ".." && parts.length > 1) parts.pop();
    else if (part !== "." && part !== "..") parts.push(part);
  }
  return parts.join("/");
}

/** From the nearest of these folders that holds it. Null if none does. */
export function pathFromTop(path: string, roots: readonly string[]): string | null {
  const [root] = roots.filter((folder) => path.startsWith(`${folder}/`)).sort((a, b) => b.length - a.length);
  return root === undefined ? null : path.slice(root.length + 1);
}

/** The last part of the first root in which a file was edited, or else of the first root. */
export function projectOf(roots: readonly string[], edited: readonly string[] = []): string | null {
  const root = roots.find((folder) => edited.some((path) => path.startsWith(`${folder}/`))) ?? roots[0];
  return root?.split("/").at(-1) || null;
}

function withoutTrailingSlashes(path: string): string {
  let end = path.length;
  while (path[end - 1] === "/") end--;
  return path.slice(0, end);
}
