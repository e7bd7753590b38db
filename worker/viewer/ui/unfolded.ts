// What the reader has unfolded is kept in the history entry with their place, so that a reload shows the same page.
// A part that folds has a name, and carries it as `data-unfolded` while it is open.
import { useState } from "preact/hooks";

export function unfoldedNames(): string[] {
  return [...document.querySelectorAll<HTMLElement>("[data-unfolded]")].flatMap(
    ({ dataset }) => dataset.unfolded ?? [],
  );
}

/** Whether the reader has unfolded or folded a part. Null until they have done either. */
export function useUnfolded(name: string): [boolean | null, (isUnfolded: boolean) => void] {
  return useState<boolean | null>(() => history.state?.unfolded?.includes(name) || null);
}
