import type { Home } from "../system/home.ts";
import { counted } from "../system/wording.ts";
import { countOf, entriesIn } from "./entry.ts";
import { arrivalsIn } from "./incoming.ts";
import { allSpools, type Spool } from "./layout.ts";

/** Events that wait to be sent. While a sender moves them, one may be counted twice, but none is missed. */
export function countWaiting(spool: Spool): number {
  return countOf(arrivalsIn(spool)) + countOf(entriesIn(spool.queue));
}

export function countUnsent(spool: Spool): number {
  return countWaiting(spool) + countOf(entriesIn(spool.held)) + countOf(entriesIn(spool.refused));
}

export function describeHeld(spool: Spool): string | null {
  const held = countOf(entriesIn(spool.held));
  const cause = "until the turn ends and its transcript shows that it edited no excluded folder";
  return held > 0 ? `Held ${cause}: ${counted(held, "event")}.` : null;
}

/** A line for each server but `currentUrl` that events are still kept for. */
export function describeOtherSpools(home: Home, currentUrl: string | null): string[] {
  return allSpools(home).flatMap((spool) => {
    const unsent = spool.url === currentUrl ? 0 : countUnsent(spool);
    const advice = `Install with that URL to send what is left, or delete ${spool.root}.`;
    return unsent === 0 ? [] : `${counted(unsent, "event")} for ${spool.url} still unsent. ${advice}`;
  });
}
