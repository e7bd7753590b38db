import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { answersWithin } from "../../../schema/loop-answers.ts";
import type { Finder } from "../../../schema/search/matches.ts";
import { CapturedText, type TextForm } from "../text/captured-text.tsx";
import { excerptOf, gistOfNotice } from "../text/excerpt.tsx";
import { CopyButton } from "../ui/copy-button.tsx";
import { Disclosure } from "../ui/disclosure.tsx";
import { Time } from "../ui/time.tsx";
import { LoopAnswers } from "./answers.tsx";
import { Byline } from "./byline.tsx";
import { Details } from "./details.tsx";
import { Files, PastedMedia } from "./files.tsx";
import { hasMatch } from "./matches.ts";
import { DecisionView, DelegationView } from "./notes.tsx";
import { elementIdOf } from "./place.ts";
import type { Entry } from "./thread.ts";

/** `finders` are given to an exchange that the search found. */
type Props = Entry & { isTarget: boolean; finders: Finder[] | undefined; isDistant: boolean; isOnly: boolean };

export function ExchangeView(props: Props): VNode {
  const { exchange, loop, delegations, decisions, isTarget, finders, isDistant, isOnly } = props;
  const { id, prompt, commentary, response, origin, loop_count, attachments } = exchange;
  const [isSource, setSource] = useState(false);
  const answers = useMemo(() => answersWithin(exchange, loop), [exchange, loop]);
  // A match may lie in the part that would be folded away.
  const found = useMemo(
    () =>
      [prompt, commentary, response, ...answers.map(({ text }) => text)].filter((text) =>
        hasMatch(text ?? "", finders ?? []),
      ),
    [exchange, answers, finders],
  );
  const show = (text: string, name: string, form: TextForm = "markdown"): VNode => (
    <CapturedText
      text={text}
      name={`${id} ${name}`}
      form={isSource ? "source" : form}
      startsUnfolded={found.includes(text)}
      isDistant={isDistant}
    />
  );
  // What an agent tells itself, such as a task's notification or a compaction, is folded into one line.
  const isNotice = origin === "system" && !loop_count && prompt !== null;
  const isAnswered = !isNotice || response !== null || commentary !== null || exchange.files_edited.length > 0;
  const details = <Details exchange={exchange} hasOwnDuration={answers.length === 0} />;

  const asking = (
    <>
      <Byline {...{ exchange, loop, isOnly, isSource }} onSource={() => setSource(!isSource)} />
      {prompt !== null && <div class="prompt">{show(prompt, "prompt", origin === "plan" ? "markdown" : "typed")}</div>}
      {prompt === null && !loop_count && origin !== "system" && attachments.length === 0 && (
        <p class="absent">No prompt was captured for this turn.</p>
      )}
      <PastedMedia attachments={attachments} />
      <Files
        label="Attached"
        paths={attachments.flatMap(({ file_path }) => file_path ?? [])}
        exchange={exchange}
        finders={finders}
      />
    </>
  );
  const answering = (
    <>
      <div class="byline">
        <span class="who agent">{origin === "subagent" ? "Subagent" : exchange.agent}</span>
        {exchange.model && <bdi>{exchange.model}</bdi>}
        <span class="actions">{response !== null && <CopyButton text={response} label="Copy the response" />}</span>
      </div>
      {commentary !== null && (
        <Disclosure
          class="commentary"
          name={`${id} commentary`}
          summary={commentarySummary(commentary)}
          startsOpen={found.includes(commentary)}
        >
          {show(commentary, "all commentary")}
        </Disclosure>
      )}
      {answers.length > 0 ? (
        <LoopAnswers exchangeId={id} answers={answers} total={loop?.iterations ?? 0} show={show} />
      ) : response !== null ? (
        <div class="response">{show(response, "response")}</div>
      ) : (
        origin !== "system" && <p class="absent">No response was captured for this turn.</p>
      )}
      <Files label="Edited" paths={exchange.files_edited} exchange={exchange} finders={finders} />
      {details}
    </>
  );
  return (
    <article
      id={elementIdOf(id)}
      class={`exchange${isTarget ? " is-target" : ""}${finders ? " is-hit" : ""}`}
      data-origin={origin}
      tabIndex={-1}
    >
      {isNotice ? (
        <Disclosure
          class="notice"
          name={`${id} notice`}
          summary={noticeSummary(prompt, exchange.started_at)}
          startsOpen={found.includes(prompt)}
        >
          {asking}
          {!isAnswered && details}
        </Disclosure>
      ) : (
        asking
      )}
      {delegations.map((delegation) => (
        <DelegationView key={delegation.id} delegation={delegation} />
      ))}
      {isAnswered && answering}
      {answers.length === 0 && decisions.map((decision) => <DecisionView key={decision.id} decision={decision} />)}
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

function noticeSummary(prompt: string, at: string): VNode {
  return (
    <>
      <Time at={at} as="clock" />
      <bdi class="gist">{gistOfNotice(prompt)}</bdi>
    </>
  );
}
