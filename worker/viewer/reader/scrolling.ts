import { reveal } from "../ui/reveal.ts";
import { findMatches } from "./matches.ts";

/** Brings the target into view, and its first match if that lies further down. The focus stays in the list. */
export function scrollToTarget(chat: Element, q: string): void {
  const pane = chat.closest(".reader-pane");
  const target = chat.querySelector(".is-target");
  pane?.scrollTo(0, 0);
  if (!pane || !target) return;
  if (target !== chat.querySelector(".exchange")) target.scrollIntoView({ block: "start" });
  const match = findMatches(target, q)[0]?.getBoundingClientRect();
  const { top, bottom, height } = pane.getBoundingClientRect();
  if (match && match.bottom > bottom) pane.scrollBy(0, match.top - top - height / 3);
}

/** Goes to the exchange after or before the marked one, or the first in view if the reader has scrolled away from it. */
export function revealNeighbour(chat: Element, by: 1 | -1): void {
  const all = [...chat.querySelectorAll(".exchange")];
  const { top, bottom } = (chat.closest(".reader-pane") ?? chat).getBoundingClientRect();
  const inView = all.filter((each) => {
    const box = each.getBoundingClientRect();
    return box.bottom > top && box.top < bottom;
  });
  const from =
    inView.find((each) => each.contains(document.activeElement)) ??
    inView.find((each) => each.matches(".is-target")) ??
    inView[0];
  const next = all[from ? all.indexOf(from) + by : 0];
  if (next) reveal(next.id);
}
