import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { dayName } from "../ui/format.ts";
import { useKeys } from "../ui/use-keys.ts";
import { ExchangeView } from "./exchange-view.tsx";
import { LoopTimeline } from "./loop-timeline.tsx";
import { useMarkedMatches } from "./matches.ts";
import { DelegationView } from "./notes.tsx";
import { revealNeighbour, scrollToTarget } from "./scrolling.ts";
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
  const start = target ? entries.findIndex(({ exchange }) => exchange.id === target.id) : 0;
  return (
    <div ref={chat} class={entries.length > 1 ? "chat has-many" : "chat"}>
      {entries.map((entry, index) => {
        const { exchange, loop } = entry;
        const before = entries[index - 1];
        const day = dayName(exchange.started_at);
        return (
          <Fragment key={exchange.id}>
            {before && day !== dayName(before.exchange.started_at) && <p class="gap">{day}</p>}
            {loop && entries.find((each) => each.loop === loop) === entry && <LoopTimeline loop={loop} />}
            <ExchangeView
              {...entry}
              isTarget={exchange.id === target?.id}
              q={q}
              isDistant={Math.abs(index - start) > 1}
            />
          </Fragment>
        );
      })}
      {trailing.map((delegation) => (
        <DelegationView key={delegation.id} delegation={delegation} />
      ))}
      {gap}
      {target && start === -1 && (
        <ExchangeView
          key={target.id}
          exchange={target}
          loop={undefined}
          delegations={[]}
          decisions={[]}
          isTarget
          q={q}
        />
      )}
    </div>
  );
}
