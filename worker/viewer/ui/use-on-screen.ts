import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

/** Calls `onSeen` once when the element comes within a screen of the view, and once more for each new `occasion`. */
export function useOnScreen(ref: RefObject<Element | null>, onSeen: () => void, occasion: unknown = null): void {
  useEffect(() => {
    if (!ref.current) return undefined;
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        onSeen();
      },
      { root: ref.current.closest(".reader-pane, .rows"), rootMargin: "100% 0%" },
    );
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [occasion]);
}
