// Where the reader is in a conversation. It is kept in the history entry, so a reload and Back return to it.
import { unfoldedNames } from "../ui/unfolded.ts";

/** An exchange, and how far its top lies below the pane's. */
export type Place = { exchangeId: string; offset: number };

export function elementIdOf(exchangeId: string): string {
  return `exchange-${exchangeId}`;
}

/** The element's id for one answer of a loop that ran within one exchange. */
export function answerIdOf(exchangeId: string, number: number): string {
  return `answer-${exchangeId}-${number}`;
}

export function exchangeIdOf(element: Element): string {
  return element.id.slice(elementIdOf("").length);
}

export function readerPane(): HTMLElement {
  return document.querySelector(".reader-pane") ?? document.body;
}

/** The part of the pane that no bar covers. */
function readableBand(): { top: number; bottom: number } {
  const { top, bottom } = readerPane().getBoundingClientRect();
  const { scrollPaddingTop, scrollPaddingBottom } = getComputedStyle(readerPane());
  return { top: top + Number.parseFloat(scrollPaddingTop), bottom: bottom - Number.parseFloat(scrollPaddingBottom) };
}

function exchangesInView(): Element[] {
  const { top, bottom } = readableBand();
  return [...readerPane().querySelectorAll(".exchange")].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.bottom > top && box.top < bottom;
  });
}

/** The one that a key or a link led to, or the first in view once the reader has scrolled away from it. */
export function currentExchange(): Element | undefined {
  const inView = exchangesInView();
  return (
    inView.find((each) => each.contains(document.activeElement)) ??
    inView.find((each) => each.matches(".is-target")) ??
    inView[0] ??
    // A timeline, or the row that loads more, can fill the view.
    [...readerPane().querySelectorAll(".exchange")].find(
      (each, index, all) => each.getBoundingClientRect().top > readableBand().top || index === all.length - 1,
    )
  );
}

/** Tab goes on from the exchange that is being read. From the pane itself it would jump to the top. */
export function tabFromPlace({ key, shiftKey, target }: KeyboardEvent): void {
  const pane = readerPane();
  const exchange = key === "Tab" && !shiftKey && target === pane ? currentExchange() : undefined;
  const isAtTop = pane.scrollTop === 0 && exchange === pane.querySelector(".exchange");
  if (exchange instanceof HTMLElement && !isAtTop) exchange.focus({ preventScroll: true });
}

export function currentPlace(): Place | null {
  const exchange = currentExchange();
  if (!exchange) return null;
  const offset = exchange.getBoundingClientRect().top - readerPane().getBoundingClientRect().top;
  return { exchangeId: exchangeIdOf(exchange), offset };
}

export function scrollToPlace({ exchangeId, offset }: Place): void {
  const box = document.getElementById(elementIdOf(exchangeId))?.getBoundingClientRect();
  if (!box) return;
  // The exchange can have become shorter, as in a wider window.
  const wanted = offset < -box.height ? readerPane().clientHeight / 2 - box.height : offset;
  readerPane().scrollBy(0, box.top - readerPane().getBoundingClientRect().top - wanted);
}

/** Brings a range into view, also sideways within code or a table. */
export function scrollToRange(range: Range): void {
  const match = range.getBoundingClientRect();
  const { top, bottom } = readableBand();
  if (match.top < top || match.bottom > bottom) readerPane().scrollBy(0, match.top - top - (bottom - top) / 3);
  const wide = range.startContainer.parentElement?.closest("pre, .scrolls");
  const box = wide?.getBoundingClientRect();
  if (box && (match.left < box.left || match.right > box.right))
    wide?.scrollBy(match.left - box.left - box.width / 3, 0);
}

/**
 * `view` is saved with the place because the last conversation stays on screen until the next has loaded, and its place
 * must not be applied to that one.
 */
export function keepPlace(view: string): void {
  history.replaceState({ view, place: currentPlace(), unfolded: unfoldedNames() }, "");
}

export function keptPlace(view: string): Place | null {
  return history.state?.view === view ? history.state.place : null;
}
