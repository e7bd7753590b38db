import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "./icon.tsx";

type Props = { class: string; summary: ComponentChildren; children: ComponentChildren };

/** A `details` whose content, which may be large, is built only once it is opened. */
export function Disclosure({ class: className, summary, children }: Props): VNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class={className} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {summary}
        <Icon name="down" />
      </summary>
      {isOpen && children}
    </details>
  );
}
