import { LIMITS } from "../../../schema/limits.ts";
import { compareText, headCharacters, headItems, utf8Bytes } from "../../../schema/measure.ts";
import { RENAMED_TOOL } from "./masked-digests.ts";
import type { Detail, Turn } from "./turn.ts";

type Details = Pick<Turn, "details" | "details_cutoff">;
type Placed = { detail: Detail; identity: string; bytes: number; place: string };

/** What the metadata limit leaves beside the roots, and the ids and names at their longest. */
const BUDGET_BYTES = LIMITS.metadataBytes - LIMITS.workspaceBytes - 8 * 1024;
const LARGE_BYTES = 4096;
const KEEPING_ORDER: Detail[0][] = ["file", "attachment", "extra", "tool"];
const FEW_DETAILS = 32;

/** The places of the long lists that merging has made, so that one more edit does not sort a turn's thousands again. */
const orders = new WeakMap<Detail[], Placed[]>();

/**
 * The union of two turns' details, as far as it fits. Every detail has a fixed place in one order, and the place
 * of the first that did not fit is remembered, so what is kept does not depend on what arrived first.
 */
export function mergeDetails(a: Details, b: Details): Details {
  const [more, fewer] = a.details.length >= b.details.length ? [a, b] : [b, a];
  const known = fewer.details.length <= FEW_DETAILS && !fewer.details.some(isRenamed) && orders.get(more.details);
  const ordered = known ? withInserted(known, fewer.details) : inOrder([...a.details, ...b.details]);
  const firstExcess = ordered[headItems(ordered, BUDGET_BYTES, ({ bytes }) => bytes).length];
  const cutoffs = [a.details_cutoff, b.details_cutoff, firstExcess?.place].filter((cutoff) => cutoff != null);
  const cutoff = cutoffs.sort(compareText)[0] ?? null;
  const kept = cutoff === null ? ordered : ordered.filter((placed) => placed.place < cutoff);
  const details = kept.map(({ detail }) => detail);
  if (details.length > FEW_DETAILS && (known || !details.some(isRenamed))) orders.set(details, kept);
  return { details, details_cutoff: cutoff };
}

function inOrder(details: Detail[]): Placed[] {
  const byIdentity = new Map<string, Placed>();
  for (const placed of withoutRenamedRepeats(details).map(place)) {
    const known = byIdentity.get(placed.identity);
    byIdentity.set(placed.identity, known ? mergeRepeat(known, placed) : placed);
  }
  return [...byIdentity.values()].sort(comparePlaces);
}

function withInserted(known: readonly Placed[], details: Detail[]): Placed[] {
  const ordered = [...known];
  for (const placed of details.map(place)) {
    let [from, to] = [0, ordered.length];
    while (from < to) {
      const middle = (from + to) >> 1;
      if (comparePlaces(ordered[middle] as Placed, placed) < 0) from = middle + 1;
      else to = middle;
    }
    const there = ordered[from];
    if (there?.identity === placed.identity) ordered[from] = mergeRepeat(there, placed);
    else ordered.splice(from, 0, placed);
  }
  return ordered;
}

function comparePlaces(a: Placed, b: Placed): number {
  return compareText(a.place, b.place) || compareText(a.identity, b.identity);
}

function isRenamed([kind, name]: Detail): boolean {
  return kind === "tool" && name.startsWith(RENAMED_TOOL);
}

/** A call that has lost its name is known again by its tool and duration, or without a duration by its time. */
function withoutRenamedRepeats(details: Detail[]): Detail[] {
  if (!details.some(isRenamed)) return details;
  const keyOf = (detail: Detail): string =>
    JSON.stringify(detail.slice(2, detail[0] === "tool" && detail[2].duration_ms !== null ? 3 : 4));
  const renamed = new Set(details.filter(isRenamed).map(keyOf));
  return details.filter((detail) => detail[0] !== "tool" || isRenamed(detail) || !renamed.has(keyOf(detail)));
}

/** Large details go last, so that one of them cannot push out many small ones. */
function place(detail: Detail): Placed {
  const identity = JSON.stringify(detail.slice(0, 3));
  const bytes = utf8Bytes(identity) + ",0,0,".length;
  const tier = bytes > LARGE_BYTES ? `9${String(bytes).padStart(9, "0")}` : KEEPING_ORDER.indexOf(detail[0]);
  return { detail, identity, bytes, place: `${tier}${headCharacters(identity, 512)}` };
}

function mergeRepeat(a: Placed, b: Placed): Placed {
  const [kind, name, value, order, redactions] = a.detail;
  const [, , , otherOrder, otherRedactions] = b.detail;
  if (order <= otherOrder && redactions >= otherRedactions) return a;
  return {
    ...a,
    detail: [kind, name, value, Math.min(order, otherOrder), Math.max(redactions, otherRedactions)] as Detail,
  };
}
