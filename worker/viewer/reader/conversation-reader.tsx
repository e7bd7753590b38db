import type { ComponentChildren, VNode } from "preact";
import { useMemo, useRef } from "preact/hooks";
import type { Conversation } from "../../../schema/api/conversation.ts";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { type Paged, usePages } from "../api/use-pages.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { Chat } from "./chat.tsx";
import { Heading } from "./heading.tsx";
import { threadOf } from "./thread.ts";
import { TranscriptButton } from "./transcript-button.tsx";

const PAGE_EXCHANGES = 50;

/** `target` is the exchange that a link or a search led to. */
type Props = { id: string; target?: Exchange; q?: string };

export function ConversationReader({ id, target, q = "" }: Props): VNode {
  const path = `/v1/conversations/${encodeURIComponent(id)}`;
  const paged = usePages<Conversation>(`${path}?limit=${PAGE_EXCHANGES}`, (fetched) => {
    const last = fetched.at(-1)?.exchanges.at(-1);
    return last !== undefined && last.started_at >= (target?.started_at ?? "");
  });
  const thread = useMemo(() => threadOf(paged.pages), [paged.pages]);

  // The last conversation stays until the next has come, so that moving down a list does not flash.
  const shown = useRef<VNode>(<Loading what="the conversation" />);
  if (!paged.isStale) {
    shown.current = (
      <div key={id} class="reader">
        {paged.pages.length > 0 && (
          <Heading thread={thread}>
            <TranscriptButton path={path} name={id} />
          </Heading>
        )}
        <Chat thread={thread} target={target} q={q} gap={gapOf(paged)} />
      </div>
    );
  }
  return <div aria-busy={paged.isStale}>{shown.current}</div>;
}

function gapOf({ error, hasMore, isLoading, loadMore }: Paged<Conversation>): ComponentChildren {
  if (error) return <Failure error={error} retry={loadMore} />;
  if (!hasMore) return null;
  return (
    <div class="gap">
      <button type="button" class="button" aria-disabled={isLoading} onClick={loadMore}>
        {isLoading ? "Loading…" : "Load more of this conversation"}
      </button>
    </div>
  );
}
