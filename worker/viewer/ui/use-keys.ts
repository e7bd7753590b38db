import { useLayoutEffect } from "preact/hooks";

/** Binds single keys on the whole page, or `within` a part of it, except while the reader is typing or a dialog is open. */
export function useKeys(actions: Record<string, () => void>, within = "html"): void {
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const action = actions[event.key];
      if (!action || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
      const from = event.target instanceof Element ? event.target : document.body;
      if (!from.closest(within) || from.closest("input, select, dialog[open]")) return;
      event.preventDefault();
      action();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  });
}
