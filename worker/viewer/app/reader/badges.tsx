import type { ComponentChildren, VNode } from "preact";
import type { Loop } from "../../../../schema/api/conversation.ts";
import type { Exchange } from "../../../../schema/api/exchange.ts";
import { Badge } from "../ui/badge.tsx";
import { Icon } from "../ui/icon.tsx";
import { reveal } from "../ui/reveal.ts";
import { timelineId } from "./thread.ts";

type Props = { exchange: Pick<Exchange, "status" | "stop_status" | "loop_count">; hasLoopBadge?: boolean };

/** What is unusual about a turn, if anything. */
export function OutcomeBadge({ exchange: { status, stop_status, loop_count }, hasLoopBadge }: Props): VNode | null {
  if (stop_status === "error") return <Badge tone="danger">Failed</Badge>;
  if (stop_status === "aborted") return <Badge tone="warning">Interrupted</Badge>;
  if (loop_count) return hasLoopBadge ? null : <Badge>Follow-up {loop_count}</Badge>;
  if (status === "complete") return null;
  return <Badge>{status === "prompt_only" ? "Prompt only" : "Response only"}</Badge>;
}

/** Leads to a loop's timeline, which can be far above. */
export function LoopBadge({ loop, children }: { loop: Loop; children: ComponentChildren }): VNode {
  return (
    <button
      type="button"
      class={loop.stalled ? "badge warning" : "badge"}
      title={`Show the timeline of this ${loop.stalled ? "stalled loop" : "loop"}`}
      onClick={() => reveal(timelineId(loop))}
    >
      <Icon name={loop.stalled ? "warning" : "loop"} /> {children}
    </button>
  );
}
