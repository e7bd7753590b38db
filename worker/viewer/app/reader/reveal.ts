/** Scrolls to an element of the chat and gives it the focus. False when it is not loaded. */
export function reveal(elementId: string): boolean {
  const element = document.getElementById(elementId);
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "start" });
  return element !== null;
}

/** Goes to the exchange after or before the one that has the focus, or else the one at the top of the pane. */
export function revealNeighbour(chat: Element, by: 1 | -1): void {
  const all = [...chat.querySelectorAll(".exchange")];
  const { top, bottom } = (chat.closest(".reader-pane") ?? chat).getBoundingClientRect();
  const inView = all.filter((each) => {
    const box = each.getBoundingClientRect();
    return box.bottom > top + 48 && box.top < bottom;
  });
  const from = inView.find((each) => each.contains(document.activeElement)) ?? inView[0];
  const next = all[from ? all.indexOf(from) + by : 0];
  if (next) reveal(next.id);
}
