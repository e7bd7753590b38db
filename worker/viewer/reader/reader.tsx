import type { ComponentChildren, VNode } from "preact";
import { Failure } from "../ui/states.tsx";
import { Chat } from "./chat.tsx";
import { GoToContext } from "./go-to.ts";
import { Heading } from "./heading.tsx";
import { Navigator } from "./navigator.tsx";
import type { Search } from "./use-search.ts";
import type { ReaderWindow } from "./use-window.ts";

/** `targetId` is the exchange that a link or a search led to. `children` stand beside the title. */
type Props = { window: ReaderWindow; targetId: string | undefined; search: Search; children?: ComponentChildren };

export function Reader({ window, targetId, search, children }: Props): VNode {
  const { thread, failure, loading } = window;
  const trouble = failure?.of === "jump" && <Failure error={failure.error} retry={failure.retry} />;
  if (trouble && thread.exchanges.length === 0) return trouble;
  return (
    <GoToContext value={window.goTo}>
      <div class="reader" aria-busy={loading === "jump"}>
        <Heading thread={thread}>{children}</Heading>
        <Chat window={window} targetId={targetId} search={search} />
        <div class="reader-foot">
          {trouble}
          <Navigator window={window} search={search} />
        </div>
      </div>
    </GoToContext>
  );
}
