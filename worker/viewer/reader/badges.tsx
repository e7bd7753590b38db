import type { ComponentChildren, VNode } from "preact";
import { useContext } from "preact/hooks";
import type { Loop } from "../../../schema/api/conversation.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { STALL_TURNS } from "../../../schema/stall.ts";
import { Badge } from "../ui/badge.tsx";
import { Icon } from "../ui/icon.tsx";
import { GoToContext } from "./go-to.ts";
import { isWithinExchange, timelineId } from "./thread.ts";

type Outcome = Pick<Exchange, "status" | "stop_status" | "loop_count" | "origin"> &
  Partial<Pick<Exchange, "attachments">>;
type Props = { exchange: Outcome; hasLoopBadge?: boolean };

/** What is unusual about a turn, if anything. */
export function OutcomeBadge({
  exchange: { status, stop_status, loop_count, origin, attachments = [] },
  hasLoopBadge,
}: Props): VNode | null {
  if (stop_status === "error") return <Badge tone="danger">Failed</Badge>;
  if (stop_status === "aborted") return <Badge tone="warning">Interrupted</Badge>;
  if (loop_count) return hasLoopBadge ? null : <Badge>Follow-up {loop_count}</Badge>;
  // What an agent does by itself, such as a compaction, often has only one half.
  if (status === "complete" || origin === "system") return null;
  if (status === "response_only" && attachments.length > 0) return null;
  return <Badge>{status === "prompt_only" ? "Prompt only" : "Response only"}</Badge>;
}

const ORIGIN_LABELS = { subagent: "Subagent's task", system: "System", plan: "Approved plan" };

export function OriginBadge({ origin }: Pick<Exchange, "origin">): VNode | null {
  return origin === "user" ? null : <Badge>{ORIGIN_LABELS[origin]}</Badge>;
}

type LoopBadgeProps = { loop: Loop; isStalled: boolean; children: ComponentChildren };

/** Leads to a loop's timeline, which can be far away. */
export function LoopBadge({ loop, isStalled, children }: LoopBadgeProps): VNode {
  const goTo = useContext(GoToContext);
  return (
    <button
      type="button"
      class={isStalled ? "badge warning" : "badge"}
      title="Show the loop's timeline"
      onClick={() => goTo({ at: "exchange", exchangeId: loop.exchange_ids[0] ?? "", elementId: timelineId(loop) })}
    >
      <Icon name={isStalled ? "warning" : "loop"} /> {children}
    </button>
  );
}

/** An exchange that holds a whole loop numbers its answers instead. */
export function TurnBadge({ loop, exchangeId }: { loop: Loop; exchangeId: string }): VNode | null {
  if (isWithinExchange(loop)) return null;
  const number = loop.exchange_ids.indexOf(exchangeId) + 1;
  const isStalled = loop.stalled && number > loop.iterations - STALL_TURNS;
  return (
    <LoopBadge loop={loop} isStalled={isStalled}>
      Turn {number} of {loop.iterations}
      {isStalled && ", stalled"}
    </LoopBadge>
  );
}
