import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { EraseConversation } from "../people/erase.tsx";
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
