/** One spelling for a path: `/c:/a/b` and `c:\a\b\` both become `C:/a/b`. A POSIX path keeps its backslashes. */
export function normalizePath(path: string): string {
  const drive = /^\/?([a-z])(?::|%3a)(?=[\\/]|$)/i.exec(path);
  if (drive) {
    const rest = path.slice(drive[0].length).replaceAll("\\", "/");
    return `${drive[1]?.toUpperCase()}:${withoutTrailingSlashes(rest) || "/"}`;
  }
  return withoutTrailingSlashes(path.startsWith("\\\\") ? path.replaceAll("\\", "/") : path) || "/";
}

/** The first root's last part. */
export function projectOf(roots: readonly string[]): string | null {
  return roots[0]?.split("/").at(-1) || null;
}

function withoutTrailingSlashes(path: string): string {
  let end = path.length;
  while (path[end - 1] === "/") end--;
  return path.slice(0, end);
}
