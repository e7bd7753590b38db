/** Scrolls to an element and gives it the focus. */
export function reveal(elementId: string): void {
  const element = document.getElementById(elementId);
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "start" });
}
