import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import type { Exchange } from "../../../schema/api/exchange.ts";
import { EraseConversation } from "../people/erase.tsx";
import { hrefOf } from "../route.ts";
import { useSession } from "../session/session.ts";
import { DownloadButton } from "../ui/download-button.tsx";
import { Loading } from "../ui/states.tsx";
import { Reader } from "./reader.tsx";
import { readTranscript } from "./transcript.ts";
import { type Query, useSearch } from "./use-search.ts";
import { useWindow } from "./use-window.ts";

type Props = { id: string; targetId?: string; query?: Query };

export function ConversationReader({ id, targetId, query = { q: "" } }: Props): VNode {
  const path = `/v1/conversations/${encodeURIComponent(id)}`;
  const window = useWindow(path, targetId);
  const search = useSearch(query, { conversation_id: id });

  // The last conversation stays until the next has come, so that moving down a list does not flash.
  const shown = useRef<VNode>(<Loading what="the conversation" />);
  const isReady = !window.isStale && search !== null;
  if (isReady) {
    shown.current = (
      <Reader key={id} window={window} targetId={targetId} search={search}>
        <ShareLink id={id} exchanges={window.thread.exchanges} />
        <DownloadButton
          label="Transcript"
          title="Download the transcript as Markdown"
          name={`conversation-${id.replace(/[^\w-]+/g, "-").slice(0, 60)}.md`}
          read={(api) => readTranscript(api, path)}
        />
        <EraseConversation id={id} exchanges={window.thread.exchanges} />
      </Reader>
    );
  }
  return <div aria-busy={!isReady}>{shown.current}</div>;
}

function ShareLink({ id, exchanges }: { id: string; exchanges: readonly Exchange[] }): VNode | null {
  const { user, can } = useSession().identity;
  if (user === null || !can.includes("manage_own") || !exchanges.some((exchange) => exchange.user === user))
    return null;
  return (
    <a class="button small" href={hrefOf({ page: "share", id })}>
      Share
    </a>
  );
}
