import type { ComponentChildren, VNode } from "preact";
import type { ConversationSummary } from "../../../schema/api/conversation.ts";
import { hrefOf } from "../route.ts";
import { excerptOf, gistOfNotice } from "../text/excerpt.tsx";
import { costMark, costTitle, counted, dollars, tokens, whole } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { LoopBadge } from "./badges.tsx";
import { Resume } from "./resume.tsx";
import type { Thread } from "./thread.ts";

const TITLE_CHARACTERS = 200;

/**
 * The title and totals of the whole conversation, whichever part is loaded. Without a conversation, they are the
 * exchange's.
 */
export function Heading({ thread, children }: { thread: Thread; children?: ComponentChildren }): VNode {
  const { exchanges, loops, summary, cursors } = thread;
  const [first] = exchanges;
  const { started_at, project, repo } = summary ?? first ?? {};
  const branch = cursors.later ? null : exchanges.findLast((exchange) => exchange.branch)?.branch;
  const asked = first?.origin === "system" ? gistOfNotice(first.prompt ?? "") : first?.prompt;
  const opening = (summary?.title || asked || first?.response || "Conversation").trimStart().slice(0, TITLE_CHARACTERS);
  const title = excerptOf(opening.split("\n")[0] ?? "") || excerptOf(opening);
  const stalled = loops.find((loop) => loop.stalled);
  const resumable = exchanges.find(({ origin }) => origin === "user") ?? first;
  return (
    <>
      <p class="bar-title" dir="auto" aria-hidden="true">
        {title}
      </p>
      <header class="reader-heading">
        <h2 dir="auto">{title}</h2>
        {children}
        <p class="facts">
          {stalled && (
            <LoopBadge loop={stalled} isStalled>
              Stalled loop
            </LoopBadge>
          )}
          {started_at && <Time at={started_at} as="moment" />}
          {project && (
            <a href={hrefOf({ page: "exchanges", params: repo ? { repo } : { project } })} title={repo ?? undefined}>
              {project}
            </a>
          )}
          {branch && (
            <a class="branch" href={hrefOf({ page: "exchanges", params: { repo: repo ?? undefined, branch } })}>
              <Icon name="branch" />
              <bdi>{branch}</bdi>
            </a>
          )}
          {summary && <Sums summary={summary} />}
        </p>
      </header>
      {resumable && <Resume exchange={resumable} />}
    </>
  );
}

function Sums({ summary }: { summary: ConversationSummary }): VNode {
  const { exchanges, input_tokens, output_tokens, cost_usd, unpriced, without_usage } = summary;
  const priced = exchanges - unpriced - without_usage;
  return (
    <>
      <span>{counted(exchanges, "exchange")}</span>
      {without_usage < exchanges && <span>{tokens(input_tokens, output_tokens)}</span>}
      <span title={costTitle(summary)}>
        {cost_usd === null ? "Cost unknown" : dollars(cost_usd) + costMark(summary)}
        {priced <= 0 && cost_usd !== null && "+"}
        {priced > 0 && priced < exchanges && ` for ${whole(priced)} of them`}
      </span>
    </>
  );
}
