import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Exchange } from "../../../../schema/api/exchange.ts";
import { dayName } from "../ui/format.ts";
import { useKeys } from "../ui/use-keys.ts";
import { ExchangeView } from "./exchange-view.tsx";
import { LoopTimeline } from "./loop-timeline.tsx";
import { findMatches, useMarkedMatches } from "./matches.ts";
import { DelegationView } from "./notes.tsx";
import { revealNeighbour } from "./reveal.ts";
import { entriesOf, type Thread } from "./thread.ts";

/** `gap` stands where the loaded exchanges end. */
type Props = { thread: Thread; target?: Exchange | undefined; q: string; gap?: ComponentChildren };

export function Chat({ thread, target, q, gap }: Props): VNode {
  const chat = useRef<HTMLDivElement>(null);
  const { entries, trailing } = useMemo(() => entriesOf(thread), [thread]);
  useMarkedMatches(chat, q);
  useKeys({
    n: () => chat.current && revealNeighbour(chat.current, 1),
    p: () => chat.current && revealNeighbour(chat.current, -1),
  });
  useLayoutEffect(() => {
    if (chat.current) scrollToTarget(chat.current, q);
  }, [target?.id]);

  // Far into a long conversation, the exchange that was asked for is shown without waiting for all before it.
  const isBeyond = target !== undefined && !entries.some(({ exchange }) => exchange.id === target.id);
  const isSearch = q !== "";
  return (
    <div ref={chat} class={entries.length > 1 ? "chat has-many" : "chat"}>
      {entries.map(({ exchange, loops, ...notes }, index) => {
        const day = dayName(exchange.started_at);
        const isNewDay = day !== dayName((entries[index - 1]?.exchange ?? exchange).started_at);
        return (
          <Fragment key={exchange.id}>
            {isNewDay && <p class="gap">{day}</p>}
            {loops.map((loop) => (
              <LoopTimeline key={loop.exchange_ids[0]} loop={loop} />
            ))}
            <ExchangeView exchange={exchange} {...notes} isTarget={exchange.id === target?.id} isSearch={isSearch} />
          </Fragment>
        );
      })}
      {trailing.map((delegation) => (
        <DelegationView key={delegation.id} delegation={delegation} />
      ))}
      {gap}
      {isBeyond && (
        <ExchangeView key={target.id} exchange={target} delegations={[]} decisions={[]} isTarget isSearch={isSearch} />
      )}
    </div>
  );
}

/** Brings the target into view, and its first match if that lies further down. The focus stays in the list. */
function scrollToTarget(chat: Element, q: string): void {
  const pane = chat.closest(".reader-pane");
  const target = chat.querySelector(".is-target");
  pane?.scrollTo(0, 0);
  if (!pane || !target) return;
  if (target !== chat.querySelector(".exchange")) target.scrollIntoView({ block: "start" });
  const match = findMatches(target, q)[0]?.getBoundingClientRect();
  const { top, bottom, height } = pane.getBoundingClientRect();
  if (match && match.bottom > bottom) pane.scrollBy(0, match.top - top - height / 3);
}
