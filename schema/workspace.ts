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
