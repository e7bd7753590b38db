import type { ComponentChildren, VNode } from "preact";
import { Icon } from "./icon.tsx";
import { useUnfolded } from "./unfolded.ts";

type Props = {
  class: string;
  /** By which it stays open after a reload. */
  name: string;
  summary: ComponentChildren;
  startsOpen?: boolean;
  children: ComponentChildren;
};

/** A `details` whose content, which may be large, is built only once it is opened. */
export function Disclosure({ class: className, name, summary, startsOpen = false, children }: Props): VNode {
  const [choice, setChoice] = useUnfolded(name);
  const isOpen = choice ?? startsOpen;
  // The browser also tells of a change that `startsOpen` made, which is not the reader's choice.
  const onToggle = (open: boolean): void => {
    if (open !== isOpen) setChoice(open);
  };
  return (
    <details
      class={className}
      open={isOpen}
      data-unfolded={isOpen ? name : undefined}
      onToggle={(event) => onToggle(event.currentTarget.open)}
    >
      <summary>
        {summary}
        <Icon name="down" />
      </summary>
      {isOpen && children}
    </details>
  );
}
