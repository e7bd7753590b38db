import { LIMITS } from "../../../schema/limits.ts";
import { compareText, headCharacters, headItems, utf8Bytes } from "../../../schema/measure.ts";
import { RENAMED_TOOL } from "./masked-digests.ts";
import type { Detail, Turn } from "./turn.ts";

type Details = Pick<Turn, "details" | "details_cutoff">;
type Keyed = { detail: Detail; identity: string; bytes: number; key: string };

/** What the metadata limit leaves beside the roots, and the ids and names at their longest. */
const BUDGET_BYTES = LIMITS.metadataBytes - LIMITS.workspaceBytes - 8 * 1024;
const LARGE_BYTES = 4096;
const KEEPING_ORDER: Detail[0][] = ["file", "attachment", "extra", "tool"];
const FEW_DETAILS = 32;

/**
 * Caches the sort keys of the long lists that merging has made, so that one more edit does not sort a turn's thousands
 * again.
 */
const orders = new WeakMap<Detail[], Keyed[]>();

/**
 * The union of two turns' details, as far as it fits. Every detail has a fixed sort key, and the key
 * of the first that did not fit is remembered, so what is kept does not depend on what arrived first.
 */
export function mergeDetails(a: Details, b: Details): Details {
  const [more, fewer] = a.details.length >= b.details.length ? [a, b] : [b, a];
  const known = fewer.details.length <= FEW_DETAILS && !fewer.details.some(isRenamed) && orders.get(more.details);
  const ordered = known ? withInserted(known, fewer.details) : inOrder([...a.details, ...b.details]);
  const firstExcess = ordered[headItems(ordered, BUDGET_BYTES, ({ bytes }) => bytes).length];
  const cutoffs = [a.details_cutoff, b.details_cutoff, firstExcess?.key].filter((cutoff) => cutoff != null);
  const cutoff = cutoffs.sort(compareText)[0] ?? null;
  const kept = cutoff === null ? ordered : ordered.filter((keyed) => keyed.key < cutoff);
  const details = kept.map(({ detail }) => detail);
  if (details.length > FEW_DETAILS && (known || !details.some(isRenamed))) orders.set(details, kept);
  return { details, details_cutoff: cutoff };
}

function inOrder(details: Detail[]): Keyed[] {
  const byIdentity = new Map<string, Keyed>();
  for (const keyed of withoutRenamedRepeats(details).map(withSortKey)) {
    const known = byIdentity.get(keyed.identity);
    byIdentity.set(keyed.identity, known ? mergeRepeat(known, keyed) : keyed);
  }
  return [...byIdentity.values()].sort(compareKeys);
}

function withInserted(known: readonly Keyed[], details: Detail[]): Keyed[] {
  const ordered = [...known];
  for (const keyed of details.map(withSortKey)) {
    let [from, to] = [0, ordered.length];
    while (from < to) {
      const middle = (from + to) >> 1;
      if (compareKeys(ordered[middle] as Keyed, keyed) < 0) from = middle + 1;
      else to = middle;
    }
    const there = ordered[from];
    if (there?.identity === keyed.identity) ordered[from] = mergeRepeat(there, keyed);
    else ordered.splice(from, 0, keyed);
  }
  return ordered;
}

function compareKeys(a: Keyed, b: Keyed): number {
  return compareText(a.key, b.key) || compareText(a.identity, b.identity);
}

function isRenamed([kind, name]: Detail): boolean {
  return kind === "tool" && name.startsWith(RENAMED_TOOL);
}

/**
 * A tool call of release 0.2.0 has lost its name (see masked-digests.ts). Its replay is known by tool and duration, or
 * else time.
 */
function withoutRenamedRepeats(details: Detail[]): Detail[] {
  if (!details.some(isRenamed)) return details;
  const keyOf = (detail: Detail): string =>
    JSON.stringify(detail.slice(2, detail[0] === "tool" && detail[2].duration_ms !== null ? 3 : 4));
  const renamed = new Set(details.filter(isRenamed).map(keyOf));
  return details.filter((detail) => detail[0] !== "tool" || isRenamed(detail) || !renamed.has(keyOf(detail)));
}

/** Large details go last, so that one of them cannot push out many small ones. */
function withSortKey(detail: Detail): Keyed {
  const identity = JSON.stringify(detail.slice(0, 3));
  const bytes = utf8Bytes(identity) + ",0,0,".length;
  const tier = bytes > LARGE_BYTES ? `9${String(bytes).padStart(9, "0")}` : KEEPING_ORDER.indexOf(detail[0]);
  return { detail, identity, bytes, key: `${tier}${headCharacters(identity, 512)}` };
}

function mergeRepeat(a: Keyed, b: Keyed): Keyed {
  const [kind, name, value, order, redactions] = a.detail;
  const [, , , otherOrder, otherRedactions] = b.detail;
  if (order <= otherOrder && redactions >= otherRedactions) return a;
  return {
    ...a,
    detail: [kind, name, value, Math.min(order, otherOrder), Math.max(redactions, otherRedactions)] as Detail,
  };
}
