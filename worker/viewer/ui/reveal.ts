/** Scrolls to an element and gives it the focus. False when the page does not have it. */
export function reveal(elementId: string): boolean {
  const element = document.getElementById(elementId);
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "start" });
  return element !== null;
}
