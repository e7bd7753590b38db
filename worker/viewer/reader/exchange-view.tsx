import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Finder } from "../../../schema/search/matches.ts";
import { EraseExchange } from "../people/erase.tsx";
import { hrefOf } from "../route.ts";
import { CapturedText } from "../text/captured-text.tsx";
import { excerptOf } from "../text/excerpt.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { IconButton } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { OriginBadge, OutcomeBadge, TurnBadge } from "./badges.tsx";
import { Details } from "./details.tsx";
import { Files } from "./files.tsx";
import { hasMatch } from "./matches.ts";
import { DecisionView, DelegationView } from "./notes.tsx";
import { elementIdOf } from "./place.ts";
import type { Entry } from "./thread.ts";

/** `finders` are given to an exchange that the search found. */
type Props = Entry & { isTarget: boolean; finders: Finder[] | undefined; isDistant: boolean; isOnly: boolean };

export function ExchangeView(props: Props): VNode {
  const { exchange, loop, delegations, decisions, isTarget, finders, isDistant, isOnly } = props;
  const { id, prompt, commentary, response, origin, loop_count } = exchange;
  const [isSource, setSource] = useState(false);
  const href = hrefOf({ page: "exchanges", id });
  // A match may lie in the part that would be folded away.
  const [inPrompt, inCommentary, inResponse] = useMemo(
    () => [prompt, commentary, response].map((text) => hasMatch(text ?? "", finders ?? [])),
    [exchange, finders],
  );
  const showing = (isFound = false): object => ({ startsUnfolded: isFound, isDistant });
  const attached = exchange.attachments.flatMap(({ file_path }) => file_path ?? []);
  return (
    <article
      id={elementIdOf(id)}
      class={`exchange${isTarget ? " is-target" : ""}${finders ? " is-hit" : ""}`}
      data-origin={origin}
      tabIndex={-1}
    >
      <div class="byline">
        <bdi class="who">
          {loop_count
            ? "Stop hook"
            : origin === "user" || origin === "plan"
              ? (exchange.user ?? "User")
              : exchange.agent}
        </bdi>
        <a href={href}>
          <Time at={exchange.started_at} as="clock" />
        </a>
        <OriginBadge origin={origin} />
        {exchange.planned_in && (
          <a href={hrefOf({ page: "conversations", id: exchange.planned_in })}>Where it was planned</a>
        )}
        {loop && <TurnBadge loop={loop} exchangeId={id} />}
        <OutcomeBadge exchange={exchange} hasLoopBadge={loop !== undefined} />
        <span class="actions">
          {prompt !== null && <CopyButton text={prompt} label="Copy the prompt" />}
          <IconButton icon="source" label="Show the source" isPressed={isSource} onClick={() => setSource(!isSource)} />
          <CopyButton text={`${location.origin}/${href}`} label="Copy a link to this exchange" icon="link" />
          <EraseExchange exchange={exchange} isOnly={isOnly} />
        </span>
      </div>
      {prompt === null ? (
        !loop_count && origin !== "system" && <p class="absent">No prompt was captured for this turn.</p>
      ) : (
        <div class="prompt">
          <CapturedText
            text={prompt}
            form={isSource ? "source" : origin === "plan" ? "markdown" : "typed"}
            {...showing(inPrompt)}
          />
        </div>
      )}
      <Files label="Attached" paths={attached} exchange={exchange} finders={finders} />
      {delegations.map((delegation) => (
        <DelegationView key={delegation.id} delegation={delegation} />
      ))}
      <div class="byline">
        <span class="who agent">{origin === "subagent" ? "Subagent" : exchange.agent}</span>
        {exchange.model && <bdi>{exchange.model}</bdi>}
        <span class="actions">{response !== null && <CopyButton text={response} label="Copy the response" />}</span>
      </div>
      {commentary !== null && (
        <Disclosure class="commentary" summary={commentarySummary(commentary)} startsOpen={inCommentary ?? false}>
          <CapturedText text={commentary} form={isSource ? "source" : "markdown"} {...showing(inCommentary)} />
        </Disclosure>
      )}
      {response === null ? (
        origin !== "system" && <p class="absent">No response was captured for this turn.</p>
      ) : (
        <div class="response">
          <CapturedText text={response} form={isSource ? "source" : "markdown"} {...showing(inResponse)} />
        </div>
      )}
      <Files label="Edited" paths={exchange.files_edited} exchange={exchange} finders={finders} />
      <Details exchange={exchange} />
      {decisions.map((decision) => (
        <DecisionView key={decision.id} decision={decision} />
      ))}
    </article>
  );
}

function commentarySummary(commentary: string): VNode {
  return (
    <>
      <strong>Commentary</strong>
      <bdi class="gist">{excerptOf(commentary.slice(0, 200))}</bdi>
    </>
  );
}
