import { Fragment, type VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import { counted, dayName } from "../ui/format.ts";
import { Failure } from "../ui/states.tsx";
import { useOnScreen } from "../ui/use-on-screen.ts";
import { ExchangeView } from "./exchange-view.tsx";
import { LoopTimeline } from "./loop-timeline.tsx";
import { DelegationView } from "./notes.tsx";
import { entriesOf } from "./thread.ts";
import type { Search } from "./use-search.ts";
import type { ReaderWindow, Side } from "./use-window.ts";

/** Exchanges this near to where the reader lands are formatted at once. Formatting them later would shift the view. */
const NEAR_EXCHANGES = 3;

type Props = { window: ReaderWindow; targetId: string | undefined; search: Search };

export function Chat({ window, targetId, search }: Props): VNode {
  const { thread, landing } = window;
  const { entries, trailing } = useMemo(() => entriesOf(thread), [thread]);
  const hitIds = new Set(search.hits.map(({ id }) => id));
  const landedId =
    "exchangeId" in landing ? landing.exchangeId : thread.exchanges.at(landing.at === "end" ? -1 : 0)?.id;
  const landed = entries.findIndex(({ exchange }) => exchange.id === landedId);
  return (
    <div class={entries.length > 1 ? "chat has-many" : "chat"}>
      {thread.cursors.earlier && <More key="earlier" side="earlier" window={window} />}
      {entries.map((entry, index) => {
        const { exchange, loop } = entry;
        const before = entries[index - 1];
        const day = dayName(exchange.started_at);
        const isTarget = exchange.id === targetId;
        return (
          <Fragment key={exchange.id}>
            {(before ? day !== dayName(before.exchange.started_at) : thread.offset > 0) && <p class="gap">{day}</p>}
            {loop && entries.find((each) => each.loop === loop) === entry && <LoopTimeline loop={loop} />}
            <ExchangeView
              {...entry}
              isTarget={isTarget}
              finders={isTarget || hitIds.has(exchange.id) ? search.finders : undefined}
              isDistant={Math.abs(index - landed) > NEAR_EXCHANGES}
              isOnly={entries.length === 1}
            />
          </Fragment>
        );
      })}
      {trailing.map((delegation) => (
        <DelegationView key={delegation.id} delegation={delegation} />
      ))}
      {thread.cursors.later && <More key="later" side="later" window={window} />}
    </div>
  );
}

/** Stands where the loaded exchanges end, and loads the next page as the reader comes near. */
function More({ side, window: { thread, loading, failure, extend } }: { side: Side; window: ReaderWindow }): VNode {
  const row = useRef<HTMLDivElement>(null);
  useOnScreen(row, () => !failure && !loading && extend(side), `${loading} ${thread.cursors[side]}`);
  const later = (thread.summary?.exchanges ?? 0) - thread.offset - thread.exchanges.length;
  if (failure?.of === side) return <Failure error={failure.error} retry={failure.retry} />;
  return (
    <div ref={row} class="gap more">
      <button type="button" class="button" aria-disabled={loading === side} onClick={() => extend(side, true)}>
        {counted(side === "earlier" ? thread.offset : Math.max(later, 1), `${side} exchange`)}
      </button>
    </div>
  );
}
