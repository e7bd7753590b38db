import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { hrefOf } from "../route.ts";
import { CapturedText } from "../text/captured-text.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { IconButton } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { OutcomeBadge, TurnBadge } from "./badges.tsx";
import { Details } from "./details.tsx";
import { DecisionView, DelegationView } from "./notes.tsx";
import type { Entry } from "./thread.ts";

type Props = Entry & { isTarget: boolean; isSearch: boolean; isDistant?: boolean };

export function ExchangeView({ exchange, loop, delegations, decisions, isTarget, isSearch, isDistant }: Props): VNode {
  const { id, prompt, response, loop_count } = exchange;
  const [isSource, setSource] = useState(false);
  const href = hrefOf({ page: "exchanges", id });
  // A match may lie in the part that would be folded away.
  const showing = { startsUnfolded: isTarget && isSearch, isDistant };
  return (
    <article id={`exchange-${id}`} class={isTarget ? "exchange is-target" : "exchange"} tabIndex={-1}>
      <div class="byline">
        <bdi class="who">{loop_count ? "Stop hook" : (exchange.user ?? "User")}</bdi>
        <a href={href}>
          <Time at={exchange.started_at} as="clock" />
        </a>
        {loop && <TurnBadge loop={loop} exchangeId={id} />}
        <OutcomeBadge exchange={exchange} hasLoopBadge={loop !== undefined} />
        <span class="actions">
          {prompt !== null && <CopyButton text={prompt} label="Copy the prompt" />}
          <IconButton icon="source" label="Show the source" isPressed={isSource} onClick={() => setSource(!isSource)} />
          <CopyButton text={`${location.origin}/${href}`} label="Copy a link to this exchange" icon="link" />
        </span>
      </div>
      {prompt === null ? (
        !loop_count && <p class="absent">No prompt was captured for this turn.</p>
      ) : (
        <div class="prompt">
          <CapturedText text={prompt} form={isSource ? "source" : "typed"} {...showing} />
        </div>
      )}
      {delegations.map((delegation) => (
        <DelegationView key={delegation.id} delegation={delegation} />
      ))}
      <div class="byline">
        <span class="who agent">{exchange.agent}</span>
        {exchange.model && <bdi>{exchange.model}</bdi>}
        <span class="actions">{response !== null && <CopyButton text={response} label="Copy the response" />}</span>
      </div>
      {response === null ? (
        <p class="absent">No response was captured for this turn.</p>
      ) : (
        <div class="response">
          <CapturedText text={response} form={isSource ? "source" : "markdown"} {...showing} />
        </div>
      )}
      <Details exchange={exchange} />
      {decisions.map((decision) => (
        <DecisionView key={decision.id} decision={decision} />
      ))}
    </article>
  );
}
