import { Fragment, type VNode } from "preact";
import type { LoopAnswer } from "../../../schema/loop-answers.ts";
import { DecisionView } from "./notes.tsx";
import { answerIdOf } from "./place.ts";

type Props = { exchangeId: string; answers: LoopAnswer[]; total: number; show: (text: string, name: string) => VNode };

/** The turns of a loop that ran within one exchange, each with what the rules decided at its stop. */
export function LoopAnswers({ exchangeId, answers, total, show }: Props): VNode {
  return (
    <>
      {answers.map(({ number, text, decisions }) => (
        <Fragment key={number}>
          <p id={answerIdOf(exchangeId, number)} class="gap answer-number" tabIndex={-1}>
            Turn {number} of {total}
          </p>
          {text === null ? (
            <p class="absent">It gave no answer.</p>
          ) : (
            <div class="response">{show(text, `answer-${number}`)}</div>
          )}
          {decisions.map((decision) => (
            <DecisionView key={decision.id} decision={decision} />
          ))}
        </Fragment>
      ))}
    </>
  );
}
