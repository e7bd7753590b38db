import type { VNode } from "preact";
import { CopyButton } from "./copy-button.tsx";

/** A line to paste into a terminal. `label` is that of its button. */
export function Command({ text, label }: { text: string; label: string }): VNode {
  return (
    <div class="command">
      <code>
        {text.split(/(?<= )/).map((word, index) => (
          <span key={index}>{word}</span>
        ))}
      </code>
      <CopyButton text={text} label={label} />
    </div>
  );
}
