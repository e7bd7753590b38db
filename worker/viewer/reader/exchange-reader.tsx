import type { VNode } from "preact";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { useRequest } from "../api/use-request.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { Chat } from "./chat.tsx";
import { ConversationReader } from "./conversation-reader.tsx";
import { Heading } from "./heading.tsx";

/** One exchange, in its conversation if it has one. */
export function ExchangeReader({ id, q }: { id: string; q: string }): VNode {
  const { data: exchange, error, isLoading, retry } = useRequest<Exchange>(`/v1/exchanges/${encodeURIComponent(id)}`);
  if (error) return <Failure error={error} retry={retry} />;
  if (!exchange) return <Loading what="the exchange" />;
  const { conversation_id } = exchange;
  const thread = { exchanges: [exchange], delegations: [], decisions: [], loops: [], hasMore: false };
  return (
    <div aria-busy={isLoading}>
      {conversation_id === null ? (
        <div key={exchange.id} class="reader">
          <Heading thread={thread} />
          <Chat thread={thread} target={exchange} q={q} />
        </div>
      ) : (
        <ConversationReader id={conversation_id} target={exchange} q={q} />
      )}
    </div>
  );
}
