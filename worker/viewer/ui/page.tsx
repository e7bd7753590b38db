import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** A page that scrolls under the header. It takes the focus, without which no key would scroll it. */
export function Page({ children }: { children: ComponentChildren }): VNode {
  const page = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!document.activeElement?.matches("input")) page.current?.focus();
  }, []);
  return (
    <div ref={page} class="page" tabIndex={-1}>
      {children}
    </div>
  );
}
