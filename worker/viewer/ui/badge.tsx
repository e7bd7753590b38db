import type { ComponentChildren, VNode } from "preact";

export type Tone = "plain" | "good" | "warning" | "danger";

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

/** A bar filled to a share between 0 and 1. It illustrates a figure that stands beside it. */
export function Bar({ share }: { share: number }): VNode {
  return (
    <span class="bar" aria-hidden="true">
      {share > 0 && <span style={{ width: `${Math.min(share, 1) * 100}%` }} />}
    </span>
  );
}
