// The paths that a turn edited or attached: how they are indexed, and how the filters `file` and `edited` match them.
import type { Exchange } from "../../../schema/api/exchange.ts";
import { BREAK, fold } from "../../../schema/search/fold.ts";
import { normalizePath } from "../../../schema/workspace.ts";
import { subjectOf } from "../erasures.ts";
import { facetTermOf } from "./facets.ts";

type WithPaths = Pick<Exchange, "files_edited" | "attachments" | "workspace_roots">;

/** `file` is the end of any edited or attached path. `edited` are paths from the repository's root, of which one must match. */
export type PathFilters = { file?: string | undefined; edited?: string[] | undefined };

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
    const ends = new Set(Array.from({ length: INDEXED_PARTS }, (_, index) => lastPartsTerm(path, index + 1)));
    return [fold(path.slice(parent.length)), BREAK, wholePathTerm(path), ...ends].join(" ");
  });
  return indexed.join(` ${BREAK} `);
}

export function wholePathTerm(path: string): string {
  return facetTermOf(subjectOf("path", tidyPath(path).toLowerCase()));
}

/** FTS5 expressions that every match of these filters meets. */
export function pathExpressions({ file, edited }: PathFilters): string[] {
  return [file === undefined ? [] : [file], edited ?? []]
    .filter(({ length }) => length > 0)
    .map((paths) => `(${paths.map((path) => lastPartsTerm(tidyPath(path), INDEXED_PARTS)).join(" OR ")})`);
}

/**
 * `root` is the top of the turn's checkout, where that is known. Otherwise the top is the path's workspace or a folder
 * above it, so "docs/README.md" in a workspace is never the repository's "README.md".
 */
export function meetsPathFilters(exchange: WithPaths, root: string | null, { file, edited }: PathFilters): boolean {
  const endsSo = (path: string, end: string): boolean =>
    path === end || path.endsWith(end.startsWith("/") ? end : `/${end}`);
  const isBelowTop = (path: string, wanted: string): boolean => {
    const holders = exchange.workspace_roots.filter((folder) => path.startsWith(`${folder}/`));
    return holders.length > 0 && holders.every((folder) => path.length - wanted.length > folder.length + 1);
  };
  const isEdited = (wanted: string): boolean =>
    exchange.files_edited.some((path) =>
      root && path.startsWith(`${root}/`)
        ? path === `${root}/${wanted}`
        : endsSo(path, wanted) && !isBelowTop(path, wanted),
    );
  const hasFile = file === undefined || pathsOf(exchange).some((path) => endsSo(path, tidyPath(file)));
  return hasFile && (edited?.map(tidyPath).some(isEdited) ?? true);
}

function lastPartsTerm(path: string, count: number): string {
  return facetTermOf(subjectOf("file", path.split("/").filter(Boolean).slice(-count).join("/")));
}

function tidyPath(path: string): string {
  return normalizePath(path.startsWith("/") ? path : path.replaceAll("\\", "/")).replace(/^(?:\.\/)+/, "");
}
