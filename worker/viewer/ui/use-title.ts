import { useEffect } from "preact/hooks";

/** Names the tab. Browsers sync their history, so a title never holds captured text. */
export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · turnlog`;
  }, [title]);
}
