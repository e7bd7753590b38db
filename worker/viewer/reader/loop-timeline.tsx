import type { VNode } from "preact";
import { useContext, useState } from "preact/hooks";
import type { Loop } from "../../../schema/api/conversation.ts";
import { hrefOf } from "../route.ts";
import { Badge, Bar, type Tone } from "../ui/badge.tsx";
import { compact, costMark, costTitle, counted, dollars, duration, tokens, words } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Time } from "../ui/time.tsx";
import { GoToContext } from "./go-to.ts";
import { DecisionView } from "./notes.tsx";
import { answerIdOf } from "./place.ts";
import { isWithinExchange, timelineId } from "./thread.ts";

/** A long loop shows how it began and how it ended, until the reader asks for the middle. */
const FIRST_TURNS = 3;
const LAST_TURNS = 5;
const NAMED_FILES = 3;

const ENDINGS: Record<Loop["ending"], [label: string, tone: Tone]> = {
  completed: ["Last turn completed", "plain"],
  aborted: ["Interrupted", "warning"],
  error: ["Failed", "danger"],
  open: ["Waiting for the next turn", "plain"],
};

export function LoopTimeline({ loop }: { loop: Loop }): VNode {
  const [isUnfolded, setUnfolded] = useState(false);
  const { turns, stalled } = loop;
  const hidden = turns.length - FIRST_TURNS - LAST_TURNS;
  const isFolded = hidden > 1 && !isUnfolded;
  const most = Math.max(...turns.map((turn) => turn.input_tokens + turn.output_tokens));
  const steps = turns.map((turn, index) => (
    <Step key={index} turn={turn} number={index + 1} most={most} isAnswer={isWithinExchange(loop)} />
  ));
  const fold = (
    <li key="fold" class="step-fold">
      <button type="button" class="button" onClick={() => setUnfolded(true)}>
        Show {counted(hidden, "more turn")}
      </button>
    </li>
  );
  return (
    <div id={timelineId(loop)} class={stalled ? "loop is-stalled" : "loop"} tabIndex={-1}>
      <div class="loop-heading">
        <h3>
          <Icon name={stalled ? "warning" : "loop"} />
          {stalled ? "Stalled loop" : "Loop"} of {counted(loop.iterations, "turn")}
        </h3>
        <Ending loop={loop} />
        <p class="facts">
          <span>{duration(Date.parse(loop.ended_at) - Date.parse(loop.started_at))}</span>
          {most > 0 && <span>{tokens(loop.input_tokens, loop.output_tokens)}</span>}
          {loop.cost_usd !== null && (
            <span title={costTitle(loop)}>
              {dollars(loop.cost_usd)}
              {turns.some((turn) => turn.cost_usd === null) && "+"}
              {costMark(loop)}
            </span>
          )}
          <span>{counted(loop.files_edited.length, "file")} edited</span>
          {loop.delegations > 0 && <span>{counted(loop.delegations, "subagent")}</span>}
        </p>
        {stalled && <p class="loop-verdict">Its last three turns edited no file and gave the same response.</p>}
      </div>
      <ol class="steps">{isFolded ? [...steps.slice(0, FIRST_TURNS), fold, ...steps.slice(-LAST_TURNS)] : steps}</ol>
    </div>
  );
}

function Ending({ loop: { ending, ending_reason, stalled } }: { loop: Loop }): VNode {
  const [label, tone] = ENDINGS[ending];
  if (ending_reason === null) return <Badge tone={tone}>{label}</Badge>;
  const reasonTone = stalled ? "warning" : ending_reason === "promise_made" ? "good" : tone;
  return <Badge tone={reasonTone}>Ended: {words(ending_reason)}</Badge>;
}

/** `isAnswer` says that the turn is one of an exchange's answers, which stand just below with their decisions. */
type StepProps = { turn: Loop["turns"][number]; number: number; most: number; isAnswer: boolean };

function Step({ turn, number, most, isAnswer }: StepProps): VNode {
  const { exchange_id, files_edited, delegations, repeats_previous } = turn;
  const used = turn.input_tokens + turn.output_tokens;
  const names = files_edited.slice(0, NAMED_FILES).map((path) => path.split("/").at(-1));
  const others = files_edited.length - names.length;
  const edits = names.length > 0 && `Edited ${names.join(", ")}${others > 0 ? ` and ${others} more` : ""}`;
  const work = edits || (repeats_previous ? "Same response, no edits" : "No edits");
  const goTo = useContext(GoToContext);

  function onClick(event: MouseEvent): void {
    if (event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    goTo({ at: "exchange", exchangeId: exchange_id, ...(isAnswer && { elementId: answerIdOf(exchange_id, number) }) });
  }

  return (
    <li class={`step ${repeats_previous ? "is-repeat" : edits ? "has-edits" : ""}`}>
      <a href={hrefOf({ page: "exchanges", id: exchange_id })} onClick={onClick}>
        <span class="step-number">{number}</span>
        <span class="step-work" title={files_edited.join("\n") || undefined}>
          {work}
          {delegations > 0 && ` · ${counted(delegations, "subagent")}`}
        </span>
        {most > 0 && (
          <span class="step-tokens">
            <Bar share={used / most} /> <span>{used > 0 ? `${compact(used)} tokens` : "unknown"}</span>
          </span>
        )}
        <Time at={turn.started_at} as="clock" />
      </a>
      {!isAnswer && turn.decisions.map((decision) => <DecisionView key={decision.id} decision={decision} />)}
    </li>
  );
}
