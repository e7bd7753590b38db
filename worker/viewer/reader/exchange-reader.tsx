import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { useRequest } from "../api/use-request.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { ConversationReader } from "./conversation-reader.tsx";
import { Reader } from "./reader.tsx";
import { threadOf } from "./thread.ts";
import { type Query, useSearch } from "./use-search.ts";
import type { Landing, ReaderWindow } from "./use-window.ts";

/** One exchange, in its conversation if it has one. */
export function ExchangeReader({ id, query }: { id: string; query: Query }): VNode {
  const { data: exchange, error, isLoading, retry } = useRequest<Exchange>(`/v1/exchanges/${encodeURIComponent(id)}`);
  if (error) return <Failure error={error} retry={retry} />;
  if (!exchange) return <Loading what="the exchange" />;
  return (
    <div aria-busy={isLoading}>
      {exchange.conversation_id === null ? (
        <LoneReader key={exchange.id} exchange={exchange} query={query} />
      ) : (
        <ConversationReader id={exchange.conversation_id} targetId={exchange.id} query={query} />
      )}
    </div>
  );
}

function LoneReader({ exchange, query }: { exchange: Exchange; query: Query }): VNode {
  const { id, agent, generation_id } = exchange;
  const search = useSearch(query, { agent, generation_id });
  const [landing, goTo] = useState<Landing>({ at: "match", exchangeId: id, which: "best" });
  const thread = useMemo(() => ({ ...threadOf([]), exchanges: [exchange] }), [exchange]);
  const window: ReaderWindow = { view: id, thread, landing, goTo, loading: null, failure: null, extend: () => {} };
  return search ? <Reader window={window} targetId={id} search={search} /> : <Loading what="the exchange" />;
}
