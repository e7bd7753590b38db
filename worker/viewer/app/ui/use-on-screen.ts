import type { RefObject } from "preact";
import { useEffect } from "preact/hooks";

/** Calls `onSeen` once when the element comes into view, and once more for each new `occasion`. */
export function useOnScreen(ref: RefObject<Element | null>, onSeen: () => void, occasion: unknown = null): void {
  useEffect(() => {
    if (!ref.current) return undefined;
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some((entry) => entry.isIntersecting)) return;
      observer.disconnect();
      onSeen();
    });
    observer.observe(ref.current);
    return () => observer.disconnect();
  }, [occasion]);
}
