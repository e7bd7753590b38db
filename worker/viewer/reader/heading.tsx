import type { ComponentChildren, VNode } from "preact";
import { excerptOf } from "../text/excerpt.tsx";
import { counted, tokens } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { LoopBadge } from "./badges.tsx";
import { Resume } from "./resume.tsx";
import type { Thread } from "./thread.ts";

const TITLE_CHARACTERS = 200;

export function Heading({ thread, children }: { thread: Thread; children?: ComponentChildren }): VNode {
  const { exchanges, loops, hasMore } = thread;
  const [first] = exchanges;
  const opening =
    exchanges.find(({ origin }) => origin === "user") ?? exchanges.find(({ origin }) => origin !== "system");
  const branch = exchanges.findLast((exchange) => exchange.branch)?.branch;
  const title = (opening?.prompt ?? opening?.response ?? "Conversation").trimStart().slice(0, TITLE_CHARACTERS);
  const sum = (name: "input_tokens" | "output_tokens"): number =>
    exchanges.reduce((total, { usage }) => total + (usage?.[name] ?? 0), 0);
  const stalled = loops.find((loop) => loop.stalled);
  return (
    <header class="reader-heading">
      <h2 dir="auto">{excerptOf(title.split("\n")[0] ?? "") || excerptOf(title)}</h2>
      {children}
      <p class="facts">
        {stalled && (
          <LoopBadge loop={stalled} isStalled>
            Stalled loop
          </LoopBadge>
        )}
        {first && <Time at={first.started_at} as="moment" />}
        {first?.project && <span title={first.repo ?? undefined}>{first.project}</span>}
        {branch && (
          <span class="branch" title="Branch">
            <Icon name="branch" /> <bdi>{branch}</bdi>
          </span>
        )}
        <span>
          {counted(exchanges.length, "exchange")}
          {hasMore && " so far"}
        </span>
        {exchanges.some(({ usage }) => usage) && <span>{tokens(sum("input_tokens"), sum("output_tokens"))}</span>}
      </p>
      {first && <Resume exchange={opening ?? first} />}
    </header>
  );
}
