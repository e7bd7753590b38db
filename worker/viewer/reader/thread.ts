import type { Conversation, Decision, Delegation, Loop } from "../../../schema/api/conversation.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";

/** As much of a conversation as has been loaded. */
export type Thread = Pick<Conversation, "exchanges" | "delegations" | "decisions" | "loops" | "summary" | "offset"> & {
  /** Null where the conversation ends. */
  cursors: Record<"earlier" | "later", string | null>;
};

/** An exchange with all that is shown around it. */
export type Entry = {
  exchange: Exchange;
  loop: Loop | undefined;
  /** Subagents that ended before its response, and after the exchange before it. */
  delegations: Delegation[];
  decisions: Decision[];
};

export function timelineId(loop: Loop): string {
  return `loop-${loop.exchange_ids[0]}`;
}

export function isWithinExchange({ exchange_ids, turns }: Loop): boolean {
  return exchange_ids.length === 1 && turns.length > 1;
}

export function threadOf(pages: Conversation[]): Thread {
  const [first, last] = [pages[0], pages.at(-1)];
  // A loop that spans several pages comes with each of them.
  const loops = new Map(pages.flatMap((page) => page.loops).map((loop) => [loop.exchange_ids[0], loop]));
  return {
    exchanges: [...new Map(pages.flatMap((page) => page.exchanges).map((each) => [each.id, each])).values()],
    delegations: last?.delegations ?? [],
    decisions: last?.decisions ?? [],
    loops: [...loops.values()],
    summary: last?.summary ?? null,
    offset: first?.offset ?? 0,
    cursors: { earlier: first?.previous_cursor ?? null, later: last?.next_cursor ?? null },
  };
}

/** Places loops, subagents and decisions among the exchanges. `trailing` are the subagents that ended after them all. */
export function entriesOf(thread: Thread): { entries: Entry[]; trailing: Delegation[] } {
  const { exchanges, cursors } = thread;
  const loops = new Map(thread.loops.flatMap((loop) => loop.exchange_ids.map((id) => [id, loop])));
  const decisions = Map.groupBy(thread.decisions, (decision) => decision.exchange_id);
  const endOf = (index: number): string | undefined =>
    exchanges[index]?.responded_at ?? exchanges[index + 1]?.started_at;
  const start = (cursors.earlier && exchanges[0]?.started_at) ?? "";
  const delegations = Map.groupBy(
    thread.delegations.filter(({ at }) => at >= start),
    ({ at }) => exchanges.find((_, index) => at <= (endOf(index) ?? ""))?.id,
  );
  const entries = exchanges.map((exchange) => ({
    exchange,
    loop: loops.get(exchange.id),
    delegations: delegations.get(exchange.id) ?? [],
    decisions: decisions.get(exchange.id) ?? [],
  }));
  return { entries, trailing: cursors.later ? [] : (delegations.get(undefined) ?? []) };
}
