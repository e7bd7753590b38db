// A turn's fingerprints lie in its ledger, so they are merged, exported and erased with it, and cost no row. Those from
// hooks are the turn's own. Those from a transcript are part of its reading, and go where that goes.
import * as z from "zod";
import { LIMITS } from "../../../schema/limits.ts";
import { type FileRuns, fitRuns } from "../../../schema/lines/runs.ts";
import { compareText } from "../../../schema/measure.ts";
import type { Turn } from "../merge/turn.ts";
import type { Redactor } from "../redact/redactor.ts";

const MOST_CHECKOUTS = 8;

export const fileRunsSchema = z.tuple([z.string().min(1), z.string().regex(/^[\w= -]*$/)]);

export function fingerprintsOf({ fingerprints, reading }: Pick<Turn, "fingerprints" | "reading">): FileRuns[] {
  return fingerprints ?? reading?.fingerprints ?? [];
}

/**
 * A turn's edits only grow, so the longest fingerprints are the latest. The result is for spreading, and empty if there
 * are none.
 */
export function mergeFingerprints(...holders: Pick<Turn, "fingerprints">[]): Pick<Turn, "fingerprints"> {
  const [best] = holders
    .flatMap(({ fingerprints }) => (fingerprints ? { fingerprints, text: JSON.stringify(fingerprints) } : []))
    .sort((a, b) => b.text.length - a.text.length || compareText(a.text, b.text));
  return best ? { fingerprints: best.fingerprints } : {};
}

/** A file whose very name holds a secret keeps none. */
export function sanitizeFingerprints(files: FileRuns[] | undefined, redactor: Redactor): FileRuns[] | undefined {
  const named = files?.filter(([path]) => redactor.text(path).value === path) ?? [];
  return named.length > 0 ? fitRuns(named, LIMITS.fingerprintCharacters) : undefined;
}

/**
 * The turn's checkout, and any other worktree in which it edited. A fingerprint's path is relative to its worktree, so the
 * edited `/w/fix/src/a.ts` with the fingerprint `src/a.ts` shows that `/w/fix` is one.
 */
export function checkoutRootsOf(turn: Turn, filesEdited: readonly string[]): string[] {
  const root = turn.checkout?.value.root;
  if (!root) return [];
  const edited = new Set(filesEdited);
  const elsewhere = new Set(fingerprintsOf(turn).flatMap(([path]) => (edited.has(`${root}/${path}`) ? [] : path)));
  const tops = (elsewhere.size === 0 ? [] : filesEdited).flatMap((file) => {
    const end = [...file.matchAll(/\//g)].find(({ index }) => elsewhere.has(file.slice(index + 1)));
    const top = file.slice(0, end?.index ?? 0);
    return /^(\/|[A-Z]:)/.test(top) && !top.includes("/..") ? top : [];
  });
  return [...new Set([root, ...tops])].slice(0, MOST_CHECKOUTS);
}
