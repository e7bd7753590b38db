import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { Conversation } from "../../../../schema/api/conversation.ts";
import type { Exchange } from "../../../../schema/api/exchange.ts";
import { usePages } from "../api/use-pages.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { Chat } from "./chat.tsx";
import { Heading } from "./heading.tsx";
import { threadOf } from "./thread.ts";
import { TranscriptButton } from "./transcript-button.tsx";

/** `target` is the exchange that a link or a search led to. */
type Props = { id: string; target?: Exchange; q?: string };

export function ConversationReader({ id, target, q = "" }: Props): VNode {
  const path = `/v1/conversations/${encodeURIComponent(id)}`;
  const paged = usePages<Conversation>(path, (fetched) => {
    const exchanges = threadOf(fetched).exchanges;
    return exchanges.length > 0 && (exchanges.at(-1)?.started_at ?? "") >= (target?.started_at ?? "");
  });
  const { pages, error, isLoading, loadMore } = paged;
  const thread = useMemo(() => threadOf(pages), [pages]);
  if (pages.length === 0 && !error) return <Loading what="the conversation" />;

  const gap = error ? (
    <Failure error={error} retry={loadMore} />
  ) : (
    thread.hasMore && (
      <div class="gap">
        <button type="button" class="button" aria-disabled={isLoading} onClick={loadMore}>
          {isLoading ? "Loading…" : "Load more of this conversation"}
        </button>
      </div>
    )
  );
  return (
    <div class="reader" aria-busy={paged.isStale}>
      {pages.length > 0 && (
        <Heading thread={thread}>
          <TranscriptButton path={path} name={id} />
        </Heading>
      )}
      <Chat thread={thread} target={target} q={q} gap={gap} />
    </div>
  );
}
