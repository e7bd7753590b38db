import type { VNode } from "preact";
import { EraseExchange } from "../people/erase.tsx";
import { hrefOf } from "../route.ts";
import { CopyButton } from "../ui/copy-button.tsx";
import { IconButton } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { OriginBadge, OutcomeBadge, TurnBadge } from "./badges.tsx";
import type { Entry } from "./thread.ts";

type Props = Pick<Entry, "exchange" | "loop"> & { isOnly: boolean; isSource: boolean; onSource: () => void };

/** The line above a prompt: who gave it and when, and what can be done with the exchange. */
export function Byline({ exchange, loop, isOnly, isSource, onSource }: Props): VNode {
  const { id, prompt, origin, loop_count, planned_in } = exchange;
  const href = hrefOf({ page: "exchanges", id });
  const author = origin === "user" || origin === "plan" ? (exchange.user ?? "User") : exchange.agent;
  return (
    <div class="byline">
      <bdi class="who">{loop_count ? "Stop hook" : author}</bdi>
      <a href={href}>
        <Time at={exchange.started_at} as="clock" />
      </a>
      <OriginBadge origin={origin} />
      {planned_in && <a href={hrefOf({ page: "conversations", id: planned_in })}>Where it was planned</a>}
      {loop && <TurnBadge loop={loop} exchangeId={id} />}
      <OutcomeBadge exchange={exchange} hasLoopBadge={loop !== undefined} />
      <span class="actions">
        {prompt !== null && <CopyButton text={prompt} label="Copy the prompt" />}
        <IconButton icon="source" label="Show the source" isPressed={isSource} onClick={onSource} />
        <CopyButton text={`${location.origin}/${href}`} label="Copy a link to this exchange" icon="link" />
        <EraseExchange exchange={exchange} isOnly={isOnly} />
      </span>
    </div>
  );
}
