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

/**
 * The union of two turns' details, as far as it fits. Every detail has a fixed place in one order, and the place
 * of the first that did not fit is remembered, so what is kept does not depend on what arrived first.
 */
export function mergeDetails(a: Details, b: Details): Details {
  const byIdentity = new Map<string, Placed>();
  for (const detail of withoutRenamedRepeats([...a.details, ...b.details])) {
    const identity = JSON.stringify(detail.slice(0, 3));
    const known = byIdentity.get(identity);
    if (known) known.detail = mergeRepeat(known.detail, detail);
    else byIdentity.set(identity, place(detail, identity));
  }
  const ordered = [...byIdentity.values()].sort(
    (x, y) => compareText(x.place, y.place) || compareText(x.identity, y.identity),
  );
  const firstExcess = ordered[headItems(ordered, BUDGET_BYTES, ({ bytes }) => bytes).length];
  const cutoffs = [a.details_cutoff, b.details_cutoff, firstExcess?.place].filter((cutoff) => cutoff != null);
  const cutoff = cutoffs.sort(compareText)[0] ?? null;
  const kept = cutoff === null ? ordered : ordered.filter((placed) => placed.place < cutoff);
  return { details: kept.map(({ detail }) => detail), details_cutoff: cutoff };
}

/** A call that has lost its name is known again by its tool and duration, or without a duration by its time. */
function withoutRenamedRepeats(details: Detail[]): Detail[] {
  const isRenamed = ([kind, name]: Detail): boolean => kind === "tool" && name.startsWith(RENAMED_TOOL);
  if (!details.some(isRenamed)) return details;
  const keyOf = (detail: Detail): string =>
    JSON.stringify(detail.slice(2, detail[0] === "tool" && detail[2].duration_ms !== null ? 3 : 4));
  const renamed = new Set(details.filter(isRenamed).map(keyOf));
  return details.filter((detail) => detail[0] !== "tool" || isRenamed(detail) || !renamed.has(keyOf(detail)));
}

/** Large details go last, so that one of them cannot push out many small ones. */
function place(detail: Detail, identity: string): Placed {
  const bytes = utf8Bytes(identity) + ",0,0,".length;
  const tier = bytes > LARGE_BYTES ? `9${String(bytes).padStart(9, "0")}` : KEEPING_ORDER.indexOf(detail[0]);
  return { detail, identity, bytes, place: `${tier}${headCharacters(identity, 512)}` };
}

function mergeRepeat(a: Detail, b: Detail): Detail {
  const [kind, name, value] = a;
  return [kind, name, value, Math.min(a[3], b[3]), Math.max(a[4], b[4])] as Detail;
}
