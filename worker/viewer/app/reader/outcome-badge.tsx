import type { VNode } from "preact";
import type { Exchange } from "../../../../schema/api/exchange.ts";
import { Badge } from "../ui/badge.tsx";

type Props = { exchange: Pick<Exchange, "status" | "stop_status" | "loop_count"> };

/** What is unusual about a turn, if anything. */
export function OutcomeBadge({ exchange: { status, stop_status, loop_count } }: Props): VNode | null {
  if (stop_status === "error") return <Badge tone="danger">Failed</Badge>;
  if (stop_status === "aborted") return <Badge tone="warning">Interrupted</Badge>;
  if (loop_count) return <Badge>Follow-up {loop_count}</Badge>;
  if (status === "complete") return null;
  return <Badge>{status === "prompt_only" ? "Prompt only" : "Response only"}</Badge>;
}
