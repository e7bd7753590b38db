// The paths that a turn edited or attached: how they are indexed, and how the filters `file`, `path` and `edited` match them.
import type { Exchange } from "../../../schema/api/exchange.ts";
import { BREAK, fold } from "../../../schema/search/fold.ts";
import { normalizePath, pathFromTop, resolvePath } from "../../../schema/workspace.ts";
import { subjectOf } from "../erasures.ts";
import { anyCaseOf, facetTermOf } from "./facets.ts";

type WithPaths = Pick<Exchange, "files_edited" | "attachments" | "workspace_roots" | "checkout_roots">;

/**
 * `file` is the end of any edited or attached path, and `path` all of one from the repository's top. `edited` are paths from
 * the top too, of which the turn must have edited one.
 */
export type PathFilters = { file?: string | undefined; path?: string | undefined; edited?: string[] | undefined };

/** How many of a path's ends have a term of their own. A filter that is longer still is checked on each candidate. */
const INDEXED_PARTS = 8;

export function pathsOf({ files_edited, attachments }: WithPaths): string[] {
  return [
    ...new Set([...files_edited, ...attachments.flatMap(({ file_path }) => (file_path ? tidyPath(file_path) : []))]),
  ];
}

/**
 * The words of each path from its workspace's own folder on, or a search for "users" or "home" would find every turn.
 * A term for the whole path finds it as it is pasted, and those for its ends serve the filters.
 */
export function indexedPaths(exchange: WithPaths): string {
  const parents = exchange.workspace_roots.map((root) => root.slice(0, root.lastIndexOf("/") + 1));
  const indexed = pathsOf(exchange).map((path) => {
    const parent = parents.find((folder) => path.startsWith(folder)) ?? "";
    const ends = new Set(Array.from({ length: INDEXED_PARTS }, (_, index) => lastParts(path, index + 1).toLowerCase()));
    return [
      fold(path.slice(parent.length)),
      BREAK,
      wholePathTerm(path),
      ...Array.from(ends, (end) => facetTermOf(subjectOf("file", end))),
    ].join(" ");
  });
  return indexed.join(` ${BREAK} `);
}

export function wholePathTerm(path: string): string {
  return facetTermOf(subjectOf("path", tidyPath(path).toLowerCase()));
}

/** FTS5 expressions that every match of these filters meets. */
export function pathExpressions({ file, path, edited }: PathFilters): string[] {
  return [file, path, edited].flatMap((paths) => endsExpression([paths ?? []].flat()));
}

/** The FTS5 expression for a path that ends in any of these, as a list that is empty if there are none. */
export function endsExpression(ends: readonly string[]): string[] {
  const names = ends.map((end) => lastParts(tidyPath(end), INDEXED_PARTS));
  return names.length === 0 ? [] : [`(${names.map((name) => anyCaseOf("file", name)).join(" OR ")})`];
}

export function meetsPathFilters(exchange: WithPaths, filters: PathFilters): boolean {
  const { file, path, edited } = filters;
  return (
    (file === undefined && path === undefined ? true : matchingPaths(exchange, { file, path }).length > 0) &&
    (edited === undefined || exchange.files_edited.some((one) => edited.some((wanted) => isAt(exchange, one, wanted))))
  );
}

/** The edited or attached paths that `file` and `path` pick out. With both, each must pick one. */
export function matchingPaths(exchange: WithPaths, { file, path }: PathFilters): string[] {
  const paths = pathsOf(exchange);
  const lists = [
    ...(file === undefined ? [] : [paths.filter((one) => hasEnding(one.toLowerCase(), tidyPath(file).toLowerCase()))]),
    ...(path === undefined ? [] : [paths.filter((one) => isAt(exchange, one, path))]),
  ];
  return lists.some(({ length }) => length === 0) ? [] : [...new Set(lists.flat())];
}

/**
 * Whether a turn's path is the `typed` one from the repository's top. Where that top is not known, it is the path's
 * workspace or a folder above it. So "docs/README.md" in a workspace is never the repository's "README.md".
 */
function isAt(exchange: WithPaths, spelled: string, typed: string): boolean {
  const [path, wanted] = [resolvePath(spelled, exchange.workspace_roots[0]), tidyPath(typed)];
  const fromTop = pathFromTop(path, exchange.checkout_roots);
  if (fromTop !== null) return fromTop === wanted;
  const holders = exchange.workspace_roots.filter((folder) => path.startsWith(`${folder}/`));
  const isBelowTop = holders.length > 0 && holders.every((folder) => path.length - wanted.length > folder.length + 1);
  // A path beside a known checkout is no file of that repository.
  const isOutside =
    holders.length === 0 &&
    exchange.checkout_roots.some((root) =>
      exchange.workspace_roots.some((folder) => `${folder}/`.startsWith(`${root}/`)),
    );
  return hasEnding(path, wanted) && !isBelowTop && !isOutside;
}

function hasEnding(path: string, end: string): boolean {
  return path === end || path.endsWith(end.startsWith("/") ? end : `/${end}`);
}

function lastParts(path: string, count: number): string {
  return path.split("/").filter(Boolean).slice(-count).join("/");
}

export function tidyPath(path: string): string {
  return normalizePath(path.startsWith("/") ? path : path.replaceAll("\\", "/")).replace(/^(?:\.\/)+/, "");
}
